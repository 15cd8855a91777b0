"""What leaves a course: the folder that students get, and a copy or a new assignment for an author.

For `grade release`, `contents.py` makes the files and `publishing.py` writes them. `scaffolding.py` does `grade init`
and `grade new`.
"""
