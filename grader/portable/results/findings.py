"""The record of a leak."""

from dataclasses import dataclass, field


@dataclass
class Finding:
    """One leak, as an experiment reports it.

        Finding("look-ahead-feature", "Changing the last value moved earlier ones.", fix="Use a trailing window.")

    `cell` counts all of the notebook's cells from 1, and `line` that cell's lines.
    """

    kind: str
    message: str
    fix: str = ""
    question: str | None = None
    cell: int | None = None
    line: int | None = None
    # Spans of {"role": "train" | "gap" | "test" | "offending", "start": ISO date, "end": ISO date}.
    timeline: list[dict[str, str]] = field(default_factory=list)
    # The {"cell": ..., "line": ...} at which the offending values first arise, when that is known.
    origin: dict[str, int] | None = None
    # The text of that line, for a live notebook, whose cells have no numbers.
    origin_code: str = ""
    # Whether the dates are those of a generated series.
    generated: bool = False
    # How much the leak matters, as a sentence, where that was measured.
    impact: str = ""
