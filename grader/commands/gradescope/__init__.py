"""Makes an assignment into a Gradescope autograder.

`building.py` writes the zip on the instructor's machine, once `trial.py` has graded the solution from it. On
Gradescope, the scripts in `templates/` install it and call `running.py` for each submission.
"""
