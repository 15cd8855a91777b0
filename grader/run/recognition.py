"""Telling which assignment a class handed in, from the names that its notebooks define."""

from collections import Counter
from collections.abc import Sequence

from grader.course.folder import Course
from grader.errors import UsageError
from grader.intake import Submission, defined_names, open_bundle

_CLEAR_LEAD = 7


def recognise_assignment(course: Course, submissions: Sequence[Submission]) -> str:
    functions = {name: course.function_names(name) for name in course.names}
    if len(functions) == 1:
        return next(iter(functions))
    every_function = set().union(*functions.values())
    votes: Counter[str] = Counter(dict.fromkeys(functions, 0))
    causes = []
    # Spread over the class, since neighbours in the alphabet may share a mix-up.
    stride = len(submissions) // _CLEAR_LEAD + 1
    for submission in (s for first in range(stride) for s in submissions[first::stride]):
        work = open_bundle(submission.read(), every_function)
        causes.append(work.unreadable)
        defined = defined_names(work.cells)
        name, lead = _leader(Counter({name: len(defined & asked) for name, asked in functions.items()}))
        votes[name] += lead > 0
        if _leader(votes)[1] >= _CLEAR_LEAD:
            break
    name, lead = _leader(votes)
    if lead:
        return name
    cause = f" ({causes[0].rstrip('.')})" if causes and all(causes) else ""
    choices = ", ".join(functions) or "the course has none"
    raise UsageError(f"cannot tell the assignment from the notebooks{cause}: name it with --assignment ({choices})")


def _leader(counts: Counter[str]) -> tuple[str, int]:
    (name, most), (_, next_most) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return name, most - next_most
