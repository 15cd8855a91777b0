"""A function that draws, whose plot is compared with the reference's."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.authoring.kinds.function import FunctionQuestion
from grader.authoring.question import Materials
from grader.authoring.source import draw_off_screen
from grader.portable.checks.judging import Case, CaseSet
from grader.portable.marking.cases import CaseExaminer
from grader.portable.marking.plots import draws_something


@dataclass(eq=False, kw_only=True)
class PlotQuestion(FunctionQuestion):
    """Made by `Assignment.plot`. The answer on each case is what `drawing.py` sees in the figure."""

    def examiner(self, materials: Materials) -> CaseExaminer:
        draw_off_screen()
        examiner = super().examiner(materials)
        with materials.blame(self.reference):
            for case in examiner.hidden.cases:
                if not any(parts for axes in case.expected for parts in axes["marks"].values()):
                    raise ValueError(
                        "it draws no points, line, contour, bars, boxes or image, so a person must mark it"
                    )
        examiner.shows_values = False
        return examiner

    def _through(self, drawn: Sequence[tuple[Any, ...]]) -> str:
        from grader.authoring.kinds import drawing  # late, as it imports matplotlib

        return inspect.getsource(drawing)

    def _forms(self, public: list[Case], through: str) -> CaseSet:
        return CaseSet(self.id, [Case(case.args, None) for case in public], draws_something, through)
