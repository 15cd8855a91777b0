"""Against two loopback servers that behave as Canvas and its file store are documented to."""

import threading
from types import SimpleNamespace

import pytest
from flask import Flask, jsonify, redirect, request
from werkzeug.serving import make_server

from grader.cli import main
from grader.gradebook import Gradebook
from grader.lms import canvas_client
from tests.gradebook.samples import outline, record, result

BASE = "/api/v1/courses/1/assignments/2"


@pytest.fixture
def canvas(monkeypatch):
    app, store = Flask("canvas"), Flask("store")
    servers = [make_server("127.0.0.1", 0, each, threaded=True) for each in (app, store)]
    url, store_url = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    submissions = {n: {"user_id": n, "assignment_id": 2, "attempt": 2, "submission_comments": []} for n in range(1, 6)}
    state = SimpleNamespace(url=url, submissions=submissions, files=[], throttles=[], calls=0)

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
        return {"id": 2, "name": "HW", "points_possible": 40, "grading_type": "points"}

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


@pytest.mark.parametrize("token", ["", "another-token"])
def test_a_missing_or_wrong_token_is_named_and_not_shown(post, monkeypatch, capsys, token):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    assert post() == 2
    said = capsys.readouterr().err
    assert "access token" in said
    assert "another-token" not in said
