"""From the gradebook back to an LMS: upload files, the Canvas API and the Gradescope autograder."""
