"""Works out a grade: automatic marks, then the markers' decisions, then the policy."""

from dataclasses import replace

from grader.portable.results import Outline, QuestionResult, Result
from grader.portable.results.marks import SCORE_DIGITS, status_of_score
from grader.stages.gradebook.decisions import TOTAL, Basis, Decision, InForce, basis_of, flag_for, in_force
from grader.stages.gradebook.grades import CellComment, Grade, Hold, HoldKind, QuestionGrade
from grader.stages.gradebook.policy import Lateness, Policy


def final_grade(
    result: Result,
    digest: str,
    name: str,
    history: list[Decision],
    outline: Outline,
    policy: Policy,
    late: Lateness,
    auto_only: bool,
) -> Grade:
    """A submission's grade. `digest` is of the student's files, and `history` is every decision on them.

    With `auto_only`, the written questions are left out of the score and of its maximum.
    """
    if result.status == "unreadable" and not result.questions:  # it gets them all, so that they can be marked by hand
        result = replace(result, questions=_unanswered(outline))
    decisions = in_force(history)
    questions = [_question_grade(question, digest, decisions, policy) for question in result.questions]
    comment = decisions.get((TOTAL, "comment"))
    grade = Grade(
        **{field: value for field, value in vars(result).items() if field not in ("questions", "max_score")},
        questions=questions,
        max_score=_maximum(result, outline, policy, auto_only=False),
        name=name,
        score=None,
        automatic_score=result.score,
        earned=_earned(questions),
        late=late,
        comment=comment.text if comment else "",
        cell_comments=[
            CellComment(int(cell), decision.text, outdated=decision.basis["digest"] != digest)
            for (cell, kind), decision in decisions.items()
            if kind == "cell"
        ],
    )

    fixed = _fixed_total(result, digest, history, policy)
    flag = flag_for(fixed, basis_of_total(grade, digest)) if fixed else ""
    if result.status == "error" and flag:
        fixed = None  # It was given for another result, and waits until grading works again.

    whole_maximum = grade.max_score
    if auto_only:
        grade.questions = [question for question in questions if not question.written]
        grade.max_score, grade.earned = _maximum(result, outline, policy, auto_only), _earned(grade.questions)
    if result.status != "error":
        grade.holds = _holds(grade.questions, outline, auto_only)

    if fixed and fixed.score is not None:
        grade.status = "graded" if result.status == "error" else result.status
        share = grade.max_score / whole_maximum if whole_maximum else 1  # below 1 only with `auto_only`
        grade.score = round(fixed.score * share, SCORE_DIGITS)
        grade.override_reason, grade.flag = fixed.text, flag
        if flag:
            grade.holds.insert(0, Hold(HoldKind.CHANGED, f"total: {flag}"))
    elif result.status == "error":
        grade.holds = [Hold(HoldKind.ERROR, "Grading failed, so there is no score.")]
    else:
        base = grade.earned if policy.of == "score" else grade.max_score
        grade.late = replace(late, penalty=round(min(grade.earned, base * late.percent / 100), SCORE_DIGITS))
        grade.score = round(grade.earned - grade.late.penalty, SCORE_DIGITS) or 0.0  # never -0.0
    return grade


def basis_of_total(grade: Grade, digest: str) -> Basis:
    return Basis(digest=digest, score=grade.automatic_score, max_score=grade.max_score, earned=grade.earned)


def _fixed_total(result: Result, digest: str, history: list[Decision], policy: Policy) -> Decision | None:
    """The override of the total that is in force, if there is one."""
    fixed = in_force(history).get((TOTAL, "override"))
    if not fixed or "earned" in fixed.basis:
        return fixed
    # Version 1 of the gradebook did not record what had been earned, so the history is replayed up to that day.
    earlier = in_force([decision for decision in history if decision.id < fixed.id])
    earned = _earned([_question_grade(question, digest, earlier, policy) for question in result.questions])
    return replace(fixed, basis={**fixed.basis, "earned": earned})


def _earned(questions: list[QuestionGrade]) -> float:
    return round(sum((question.score for question in questions if question.counting != "dropped"), 0.0), SCORE_DIGITS)


def _unanswered(outline: Outline) -> list[QuestionResult]:
    return [QuestionResult(q.id, "missing", 0.0, q.points, written=q.written) for q in outline.questions]


def _maximum(result: Result, outline: Outline, policy: Policy, auto_only: bool) -> float:
    questions = result.questions or _unanswered(outline)  # a submission that ended in an error has none
    left_out = [q.max_score for q in questions if policy.counting(q.id) != "counted" or (auto_only and q.written)]
    return round(result.max_score - sum(left_out), SCORE_DIGITS)


def _question_grade(automatic: QuestionResult, digest: str, decisions: InForce, policy: Policy) -> QuestionGrade:
    id = automatic.id
    question = QuestionGrade(**vars(automatic), automatic_score=automatic.score, counting=policy.counting(id))
    mark = decisions.get((id, "mark")) if automatic.written else None
    override = decisions.get((id, "override"))
    if mark:
        question.comment, question.rubric = mark.text, mark.rubric
    if comment := decisions.get((id, "comment")):
        question.comment = f"{question.comment}\n{comment.text}".strip()
    if override:
        question.override_reason = override.text
    if (ruling := override or mark) and ruling.score is not None:
        is_extra_credit = ruling.score > ruling.basis["max_score"]
        question.score = ruling.score if is_extra_credit else min(ruling.score, automatic.max_score)
        question.status = status_of_score(question.score, automatic.max_score)
        question.flag = flag_for(ruling, basis_of(automatic, automatic.score, digest))
        if automatic.written or automatic.status == "held":
            question.message = ""  # it said that a person had still to decide
    return question


def _holds(questions: list[QuestionGrade], outline: Outline, auto_only: bool) -> list[Hold]:
    counted = [question for question in questions if question.counting != "dropped"]
    holds = [Hold(HoldKind.CHANGED, f"{q.id}: {q.flag}") for q in counted if q.flag]
    if unjudged := ", ".join(q.id for q in counted if q.status == "held"):
        reason = f"The grader could not judge {unjudged}: remove the cause and grade again, or set the score."
        holds.append(Hold(HoldKind.UNJUDGED, reason))
    if unmarked := ", ".join(q.id for q in counted if q.status == "pending" and q.max_score):
        holds.append(Hold(HoldKind.UNMARKED, f"Written answers are not marked yet: {unmarked}."))
    expected = {q.id: q.points for q in outline.questions if not (auto_only and q.written)}
    if {q.id: q.max_score for q in questions} != expected:
        text = "The assignment's questions or points changed after this was graded: grade it again."
        holds.append(Hold(HoldKind.OUTDATED, text))
    return holds
