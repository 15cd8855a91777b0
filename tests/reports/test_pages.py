import pytest

from grader.gradebook import Gradebook
from grader.reports import render_notebook, write_class
from grader.results import Cell, Finding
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
    for unsafe in ("<script", "127.0.0.1", "onerror", "javascript", "<iframe", "<style", "<form", "q-split", "fixed"):
        assert unsafe not in html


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
        "You call shuffle. 1",
        "shuffled-split 1",
        "s03 the cause",
    ):
        assert expected in text
