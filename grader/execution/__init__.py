"""Running a notebook in a confined kernel, and calling its functions from outside."""
