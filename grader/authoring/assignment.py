"""An assignment: questions and explanations, in the order of the starter notebook."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.authoring.cells import dedented
from grader.authoring.kinds.manual import ManualQuestion
from grader.authoring.question import Question, Solution
from grader.authoring.section import Section
from grader.authoring.starter import notebook_text, starter_cells
from grader.portable.marking.examiner import Arrangement
from grader.portable.marking.placing import arrange_like
from grader.portable.results import Cell, Outline

FORMAT = 1


@dataclass(frozen=True)
class Data:
    """The files that students have beside their notebook, such as `Data({"words.txt": content})`.

    `note` is shown wherever they are described. The files that `withheld` names are there only in grading.
    """

    files: Mapping[str, bytes] = field(default_factory=dict)
    note: str = ""
    withheld: Sequence[str] = ()


class Assignment(Section):
    """Assign one to the name `assignment` in `assignments/<name>/__init__.py`, and add questions to it.

        assignment = Assignment("Week 1: averages", packages=["statsmodels"])

    data: `data(path)` makes the public files; `path` is the instructor's `--data` file, or None. It raises
        ValueError for a file that cannot be used.
    packages: what students may import besides the usual libraries, by the names that pip installs.
    sections: their questions and explanations come first, in this order.
    find_repairs: look for a small edit that makes a wrong function right, and point at its line.
    repair_credit: the share of the points that such an answer earns.
    show_repairs: students see the edit itself.
    credit_by_parts: an answer in several parts earns a share for each part that is right.
    """

    def __init__(
        self,
        title: str,
        intro: str = "",
        setup: str = "import numpy as np",
        data: Callable[[Path | None], Data] | None = None,
        format: int = 1,
        *,
        packages: Sequence[str] = (),
        sections: Sequence[Section] = (),
        find_repairs: bool = True,
        repair_credit: float = 0.0,
        show_repairs: bool = False,
        credit_by_parts: bool = False,
    ) -> None:
        if format > FORMAT:
            raise ValueError(f"it has course format {format}, and this grader reads up to {FORMAT}: upgrade it")
        if not 0 <= repair_credit < 1:
            raise ValueError("repair_credit is a share from 0 to below 1")
        super().__init__()
        self.name = ""  # the folder's name, set on loading
        self.title = title
        self.intro = inspect.cleandoc(intro)
        self.setup = dedented(setup)
        self.data = data
        self.packages = [packages] if isinstance(packages, str) else list(packages)
        self.find_repairs, self.repair_credit, self.show_repairs = find_repairs, repair_credit, show_repairs
        self.credit_by_parts = credit_by_parts
        self._starters: dict[str, list[Cell]] = {}  # made once for a class
        # An assignment whose source is a notebook fills these in.
        self.layouts: list[Any] = []  # how each notebook's cells are found in a submission
        self.solution_files: dict[str, bytes] = {}  # the files that a student would write beside the notebook
        for section in sections:
            for part in section.parts:
                if isinstance(part, Question):
                    self.add(part)
                else:
                    self.parts.append(part)

    @property
    def all_questions(self) -> list[Question]:
        """Every question, whether it is marked automatically or by a person."""
        return [part for part in self.parts if isinstance(part, Question)]

    @property
    def questions(self) -> list[Question]:
        """Only the questions that are marked automatically. `all_questions` has the written ones too."""
        return [part for part in self.all_questions if not isinstance(part, ManualQuestion)]

    @property
    def names(self) -> set[str]:
        """The names that students define."""
        return {name for question in self.all_questions for name in question.names}

    def outline(self, data_note: str = "") -> Outline:
        """The titles, prompts and points, which are all that the gradebook and the reports keep of an assignment."""
        return Outline(self.name, self.title, [question.outline() for question in self.all_questions], data_note)

    def given(self, data_note: str = "") -> list[Cell]:
        """The starter's cells. An assignment with `layouts` keeps its cells in those."""
        if data_note not in self._starters:
            self._starters[data_note] = [] if self.layouts else starter_cells(self, data_note)
        return self._starters[data_note]

    # An assignment whose source is a notebook overrides the four methods below.

    def starters(self, data_note: str = "") -> dict[str, str]:
        """The text of each notebook that students get, by its file name."""
        return {f"{self.name}.ipynb": notebook_text(starter_cells(self, data_note))}

    def solved(self, answers: Mapping[str, Solution] | None = None) -> dict[str, list[Cell]]:
        """The same notebooks filled in, with these answers by question id and with the solution for the others."""
        solutions = {question.id: question.solution for question in self.all_questions}
        return {f"{self.name}.ipynb": starter_cells(self, "", solutions | dict(answers or {}))}

    # Given a submission's notebooks by name, this picks the names to grade. None leaves the choice to intake.
    choose: Callable[[dict[str, list[Cell]]], list[str]] | None = None

    def arrange(self, notebooks: Mapping[str, list[Cell]], data_note: str = "") -> list[Arrangement]:
        """How to run the chosen notebooks, each in a kernel of its own. A question that none lists has no answer."""
        cells = [cell for notebook in notebooks.values() for cell in notebook]
        return [arrange_like(self.given(data_note), cells, [question.id for question in self.all_questions])]
