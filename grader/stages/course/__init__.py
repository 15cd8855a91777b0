"""A course on disk: finding it, loading its assignments, and its secret seed.

Start with `folder.py`, which only looks at files. `loading.py` runs the course's code.
"""
