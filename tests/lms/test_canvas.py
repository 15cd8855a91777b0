"""Against two loopback servers that behave as Canvas and its file store are documented to."""

import re
import threading
from types import SimpleNamespace

import pytest
from flask import Flask, jsonify, redirect, request
from werkzeug.serving import make_server

from grader.commands.cli import main
from grader.commands.export import canvas_client
from grader.results import Origin
from grader.stages.gradebook import Gradebook
from tests.gradebook.samples import outline, record, result

BASE = "/api/v1/courses/1/assignments/2"


@pytest.fixture
def canvas(monkeypatch):
    app, store = Flask("canvas"), Flask("store")
    servers = [make_server("127.0.0.1", 0, each, threaded=True) for each in (app, store)]
    url, store_url = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    submissions = {n: {"user_id": n, "assignment_id": 2, "attempt": 2, "submission_comments": []} for n in range(1, 6)}
    state = SimpleNamespace(url=url, submissions=submissions, files=[], throttles=[], calls=0)
    state.settings, state.late_policy = {"id": 2, "name": "HW", "points_possible": 40, "grading_type": "points"}, None

    @app.before_request
    def admit():
        state.calls += 1
        if request.headers.get("Authorization") != "Bearer sample-token":
            return {"errors": []}, 401, {"WWW-Authenticate": "Bearer"}
        if state.calls % 3 == 0:
            state.throttles.append((429, 403)[len(state.throttles) % 2])
            return "403 Forbidden (Rate Limit Exceeded)", state.throttles[-1]
        return None

    @app.get(BASE)
    def settings():
        return state.settings

    @app.get("/api/v1/courses/1/late_policy")
    def late_policy():
        return {"late_policy": state.late_policy} if state.late_policy else ({"errors": []}, 404)

    @app.get(f"{BASE}/submissions")
    def listing():
        page = int(request.args.get("page", 0))
        link = {"link": f'<{url}{BASE}/submissions?page={page + 1}>; rel="next"'} if page < 2 else {}
        return jsonify(list(submissions.values())[2 * page : 2 * page + 2]), link

    @app.post(f"{BASE}/submissions/<int:user>/comments/files")
    def slot(user):
        return {"upload_url": f"{store_url}/", "upload_params": {"key": request.form["name"]}}

    @store.post("/")
    def upload():
        body = request.get_data()
        assert "Authorization" not in request.headers
        assert body.index(b'name="key"') < body.index(b'name="file"')
        state.files.append(request.files["file"].read())
        return redirect(f"{url}/api/v1/files/{len(state.files)}/create_success")

    @app.get("/api/v1/files/<int:id>/create_success")
    def confirm(id):
        return {"id": id}

    @app.put(f"{BASE}/submissions/<int:user>")
    def update(user):
        form, comments = request.form, submissions[user]["submission_comments"]
        submissions[user]["score"] = float(form["submission[posted_grade]"])
        file, attempt = int(form["comment[file_ids][]"]), form["comment[attempt]"]
        comments.append({"id": file, "author_id": 99, "comment": form["comment[text_comment]"], "attempt": attempt})
        return submissions[user]

    monkeypatch.setattr(canvas_client, "WAITS", (0, 0, 0))
    monkeypatch.setenv("CANVAS_TOKEN", "sample-token")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    yield state
    for server in servers:
        server.shutdown()


@pytest.fixture
def post(canvas, tmp_path):
    with Gradebook.open(tmp_path) as book:
        book.set_outline(outline())
        for n in (1, 3, 5):
            record(book, result(str(n), split=n, answer=""), lms="canvas", key=str(n))
    target = ["--url", canvas.url, "--course-id", "1", "--assignment-id", "2"]
    return lambda *options: main(["canvas", str(tmp_path), *target, *options])


def posted(canvas):
    return {n: (s["score"], len(s["submission_comments"])) for n, s in canvas.submissions.items() if "score" in s}


def test_grades_and_feedback_are_posted_once(canvas, post, tmp_path):
    assert (post("--dry-run"), posted(canvas), canvas.files) == (0, {}, [])
    assert (post(), post()) == (0, 0)
    assert posted(canvas) == {1: (14, 1), 3: (18, 1), 5: (22, 1)}
    assert set(canvas.throttles) == {403, 429}
    assert [file.startswith(b"<!doctype html>") for file in canvas.files] == [True] * 3
    assert canvas.submissions[5]["submission_comments"][0]["attempt"] == "2"

    with Gradebook.open(tmp_path) as book:
        book.override("3", "split", 10, "regraded")
    canvas.submissions[5]["score"] = 30
    post()
    assert posted(canvas) == {1: (14, 1), 3: (32, 2), 5: (30, 1)}


@pytest.mark.parametrize("signs_grades", [True, False])
def test_a_grade_edited_in_canvas_stays_when_the_feedback_changes_too(canvas, post, tmp_path, capsys, signs_grades):
    post()
    for submission in () if signs_grades else canvas.submissions.values():
        for comment in submission["submission_comments"]:  # as the first release wrote them
            comment["comment"] = re.sub(r"\(grade .*?\) ", "", comment["comment"])
    canvas.submissions[3]["score"] = 39
    with Gradebook.open(tmp_path) as book:
        book.comment("3", "split", "See me.")
        book.override("5", "split", 10, "regraded")
    post()
    assert posted(canvas) == {1: (14, 1), 3: (39, 1), 5: (32, 2)}
    assert "changed to 39 in Canvas" in capsys.readouterr().out
    post("--overwrite")
    assert posted(canvas)[3] == (18, 2)


def test_lateness_is_never_charged_twice(canvas, post, tmp_path, capsys):
    (tmp_path / "late.toml").write_text("version = 1\ndue = 2031-03-03T23:59:59Z\n[late]\npercent_per_day = 10")
    with Gradebook.open(tmp_path) as book:
        record(book, result("3", split=3, answer=""), lms="canvas", key="3", late=True)
        book.set_policy(tmp_path / "late.toml")
    canvas.submissions[3]["late"] = True
    canvas.late_policy = {"late_submission_deduction_enabled": True, "late_submission_deduction": 5}
    post()
    assert 3 not in posted(canvas)
    assert "would reduce it again" in capsys.readouterr().out
    canvas.late_policy["late_submission_deduction_enabled"] = False
    post()
    assert posted(canvas)[3] == (14, 1)
    main(["export", "canvas", str(tmp_path), "--out", str(tmp_path)])
    assert "Canvas will deduct its own penalty as well" in capsys.readouterr().out


def test_hidden_grades_are_mentioned_and_comments_stay_text(canvas, post, tmp_path, capsys):
    canvas.settings["post_manually"] = True
    with Gradebook.open(tmp_path) as book:
        book.comment("1", "split", "a<b and c>d, <img src=x> &lt;")
    post()
    assert "hidden from students" in capsys.readouterr().out
    assert "a< b and c>d, < img src=x> & lt;" in canvas.submissions[1]["submission_comments"][0]["comment"]


@pytest.mark.parametrize(("as_one", "reached"), [(True, {1, 3, 5}), (False, {1, 2, 3, 5})])
def test_a_groups_mark_is_posted_to_each_member_unless_canvas_copies_it(canvas, post, tmp_path, as_one, reached):
    canvas.settings |= {"group_category_id": 7, "grade_group_students_individually": not as_one}
    with Gradebook.open(tmp_path) as book:
        book.set_members("1", [Origin(id, "canvas", id) for id in "12"])
    post()
    assert set(posted(canvas)) == reached


def test_a_groups_mark_is_posted_through_a_member_who_is_still_in_the_course(canvas, post, tmp_path):
    canvas.settings |= {"group_category_id": 7}
    with Gradebook.open(tmp_path) as book:
        book.set_members("1", [Origin(id, "canvas", id) for id in "01"])
    post()
    assert 1 in posted(canvas)


@pytest.mark.parametrize("token", ["", "another-token"])
def test_a_missing_or_wrong_token_is_named_and_not_shown(post, monkeypatch, capsys, token):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    assert post() == 2
    said = capsys.readouterr().err
    assert "access token" in said
    assert "another-token" not in said
