"""A student's grade: automatic marks, then written marks and overrides, then the late penalty."""

from dataclasses import asdict
from typing import Any

from grader.gradebook.decisions import TOTAL, Decision, Kind, basis_of, flag_for, in_force
from grader.gradebook.policy import Lateness, Policy
from grader.results import Origin, Outline, QuestionResult

FORMAT_VERSION = 1
UNMARKED = "Written answers are not marked yet"


def with_every_question(result: dict[str, Any], outline: Outline) -> dict[str, Any]:
    """Give an unreadable submission its questions, so that they can be marked by hand."""
    if result["status"] != "unreadable" or result["questions"]:
        return result
    blank = [QuestionResult(q.id, "missing", 0.0, q.points, written=q.written) for q in outline.questions]
    return {**result, "questions": [asdict(question) for question in blank]}


def final_result(
    result: dict[str, Any],
    digest: str,
    origin: Origin,
    history: list[Decision],
    outline: Outline,
    policy: Policy | None,
    auto_only: bool,
) -> dict[str, Any]:
    decisions = in_force(history)
    questions = [_question(q, digest, decisions) for q in result["questions"] if not (auto_only and q["written"])]
    maximum = result["max_score"]
    if auto_only:
        written = [q["max_score"] for q in result["questions"] if q["written"]]
        if not result["questions"]:
            written = [q.points for q in outline.questions if q.written]
        maximum = round(maximum - sum(written), 4)

    override = decisions.get((TOTAL, "override"))
    flag = flag_for(override, basis_of(result, digest)) if override else ""
    if result["status"] == "error" and flag:
        override, flag = None, ""  # It was given for another result, and waits until grading works again.

    late = policy.lateness(origin) if policy else Lateness()
    status, score, penalty, hold = result["status"], None, 0.0, []
    if override and override.score is not None:
        status = "graded" if status == "error" else status
        share = maximum / result["max_score"] if auto_only and result["max_score"] else 1.0
        score = round(override.score * share, 4)
        hold = [f"total: {flag}"] if flag else []
    elif status == "error":
        hold = ["Grading failed, so there is no score."]
    else:
        earned = sum((q["score"] for q in questions), 0.0)
        base = earned if policy and policy.of == "score" else maximum
        penalty = round(min(earned, base * late.percent / 100), 4)
        score = round(earned - penalty, 4) or 0.0
        hold = _reasons_to_hold(questions, outline, auto_only)

    comment = decisions.get((TOTAL, "comment"))
    return {
        "format_version": FORMAT_VERSION,
        **result,
        "name": origin.name,
        "status": status,
        "score": score,
        "max_score": maximum,
        "automatic_score": result["score"],
        "questions": questions,
        "late": {**asdict(late), "penalty": penalty},
        "override_reason": override.text if override else "",
        "comment": comment.text if comment else "",
        "flag": flag,
        "hold": hold,
    }


def _question(automatic: dict[str, Any], digest: str, decisions: dict[tuple[str, Kind], Decision]) -> dict[str, Any]:
    question = {
        **automatic,
        "automatic_score": automatic["score"],
        "override_reason": "",
        "comment": "",
        "rubric": [],
        "flag": "",
    }
    mark = decisions.get((automatic["id"], "mark")) if automatic["written"] else None
    override = decisions.get((automatic["id"], "override"))
    if mark:
        question |= {"comment": mark.text, "rubric": mark.rubric}
    if comment := decisions.get((automatic["id"], "comment")):
        question["comment"] = f"{question['comment']}\n{comment.text}".strip()
    if override:
        question["override_reason"] = override.text
    if (ruling := override or mark) and ruling.score is not None:
        score = min(ruling.score, automatic["max_score"])
        question["score"] = score
        question["status"] = "passed" if score == automatic["max_score"] else "partial" if score else "failed"
        question["flag"] = flag_for(ruling, basis_of(automatic, digest))
        if automatic["written"]:
            question["message"] = ""
    return question


def _reasons_to_hold(questions: list[dict[str, Any]], outline: Outline, auto_only: bool) -> list[str]:
    reasons = [f"{q['id']}: {q['flag']}" for q in questions if q["flag"]]
    if pending := [q["id"] for q in questions if q["status"] == "pending"]:
        reasons.append(f"{UNMARKED}: {', '.join(pending)}.")
    expected = {q.id: q.points for q in outline.questions if not (auto_only and q.written)}
    if {q["id"]: q["max_score"] for q in questions} != expected:
        reasons.append("The assignment's questions or points changed after this was graded: grade it again.")
    return reasons
