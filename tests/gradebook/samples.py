"""A small assignment and its results, made without running a notebook."""

from grader.results import Origin, Outline, QuestionOutline, QuestionResult, Result

RUBRIC = [("Names the cause", 3.0), ("Gives an example", 1.0)]


def outline(essay_points=4.0):
    questions = [
        QuestionOutline("mean", "mean", r"Return $\frac{1}{n}\sum_i x_i$.", 6.0),
        QuestionOutline("split", "Split by date", "Split the rows.", 10.0),
        QuestionOutline("why", "Why it works", "Explain.", essay_points, written=True, rubric=RUBRIC),
    ]
    return Outline("sample", "Sample assignment", questions, "The data is synthetic.")


def result(student="s01", mean=6.0, split=5.0, answer="Because.", essay_points=4.0, **fields):
    def automatic(id, score, points, cell):
        status = "passed" if score == points else "partial" if score else "failed"
        return QuestionResult(id, status, score, points, "" if score == points else "A value is wrong.", cell=cell)

    essay = QuestionResult("why", "pending" if answer else "missing", 0.0, essay_points, written=True, answer=answer)
    questions = [automatic("mean", mean, 6.0, 1), automatic("split", split, 10.0, 2), essay]
    return Result(student, "sample", "graded", 16.0 + essay_points, questions, **fields)


def failure(student="s01", status="error"):
    return Result(student, "sample", status, 20.0, message="the cause")


def record(book, graded=None, digest="work", html="", **origin):
    graded = graded or result()
    book.record(Origin(graded.student, **origin), graded, f"print of {digest}", html, digest)
