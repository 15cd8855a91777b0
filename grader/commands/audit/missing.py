"""The packages and files that a class's notebooks lack. Supplying one often settles many notebooks at once."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from grader.commands.audit.result import Audit, Missing, MissingKind
from grader.portable.counting import counted

ADVICE: dict[MissingKind, str] = {
    "package": (
        "Install the packages that you know, and audit again. The notebooks chose these names, so one may be a "
        "student's own file, or a package that you should not trust."
    ),
    "file": "Put these files beside the notebooks, and audit again.",
}
_MOST_LISTED = 10  # of each kind. The page of each notebook names its own


def most_missed(audits: Sequence[Audit]) -> dict[MissingKind, list[tuple[str, int]]]:
    """For each kind, the names that leave the most notebooks undecided, and how many those are."""
    undecided = (audit for audit in audits if audit.verdict == "undecided")
    counts: Counter[Missing] = Counter(missing for audit in undecided for missing in audit.missing)
    by_kind = {
        kind: [(missing.name, count) for missing, count in counts.most_common() if missing.kind == kind]
        for kind in get_args(MissingKind)
    }
    return {kind: names[:_MOST_LISTED] for kind, names in by_kind.items() if names}


def what_to_supply(audits: Sequence[Audit]) -> list[str]:
    """The same for the terminal, as a paragraph for each kind."""
    paragraphs = []
    for kind, names in most_missed(audits).items():
        listed = ", ".join(f"{name} ({counted(count, 'notebook')})" for name, count in names)
        paragraphs.append(f"Missing {kind}s: {listed}. {ADVICE[kind]}")
    return paragraphs
