"""What an instructor decides, and whether the work that it was decided on is still there."""

from dataclasses import dataclass, field
from typing import Any, Literal

TOTAL = ""  # in place of a question's id: the whole submission

Kind = Literal["mark", "override", "comment"]


@dataclass
class Decision:
    """One entry of a student's history. The newest of each question and kind is in force."""

    question: str
    kind: Kind
    score: float | None  # None withdraws a mark or an override
    text: str  # a mark's comment, an override's reason, or the comment
    rubric: list[str] = field(default_factory=list)  # the criteria that a marked answer meets
    basis: dict[str, Any] = field(default_factory=dict)
    made_at: str = ""


def in_force(history: list[Decision]) -> dict[tuple[str, Kind], Decision]:
    newest = {(decision.question, decision.kind): decision for decision in history}
    return {key: d for key, d in newest.items() if (d.text if d.kind == "comment" else d.score is not None)}


def basis_of(marked: dict[str, Any], digest: str) -> dict[str, Any]:
    """What a decision rests on. `marked` is the automatic result of a question or of the whole submission."""
    if marked.get("written"):
        return {"answer": marked["answer"], "max_score": marked["max_score"]}
    return {"digest": digest, "score": marked["score"], "max_score": marked["max_score"]}


def flag_for(decision: Decision, now: dict[str, Any]) -> str:
    """Why a person must look at the decision again, or nothing."""
    then = decision.basis
    if then.get("answer", "").split() != now.get("answer", "").split():
        return f"The answer changed after the {decision.kind} was given."
    if then.get("digest") != now.get("digest"):
        return f"The submission changed after the {decision.kind} was given."
    if then["max_score"] != now["max_score"]:
        return f"The {decision.kind} was given out of {then['max_score']:g}; the maximum is now {now['max_score']:g}."
    if now.get("score") not in (then.get("score"), decision.score):
        return f"The automatic score changed after the {decision.kind} was given."
    return ""
