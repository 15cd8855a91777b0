"""`grade review`: a local page for marking written answers and overriding scores."""
