"""Running a notebook that was written on another machine, inside the process that holds it.

Grading and the student's self-check both use this. Released folders carry a copy, so its imports are relative.
"""
