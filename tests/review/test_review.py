import csv
import threading

import pytest

from grader.gradebook import Gradebook
from grader.review.server import make_app, start
from tests.gradebook.samples import outline, record, result

HOSTILE = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>Because."


@pytest.fixture
def folder(tmp_path):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for student, answer in {"a": HOSTILE, "b&c": "Since $x^2$.", "blank": "", "d": "No idea."}.items():
            record(book, result(student, answer=answer))
    return tmp_path


@pytest.fixture
def page(folder, browser):
    server, address = start(folder, 0)
    assert server.server_address[0] == "127.0.0.1"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = browser.new_page()
    page.goto(address)
    yield page
    page.close()
    server.shutdown()


def scores(folder):
    with open(folder / "grades.csv", newline="") as table:
        return {row["student"]: (row["why"], row["score"]) for row in csv.DictReader(table)}


def save(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_question_is_marked_across_the_class_from_the_keyboard(page, folder):
    with page.expect_navigation():
        page.get_by_role("link", name="Why it works").click()
    assert (page.inner_text("#answer").strip(), page.title()) == ("Because.", "Review: Sample assignment")
    page.keyboard.type("1cGive an example, for 1 more.")
    save(page)
    page.keyboard.type("fq")
    save(page)
    page.keyboard.type("s0,5")
    save(page)
    assert "3 of 3 marked" in page.inner_text("main")
    assert scores(folder) == {"a": ("3", "14"), "b&c": ("4", "15"), "blank": ("0", "11"), "d": ("0.5", "11.5")}
    assert "Give an example, for 1 more." in (folder / "feedback" / "b&c.html").read_text()


def test_a_score_is_overridden_only_with_a_reason_and_on_the_work_that_was_shown(page, folder):
    page.get_by_role("link", name="b&c").click()
    address = page.url
    for reason, regrade, outcome in [
        ("", False, "needs a reason"),
        ("Fair", True, "graded again"),
        ("Fair", False, "15.5 / 20"),
    ]:
        page.goto(address)
        if regrade:
            with Gradebook.open(folder) as book:
                record(book, result("b&c"), digest="resubmitted")
        page.get_by_label("Score for split").fill("9.5")
        page.get_by_label("Reason for split").fill(reason)
        save(page)
        assert outcome in page.inner_text("main")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/token", {}, 303),
        ("/other", {}, 403),
        ("/token", {"Origin": "http://localhost:1"}, 403),
        ("/token", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/token", {"Host": "rebound.invalid"}, 400),
    ],
)
def test_only_its_own_pages_with_the_token_can_change_anything(folder, path, headers, status):
    client, form = make_app(folder, "token").test_client(), {"kind": "comment", "question": "", "text": "Hello"}
    assert client.post(f"{path}/student?id=a", data=form, headers=headers).status_code == status
    assert client.get("/").status_code == 403
    with Gradebook.open(folder) as book:
        assert len(book.history("a")) == (status == 303)
