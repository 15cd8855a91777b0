"""A test written as ordinary Python, and what came of running it. `grader.portable.handles` runs these."""

from dataclasses import dataclass, field
from typing import Any, Literal

# "missing": it needs a name that the notebook lacks, or met a stub. "unasked": the submission's time ran out first.
ScriptStatus = Literal["passed", "failed", "missing", "timeout", "crashed", "unasked"]


@dataclass(frozen=True, eq=False)
class Script:
    """One test. It passes if it runs to its end. Every field is plain data, so `encode(vars(script))` stores it.

        Script("assert np.allclose(centre(X), wanted)", setup="import numpy as np", given={"X": X, "wanted": wanted})

    A name that the test does not bind, and that is no builtin, is the student's.
    """

    source: str
    setup: str = ""  # the instructor's own imports and helpers, run first and never in the kernel
    given: dict[str, Any] = field(default_factory=dict)  # plain values by name, which the kernel is never sent
    hidden: bool = False
    inside: bool = False  # run in the kernel, where a student can forge the result
    doctest: bool = False  # `source` is `>>>` examples, each followed by the output that it must give
    after: int | None = None  # the student's cell, counted from 1, that it follows; 0 is the top and None the end
    is_cell: bool = False  # it is a cell of the notebook, so later cells and tests see the names that it binds
    # `grader.portable.handles.preparing.prepare` works out the rest from the instructor's notebook.
    student_names: tuple[str, ...] = ()  # read from the kernel even if a builtin or an earlier test has the name
    shared_names: tuple[str, ...] = ()  # the student's code reads these, so the test's binding goes to the kernel
    methods: tuple[str, ...] = ()  # operators, such as `__sub__`, that the student's classes are meant to define


@dataclass
class ScriptOutcome:
    """What came of one test. After `as_shown`, its `message`, `printed`, `cell` and `line` are fit for the student."""

    status: ScriptStatus
    message: str = ""
    value: Any = None  # of the last expression, if that is plain data
    printed: str = ""
    script_line: int | None = None  # the line of `source` that failed
    cell: int | None = None  # where the student's own code raised
    line: int | None = None
    detail: str = ""  # for the instructor alone: why a hidden test failed

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def as_shown(self, script: Script) -> "ScriptOutcome":
        """The outcome without what the student's code said in a hidden test, which could give its input away."""
        if not script.hidden or self.status == "unasked":
            return self
        return ScriptOutcome(
            self.status, ON_HIDDEN[self.status], self.value, script_line=self.script_line, detail=self.message
        )


ON_HIDDEN = {
    "passed": "",
    "failed": "A hidden test fails.",
    "missing": "A hidden test needs an answer that is not written yet.",
    "timeout": "A hidden test ran out of time.",
    "crashed": "A hidden test crashed the kernel.",
}
