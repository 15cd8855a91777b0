"""Sorting the class's wrong answers to one question into groups that went wrong in the same way."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from grader.portable.results import Repair
from grader.stages.gradebook import QuestionGrade

_LOST = {"timeout": "The answer ran out of time.", "crashed": "The answer crashed or passed a limit."}


@dataclass(frozen=True)
class WrongAnswer:
    student: str
    result: QuestionGrade
    leak: str  # the title of the first leak that was found in it, if any


@dataclass
class Group:
    title: str
    answers: list[WrongAnswer]
    sample: str = ""  # what one of its members was told
    repair: Repair | None = None  # what puts one of them right


def is_wrong(question: QuestionGrade) -> bool:
    return not question.written and question.status in ("partial", "failed", *_LOST)


def group_answers(answers: list[WrongAnswer]) -> list[Group]:
    """Every answer is in exactly one group. The largest come first, and answers that are like no other last."""
    named: dict[str, list[WrongAnswer]] = defaultdict(list)
    by_behaviour: dict[str, list[WrongAnswer]] = defaultdict(list)
    for answer in answers:
        if name := answer.result.mistake or answer.leak or _LOST.get(answer.result.status):
            named[name].append(answer)
        else:
            by_behaviour[answer.result.behaviour].append(answer)
    groups = [Group(name, members) for name, members in named.items()]

    by_slip: dict[str, list[WrongAnswer]] = defaultdict(list)
    for behaviour, members in by_behaviour.items():
        if behaviour and len(members) > 1:
            groups.append(_described(members))
        else:
            for answer in members:
                repair = _whole_repair(answer)
                by_slip[repair.slip if repair else ""].append(answer)
    groups += [_described(members) for slip, members in by_slip.items() if slip]
    groups.sort(key=lambda group: -len(group.answers))
    if others := by_slip[""]:
        groups.append(Group("Other wrong answers.", others))
    return groups


def _whole_repair(answer: WrongAnswer) -> Repair | None:
    repair = answer.result.repair
    return repair if repair and repair.is_complete else None


def _described(members: list[WrongAnswer]) -> Group:
    """A group that is named after its commonest slip, or else shown by its commonest message."""
    if repairs := list(filter(None, map(_whole_repair, members))):
        [(slip, _)] = Counter(repair.slip for repair in repairs).most_common(1)
        example = next(repair for repair in repairs if repair.slip == slip)
        return Group(f"{slip[:1].upper()}{slip[1:]}.", members, repair=example)
    [(message, _)] = Counter(answer.result.message for answer in members).most_common(1)
    return Group("These answers behave alike.", members, sample=message)
