"""The lectures' maths as plain functions. Nothing here imports the grader."""
