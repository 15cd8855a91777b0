"""Weighing a run's submissions against what earlier runs left in the gradebook, as when late work is graded alone."""

from collections.abc import Collection, Iterator, Sequence

from grader.portable.errors import UsageError
from grader.portable.results import Origin
from grader.stages.gradebook import Gradebook
from grader.stages.intake import Submission
from grader.stages.reports import remove_student


def leave_out(book: Gradebook, students: Collection[str], asked_for: Collection[str], present: Collection[str]) -> None:
    """Take these submissions out of the gradebook and of every later run, until `asked_for` names them."""
    left_out = set(book.setting("left_out") or ())
    graded = set(book.students())
    if unknown := [student for student in students if student not in {*graded, *present, *left_out}]:
        raise UsageError(f"there is no submission of {unknown[0]} to leave out")
    with book.exclusively():
        for student in graded.intersection(students):
            remove_student(book, student)
        book.set_setting("left_out", sorted(left_out.union(students).difference(asked_for)))


def still_counting(book: Gradebook, submissions: Sequence[Submission], warnings: list[str]) -> list[Submission]:
    """All but those that were left out, and those of which a newer attempt has been graded."""
    left_out, graded = book.setting("left_out") or (), set(book.students())
    counting = []
    for submission in submissions:
        student = submission.origin.student
        if student in left_out:
            warnings.append(f"{student} is left out, as you asked. `--student {student}` grades it again.")
        elif student in graded and _is_superseded(submission.origin, book):
            warnings.append(f"A newer attempt of {student} was graded earlier, and is kept.")
        else:
            counting.append(submission)
    return counting


def _is_superseded(origin: Origin, book: Gradebook) -> bool:
    """A newer attempt that held no notebook does not count."""
    return origin.is_older_than(book.origin(origin.student)) and book.grade(origin.student).status != "unreadable"


def warnings_on_kept(book: Gradebook, submissions: Sequence[Submission], fingerprint: str) -> Iterator[str]:
    """`fingerprint` is of this run's assignment and options, with which every stored fingerprint should begin."""
    kept = set(book.students()) - {submission.origin.student for submission in submissions}
    if kept:
        yield f"{len(kept)} graded earlier are not among these submissions, and are kept."
    stored = book.fingerprints()
    if outdated := sorted(student for student in kept if not stored.get(student, "").startswith(fingerprint)):
        yield (
            "These were graded before the assignment, the options or the packages changed, so grade their files "
            f"again: {', '.join(outdated)}."
        )
