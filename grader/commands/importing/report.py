"""What `grade import` tells the instructor."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.kinds.manual import ManualQuestion
from grader.commands.importing.trial import TestId, Trial
from grader.portable.counting import counted
from grader.portable.marking.packages import absent_modules
from grader.stages.intake.bundle import listed
from grader.stages.source_notebooks.assignment import pip_name
from grader.stages.source_notebooks.records import SourceNotebook

# These keep the report short enough to read in a terminal.
_MOST_LISTED = 12
_LONGEST_CAUSE = 300


@dataclass
class Report:
    """What came of an import. `str(report)` is the text for the terminal."""

    trial: Trial
    course: Path
    left_out: list[str]  # the files that were not copied, as they hold solutions
    originals: list[SourceNotebook]

    @property
    def failures(self) -> list[TestId]:
        """The tests that the solution fails, in the notebook's order."""
        return [id for id in self.trial.outcomes if id in self.trial.failing]

    @property
    def _manual_questions(self) -> list[ManualQuestion]:
        return [question for question in self.trial.assignment.all_questions if isinstance(question, ManualQuestion)]

    def __str__(self) -> str:
        lines = [*self._summary(), *self._tests(), *self._needs(), *self._remarks(), *self._next_steps()]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)

    def _summary(self) -> Iterator[str]:
        assignment = self.trial.assignment
        notebooks = _listed(notebook.name for notebook in self.originals)
        yield f"Imported {assignment.name} from {self.originals[0].format}: {notebooks}"
        for questions, how in ((assignment.questions, "by tests"), (self._manual_questions, "by a person")):
            if questions:
                points = counted(round(sum(question.points for question in questions), 4), "point")
                yield f"  {counted(len(questions), 'question')} marked {how}, for {points}"

    def _tests(self) -> Iterator[str]:
        outcomes = self.trial.outcomes
        yield f"The solution passes {len(outcomes) - len(self.failures)} of {counted(len(outcomes), 'test')}."
        for id in self.failures:
            test, outcome = outcomes[id]
            cause = outcome.detail or outcome.message or outcome.status
            if outcome.passed:
                cause = f"its last value, {outcome.value}, is taken as its score out of {test.points:g}"
            yield f"  {self._named(id)} fails: {' '.join(cause.split())[:_LONGEST_CAUSE]}"
        yield from list(self._errors())[:_MOST_LISTED]
        inside = [id for id, (test, _) in outcomes.items() if test.script.inside]
        if inside:
            yield f"{counted(len(inside), 'test')} had to stay inside the kernel, where a student could forge a pass:"
            yield from (f"  {self._named(id)}" for id in inside)
        elif outcomes:
            yield "Every test runs outside the student's kernel."

    def _errors(self) -> Iterator[str]:
        notebooks = self.trial.assignment.notebooks.values()
        places = {cell.id: f"{notebook.name}, cell {cell.number}" for notebook in notebooks for cell in notebook.cells}
        for cell in self.trial.cells:
            for output in cell.outputs:
                if output.get("output_type") == "error" and cell.id and cell.id in places:
                    error = f"{output.get('ename')}: {output.get('evalue')}"
                    yield f"  {places[cell.id]} raises {error[:_LONGEST_CAUSE]}"

    def _named(self, id: TestId) -> str:
        question, number = id
        test, _ = self.trial.outcomes[id]
        kind = "hidden test" if test.script.hidden else "test"
        is_only_test = number == 1 and (question, 2) not in self.trial.outcomes
        return question if is_only_test else f"{question}, {kind} {number}"

    def _needs(self) -> Iterator[str]:
        assignment = self.trial.assignment
        packages = [*assignment.modules, *assignment.usual_packages]
        yield f"Packages: {_listed(packages) or 'none besides the standard library'}"
        if absent := absent_modules(assignment.modules):
            yield f"  Not installed: {_listed(absent)}. Run `pip install {shlex.join(map(pip_name, absent))}`."
            yield "  If one of those is your own code, put its files beside the notebook instead."
        files = assignment.files
        for names, who in [
            (files.public, "Files that students get"),
            (files.grading.keys() - files.public.keys(), "Files that are there only in grading"),
            (self.left_out or files.left_out, "Files that students do not get, as they hold solutions"),
        ]:
            if names:
                yield f"{who}: {_listed(sorted(names))}"

    def _remarks(self) -> Iterator[str]:
        yield from (remark for notebook in self.originals for remark in notebook.remarks)
        if worthless := [question.id for question in self._manual_questions if not question.points]:
            yield f"The source gives no points for marking {_listed(worthless)}."

    def _next_steps(self) -> Iterator[str]:
        name, option = self.trial.assignment.name, f"--course {shlex.quote(str(self.course))}"
        yield f"From now on, edit the copy in {self.course / 'assignments' / name}. Next:"
        yield f"  grade release {name} {option} --out release/{name}"
        yield f"  grade SUBMISSIONS --assignment {name} {option}"


def _listed(names: Iterable[str]) -> str:
    return listed(list(names), _MOST_LISTED)
