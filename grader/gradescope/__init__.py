"""Building a Gradescope autograder, and what that autograder runs."""
