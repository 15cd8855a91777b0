import errno
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from grader.portable.errors import UsageError
from grader.results import Cell, Finding, Repair
from grader.stages.gradebook import TOTAL, Gradebook
from grader.stages.reports import render_notebook, write_class
from tests.gradebook.samples import failure, outline, record, result

HOSTILE = (
    '<script>1</script><img src="http://127.0.0.1:9/x" onerror="1"><a href="javascript:1">link</a><iframe src="x">'
    '</iframe><style>main { display: none }</style><form><div id="q-split" style="position: fixed">kept</div>'
)
SPANS = [
    {"role": "train", "start": "2020-01-01", "end": "2020-10-01"},
    {"role": "test", "start": "2020-10-02", "end": "2020-12-31"},
    {"role": "offending", "start": "2020-10-01", "end": "2020-10-01"},
]


def shown(kind, value):
    return Cell("code", "x", [{"output_type": "display_data", "data": {kind: value}}])


@pytest.mark.parametrize(
    "cell", [Cell("markdown", HOSTILE), shown("text/html", HOSTILE), shown("text/markdown", HOSTILE)]
)
def test_a_notebooks_html_is_sanitised(cell):
    html = render_notebook([cell])
    assert "kept" in html
    tags = " ".join(re.findall("<[^>]*>", html))
    for unsafe in ("<script", "127.0.0.1", "onerror", "javascript", "<iframe", "<style", "<form", "q-split", "fixed"):
        assert unsafe not in tags


@pytest.fixture
def folder(tmp_path):
    cells = [Cell("markdown", r"$$\frac{a}{b}$$"), Cell("code", f"def split():\n    return '{'wide ' * 80}'")]
    graded = result(findings=[Finding("shuffled-split", HOSTILE, "Sort.", "split", 2, 2, SPANS)], notes=[HOSTILE])
    graded.questions[1].mistake = "You call `shuffle`."
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        record(book, graded, html=render_notebook(cells), name=HOSTILE)
        record(book, result("s02", split=10))
        record(book, failure("s03"))
        write_class(book)
    return tmp_path


@pytest.mark.parametrize("name", ["feedback/s01.html", "index.html"])
def test_pages_fit_a_phone_and_need_no_script_or_network(folder, browser, name):
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (page.locator("script").count(), len(requests)) == (0, 1)
    assert "<script>1</script>" in page.inner_text("main")


def test_feedback_leads_with_what_to_fix_and_points_at_the_line(folder, browser):
    page = browser.new_page()
    page.goto((folder / "feedback/s01.html").as_uri())
    assert page.locator("h2").first.inner_text() == "What to fix"
    assert page.locator("svg rect.offending").bounding_box()["width"] > 5
    assert page.locator(".notebook mfrac").is_visible()
    page.get_by_role("link", name="your cell 2, line 2").click()
    assert page.inner_text(":target .k") == "return"


def test_the_class_page_counts_right(folder, browser):
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    text = " ".join(page.inner_text("main").split())
    for expected in (
        "Graded 2 of 3",
        "Median 13.5",
        "split 50%",
        "1 student: You call shuffle.",
        "1 student: Training rows come after test rows.",
        "s03 the cause",
    ):
        assert expected in text


def published(folder, results, cells=(), decide=lambda book: None):
    with Gradebook.open(folder) as book:
        book.set_outline(outline())
        for graded in results:
            record(book, graded, html=render_notebook(cells), late=graded.student == "late")
        decide(book)
        write_class(book)


def test_a_file_that_another_program_holds_open_is_reported_with_its_cause(tmp_path, monkeypatch):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(UsageError, match=r"cannot write .* \(Access is denied\): if another program has it open"):
        published(tmp_path, [result()])


def wrong(student, **fields):
    graded = result(student)
    vars(graded.questions[1]).update(fields)
    return graded


@pytest.mark.parametrize("allowed", [False, True])
def test_a_repair_marks_the_line_and_gives_the_edit_only_where_allowed(tmp_path, allowed):
    repair = Repair(1, 2, "a comparison is off", "    return a > b", "    return a >= bound", allowed)
    cells = [Cell("code", "def helper():\n    return a > b"), Cell("code", "def split(): ...")]
    published(tmp_path, [wrong("s01", repair=repair, other_cells=[1])], cells)
    feedback = (tmp_path / "feedback/s01.html").read_text()
    assert '<span class="faulty" id="cell-1-2">' in feedback and "a comparison is off" in feedback
    assert re.search('Go to <a href="#cell-2">.* and <a href="#cell-1">', feedback)
    assert ("= bound" in feedback, "= bound" in (tmp_path / "results/s01.json").read_text()) == (allowed, allowed)
    assert "= bound" in (tmp_path / "index.html").read_text()


def test_the_class_page_groups_wrong_answers_and_leaves_nobody_out(tmp_path, browser):
    slip = Repair(2, 1, "a comparison is off")
    results = [wrong(f"alike{n}", behaviour="same", repair=slip if n else None) for n in range(31)]
    results += [wrong(f"known{n}", mistake=f"Mistake {n}.") for n in range(12)]
    results += [wrong("odd", behaviour="other"), result("late", split=5, answer=""), failure("paper", "unreadable")]
    results += [result("lacking", split=10, missing_packages=["statsmodels"])]

    def decide(book):
        (tmp_path / "policy.toml").write_text("version = 1\ndue = 2031-03-03T12:00:00Z\n[late]\npercent_per_day = 10")
        book.set_policy(tmp_path / "policy.toml")
        book.override("paper", TOTAL, 15, "marked on paper")
        book.set_setting("absent", ["Sample Absent (7)"])
        book.set_setting("unused", {"notes.docx": "not a notebook"})

    published(tmp_path, results, decide=decide)
    page = browser.new_page()
    page.goto((tmp_path / "index.html").as_uri())
    groups = page.locator(".groups details")
    assert groups.first.locator("summary").inner_text() == "31 students: A comparison is off."
    assert (groups.count(), groups.first.locator("a").count(), groups.locator("a").count()) == (14, 31, 45)
    text = " ".join(page.inner_text("main").split())
    for expected in (
        "Graded 47 of 47",
        "late 9 points, after a late penalty of 2",
        "Sample Absent",
        "notes.docx not a",
    ):
        assert expected in text
    assert page.locator(".notice", has_text="statsmodels").locator("a").all_inner_texts() == ["lacking"]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    frame = pd.DataFrame([[1000.25 + 100 * row + n for n in range(18)] for row in range(2)]).add_prefix("column_")
    example = "\n".join([frame.to_string(), *["a long case"] * 70, "the last line"])
    cells = [shown("text/html", frame.add_prefix("html_").add(5000).to_html()), Cell("code", "x")]
    graded = wrong("s01", example=example, mistake="Known.")
    graded.questions[0].id = "a_question_with_a_very_long_name_" * 2
    published(folder, [graded], cells)
    return folder


@pytest.mark.parametrize("name", ["feedback/s01.html", "index.html"])
def test_the_scores_are_on_a_phones_screen(wide, browser, name):
    page = browser.new_page(viewport={"width": 390, "height": 700})
    page.goto((wide / name).as_uri())
    edges = page.eval_on_selector_all("td.figure", "cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert 300 < max(edges) <= 390


def test_a_printed_page_has_every_column_and_every_folded_section(wide, browser):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    page = browser.new_page()
    page.goto((wide / "feedback/s01.html").as_uri())
    pdf = page.pdf(format="A4", margin=dict.fromkeys(["top", "right", "bottom", "left"], "1cm"))
    text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    assert "Known." in text.split("\f")[0] and "the last line" in text and "Split the rows." in text
    for first, last in [("column_0", "column_17"), ("1100.25", "1117.25"), ("6100.25", "6117.25")]:
        assert any(first in line and last in line for line in text.splitlines())


def test_a_leak_leads_to_its_origin_and_an_unjudged_answer_is_not_a_zero(tmp_path):
    graded = result(answer="")
    vars(graded.questions[0]).update(status="held", score=0.0, message="The time ran out first.")
    evidence = {"origin": {"cell": 1, "line": 2}, "origin_code": "y = x.shift(-1)", "impact": "The AUC falls."}
    graded.findings = [
        Finding("look-ahead-feature", "`y` moved.", "", "split", 2, 1, SPANS, generated=True, **evidence)
    ]
    published(tmp_path, [graded], [Cell("code", "x = 1\ny = x.shift(-1)"), Cell("code", "fit(y)")])
    feedback = (tmp_path / "feedback/s01.html").read_text()
    for expected in (
        'arises in <a href="#cell-1-2">',
        '<span class="faulty" id="cell-1-2">',
        "<code>y</code> moved.",
        "The AUC falls.",
        "a generated series",
        "Waiting for your instructor",
        "– / 6",
    ):
        assert expected in feedback
    assert "mean: The time ran out first." in (tmp_path / "index.html").read_text()
