"""Proof that neither a repair nor credit by parts pays for an answer that is no attempt at the question."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from grader.portable.cell_running.local_caller import LocalCaller
from grader.portable.marking.examiner import Arrangement
from grader.portable.marking.procedure import Marking
from grader.portable.results import Cell, QuestionResult
from grader.portable.wire.calls import cell_filename
from grader.stages.scoring.key import Key, QuestionKey
from grader.stages.scoring.marking import mark

_CONSTANTS = ("None", "0", "1", "0.5", "True", "False", "[]", "np.zeros(2)", "np.eye(2)", "-1", "(0, 0)")


def mark_cells(key: Key, sources: Sequence[str], ids: Sequence[str]) -> dict[str, QuestionResult]:
    """Mark these questions of some trusted code cells in this process, with the search for repairs."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for number, source in enumerate(sources, 1):
        exec(compile(source, cell_filename(number), "exec"), namespace)
    marking = Marking(key, Arrangement([Cell("code", source) for source in sources], list(ids)), key.blame)
    mark(key, marking, LocalCaller(namespace))
    return {id: attempt.result for id, attempt in marking.attempts.items()}


def paid_non_answers(key: Key, question_key: QuestionKey) -> Iterator[str]:
    """A sentence for each stub, constant or returned input that earns marks. There should be none."""
    question = question_key.question
    gives_partial_credit = key.assignment.repair_credit or key.assignment.credit_by_parts
    if not (gives_partial_credit and inspect.isfunction(question.reference)):
        return
    signature = inspect.signature(question.reference)
    parameters = [own for own in signature.parameters.values() if own.kind not in (own.KEYWORD_ONLY, own.VAR_KEYWORD)]
    head = ", ".join(p.name if p.default is p.empty else f"{p.name}=None" for p in parameters)
    for body in _non_answers(question_key, [parameter.name for parameter in parameters]):
        source = f"import numpy as np\ndef {question.id}({head}):\n    {body}"
        result = mark_cells(key, [source], [question.id])[question.id]
        if result.score and not result.mistake:  # what a known mistake earns is the author's own choice
            yield f"`{body}` earns {result.score:g} of {result.max_score:g}"


def _non_answers(question_key: QuestionKey, names: list[str]) -> Iterator[str]:
    """Bodies that make no attempt at the question, for a function whose parameters have these names."""
    yield from ("pass", "raise NotImplementedError")
    if not question_key.question.constant_is_right:
        yield from (f"return {constant}" for constant in _CONSTANTS)
    expected = question_key.shown.cases[0].expected
    for name in names:
        yield from (f"return {name}", f"return np.asarray({name}).copy()", f"return np.zeros_like({name})")
        if isinstance(expected, tuple):
            yield f"return {', '.join([name] * len(expected))}"
    if names:
        yield f"return {names[0]} * 1"
