"""An assignment whose source is one or more notebooks in a folder."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

from grader.authoring import Assignment, Data
from grader.authoring.kinds.manual import ManualQuestion
from grader.authoring.kinds.tested import TestedQuestion
from grader.authoring.question import Solution
from grader.portable.handles.preparing import prepare
from grader.portable.marking.examiner import Arrangement
from grader.portable.marking.packages import USUAL_PACKAGES, absent_modules, imported_modules
from grader.portable.marking.restoring.layout import pair_notebooks
from grader.portable.marking.tests import ScoredTest
from grader.portable.results import Cell
from grader.portable.wire.scripts import Script
from grader.stages.source_notebooks.files import sort_files
from grader.stages.source_notebooks.handout import give_ids, layout_of, starter_text
from grader.stages.source_notebooks.import_record import ImportRecord
from grader.stages.source_notebooks.reading import notebook_files, read_notebooks
from grader.stages.source_notebooks.records import (
    SourceCell,
    SourceManualQuestion,
    SourceNotebook,
    SourceTest,
    SourceTestedQuestion,
)

_PIP_NAMES = {"cv2": "opencv-python", "skimage": "scikit-image", "yaml": "pyyaml", "bs4": "beautifulsoup4"}
_DOCTEST_PROMPT = re.compile(r"(?m)^(>>>|\.\.\.) ")
_CLOCK = re.compile(r"\b(time|perf_counter|process_time|monotonic|timeit|default_timer)\(|%timeit")
_ASSERTS_ON_TIME = re.compile(r"(?i)assert[^\n#'\"]*(time|elapsed|duration|speed|seconds|\bstart|\bt[01]\b|\btoc)")


class NotebookAssignment(Assignment):
    """The assignment in `assignments/<name>/`. `record` takes the place of the one that is kept there."""

    def __init__(self, folder: Path, record: ImportRecord | None = None) -> None:
        self.record = record or ImportRecord.read(folder)
        notebooks = read_notebooks(notebook_files(folder))
        self.files = sort_files(folder, notebooks)
        super().__init__(_title(notebooks) or folder.name, setup="", data=self._data)
        self.name = folder.name
        self.notebooks = {notebook.name: notebook for notebook in notebooks}  # by the names that students see
        if len(notebooks) == 1:
            self.notebooks = {f"{self.name}.ipynb": notebooks[0]}
        self.solution_files = {name: path.read_bytes() for name, path in self.files.solution.items()}
        for name, notebook in self.notebooks.items():
            give_ids(notebook)
            self._add_questions(notebook)
            if notebook.questions:
                layout = layout_of(notebook, name, self.record.earlier_cells)
                self.layouts.append(dataclasses.replace(layout, first_cell=_seeding_cell(_public_seeding(notebook))))
        self.usual_packages, self.modules = self._imports()
        unneeded = absent_modules(self.record.done_without)
        self.packages = [pip_name(module) for module in self.modules if module not in unneeded]
        self.choose = lambda notebooks: list(pair_notebooks(self.layouts, notebooks).values())

    @property
    def names(self) -> set[str]:
        slots = (slot for layout in self.layouts for slot in layout.slots if slot.role == "answer")
        return {name for slot in slots for name in slot.defines}

    def starters(self, data_note: str = "") -> dict[str, str]:
        return {name: starter_text(notebook) for name, notebook in self.notebooks.items()}

    def solved(self, answers: Mapping[str, Solution] | None = None) -> dict[str, list[Cell]]:
        return {name: [_solved_cell(cell) for cell in notebook.cells] for name, notebook in self.notebooks.items()}

    def arrange(self, notebooks: Mapping[str, list[Cell]], data_note: str = "") -> list[Arrangement]:
        pairs = pair_notebooks(self.layouts, notebooks)
        seeded = (
            dataclasses.replace(layout, first_cell=_seeding_cell(self.notebooks[layout.name].seeding))
            for layout in self.layouts
        )
        return [layout.arrange(notebooks[pairs[layout.name]]) for layout in seeded if layout.name in pairs]

    def _data(self, path: Path | None) -> Data:
        if path:
            raise ValueError(f"the files of {self.name} are the ones beside its notebook")
        files = self.files.public | self.files.grading
        withheld = sorted(files.keys() - self.files.public.keys())
        return Data({name: file.read_bytes() for name, file in files.items()}, withheld=withheld)

    def _add_questions(self, notebook: SourceNotebook) -> None:
        scripts = iter(self._scripts(notebook))  # in the order of the questions and their tests
        for question in notebook.questions:
            id, points, prompt = question.id, question.points, question.prompt
            if isinstance(question, SourceManualQuestion):
                self.add(ManualQuestion(id=id, points=points, prompt=prompt, guidance=question.guidance))
                continue
            tests = [
                ScoredTest(next(scripts), test.points, test.message, test.success_message, test.scores_itself)
                for test in question.tests
            ]
            all_or_nothing = question.all_or_nothing
            self.add(TestedQuestion(id=id, points=points, prompt=prompt, tests=tests, all_or_nothing=all_or_nothing))

    def _scripts(self, notebook: SourceNotebook) -> list[Script]:
        """Every test of the notebook, with the imports and helpers that it takes from the cells above it."""
        asked = {question.place: question for question in notebook.tested}
        steps: list[str | Script] = []
        for cell in notebook.cells:
            if question := asked.get(cell):
                in_kernel = self.record.in_kernel.get(question.id, [])
                is_timed = _measures_time(question)
                for number, test in enumerate(question.tests, 1):
                    steps.append(_script(test, notebook, inside=is_timed or number in in_kernel))
            elif cell.kind == "code":
                steps.append(cell.solution)
        return prepare(steps, [cell.solution for cell in notebook.cells if cell.role != "answer"])

    def _imports(self) -> tuple[list[str], list[str]]:
        """The packages that the notebooks import: those that every grader has, and the others, which may be absent."""
        notebooks = self.notebooks.values()
        sources = [cell.solution for notebook in notebooks for cell in notebook.cells if cell.kind == "code"]
        sources += [_DOCTEST_PROMPT.sub("", test.source) for notebook in notebooks for test in notebook.tests]
        files = self.files.public | self.files.grading | self.files.solution
        own = {name: path.read_bytes() for name, path in files.items() if name.endswith(".py")}
        named = set(re.findall(r"(?m)^\s*(?:import|from) +(\w+)", "\n".join(sources)))
        usual = [package for package, modules in USUAL_PACKAGES.items() if named.intersection(modules)]
        return usual, sorted(imported_modules(sources, own))


def pip_name(module: str) -> str:
    """The package to install for a module. One that is already here keeps its name, whoever provides it."""
    return _PIP_NAMES.get(module, module) if absent_modules([module]) else module


def _solved_cell(cell: SourceCell) -> Cell:
    source = (cell.starter or "") if cell.role == "test" else cell.solution
    return Cell(cell.kind, source, id=cell.id, grade_id=cell.grade_id)


def _measures_time(question: SourceTestedQuestion) -> bool:
    """From outside, a test of speed would also time the passing of values, and so fail right answers."""
    source = "\n".join(test.source for test in question.tests)
    return bool(_CLOCK.search(source) and _ASSERTS_ON_TIME.search(source))


def _script(test: SourceTest, notebook: SourceNotebook, inside: bool) -> Script:
    is_cell = notebook.format == "nbgrader"
    setup = _public_seeding(notebook)
    return Script(test.source, setup, hidden=test.hidden, inside=inside, doctest=test.compares_output, is_cell=is_cell)


def _public_seeding(notebook: SourceNotebook) -> str:
    """The seeding of the global generators, which the public tests need too. A seed in a variable stays hidden."""
    return notebook.seeding if "random.seed(" in notebook.seeding else ""


def _seeding_cell(seeding: str) -> str:
    """A first cell that makes the kernel seed itself before every later one, as otter does in grading."""
    if not seeding:
        return ""
    seed = f"lambda cell: exec({seeding!r}, globals())"
    return f'get_ipython().events.register("pre_run_cell", {seed})'


def _title(notebooks: list[SourceNotebook]) -> str:
    """The first heading of an assignment's only notebook, or else nothing."""
    texts = (cell.starter or "" for cell in notebooks[0].cells if cell.kind == "markdown")
    heading = re.search(r"(?m)^# +(\S.{0,100})$", "\n".join(texts))
    return heading[1].strip() if heading and len(notebooks) == 1 else ""
