"""What a marker decides, and whether the work that it was decided on is still there."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from grader.portable.results import QuestionResult

TOTAL = ""  # in place of a question's id: the whole submission

# A "mark" scores a written answer, and an "override" replaces any score. A "cell" decision is a comment on a cell
# of the notebook, and has that cell's number in place of a question's id.
Kind = Literal["mark", "override", "comment", "cell"]


class Basis(TypedDict, total=False):
    """What the marker had in front of them."""

    answer: str  # the text of a written answer
    digest: str  # of the student's files
    score: float | None  # the automatic one
    max_score: float
    adjustment: float  # what they added to a rubric's points by hand, where the score no longer shows it
    earned: float  # for the total: what the questions added up to


@dataclass
class Decision:
    """One entry of a student's history. The newest of each question and kind is in force."""

    question: str
    kind: Kind
    score: float | None  # None withdraws a mark or an override
    text: str  # a mark's comment, an override's reason, or the comment
    rubric: list[str] = field(default_factory=list)  # the criteria that a marked answer meets
    basis: Basis = field(default_factory=Basis)
    made_at: str = field(default="", compare=False)
    marker: str = field(default="", compare=False)
    cause: str = field(default="", compare=False)  # how it came about, if not by being typed in
    id: int = field(default=0, compare=False)

    @property
    def withdraws(self) -> bool:
        return self.score is None if self.kind in ("mark", "override") else not self.text


InForce = dict[tuple[str, Kind], Decision]


def in_force(history: list[Decision]) -> InForce:
    """The newest decision of each kind on each question, unless it was taken back."""
    newest = {(decision.question, decision.kind): decision for decision in history}
    return {key: decision for key, decision in newest.items() if not decision.withdraws}


def basis_of(question: QuestionResult, automatic_score: float, digest: str) -> Basis:
    """What a decision on this question rests on."""
    if not question.written:
        return Basis(digest=digest, score=automatic_score, max_score=question.max_score)
    basis = Basis(answer=question.answer, max_score=question.max_score)
    if question.other_cells or not question.answer:
        basis["digest"] = digest  # what is marked lies in the notebook's cells, not only in the answer's text
    return basis


def flag_for(decision: Decision, now: Basis) -> str:
    """Why a person must look at the decision again, or nothing."""
    then, kind = decision.basis, decision.kind
    has_same_words = then.get("answer", "").split() == now.get("answer", "").split()
    if not has_same_words or ("answer" in then) != ("answer" in now):
        return f"The answer changed after the {kind} was given."
    if "digest" in then and then["digest"] != now.get("digest"):
        return f"The submission changed after the {kind} was given."
    if then["max_score"] != now["max_score"]:
        return f"The {kind} was given out of {then['max_score']:g}; the maximum is now {now['max_score']:g}."
    if now.get("score") not in (then.get("score"), decision.score):
        return f"The automatic score changed after the {kind} was given."
    if "earned" in then and now["earned"] not in (then["earned"], decision.score):
        return f"The questions added up to {then['earned']:g} when the total was fixed, and now to {now['earned']:g}."
    return ""
