"""Passing an answer on to the person who marks it."""

from dataclasses import dataclass

from .examiner import Answer, Arrangement, Attempt, Examiner


@dataclass
class ManualExaminer(Examiner):
    """Collects an answer for a person to mark. Only a blank one is settled here."""

    def begin(self, notebook: Arrangement) -> Attempt:
        answer = notebook.answers.get(self.id, Answer(blank=True))
        attempt = Attempt(self)
        result = attempt.result
        result.written, result.answer = True, answer.text
        if answer.cells:
            result.cell, *result.other_cells = answer.cells
        if answer.blank:
            attempt.settle("missing", "No answer is written.")
        else:
            attempt.settle("pending", answer.note or "Not marked yet.")
        return attempt
