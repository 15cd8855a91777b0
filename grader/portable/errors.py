"""Errors that are told to the instructor in one line."""


class UsageError(Exception):
    """A wrong call or set-up. The command prints the message and exits with status 2."""


class AssignmentFault(UsageError):
    """A fault in an assignment's own code. It is never charged to a student."""


def fault_at(place: str, cause: str) -> AssignmentFault:
    """The error to raise for a fault at `place`, which is the author's file and line."""
    return AssignmentFault(f"fault in the assignment at {place}: {cause}")
