"""The web application's shell: who may reach it, who is marking, and what a page may do."""

import contextlib
import hmac
import logging
import secrets
import socket
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, g, make_response, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.serving import BaseWSGIServer, make_server

from grader.commands.review import forms, marking, students
from grader.commands.review.files import FileKeeper
from grader.commands.review.visit import saved
from grader.portable.errors import UsageError
from grader.stages.gradebook import Gradebook
from grader.stages.gradebook.worklist import Worklist

HOST = "127.0.0.1"
_MAX_NAME_CHARACTERS = 80
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_browsers = Blueprint("browser", __name__)


@_browsers.post("/marker")
def introduce() -> Response:
    """Remember the marker's name, and whether they mark without seeing the students' names."""
    name = " ".join(request.form.get("marker", "").split())
    if len(name) > _MAX_NAME_CHARACTERS:
        raise UsageError(f"a marker's name may have {_MAX_NAME_CHARACTERS} characters at most")
    response = make_response(saved("Saved your settings.", url_for("students.home")))
    _remember(response, "grader_marker", name)
    _remember(response, "grader_anonymous", request.form.get("anonymous", ""))
    return response


@_browsers.post("/draft")
def keep_draft() -> ResponseReturnValue:
    g.worklist.keep_draft(g.browser, request.form["form"], request.form["content"])
    return "", 204


def _remember(response: Response, name: str, value: str) -> None:
    """Set a cookie that outlives the server and its token, and so must give access to nothing."""
    response.set_cookie(name, value, max_age=timedelta(days=365), httponly=True, samesite="Lax")


def make_app(folder: Path, token: str) -> Flask:
    """The site for a graded folder, which answers only at addresses that start with `token`.

    The token is in every path, not in a cookie: browsers share cookies between all ports of one host.
    """
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=2**20)
    app.config.update(SECRET_KEY=secrets.token_bytes(), SESSION_COOKIE_PATH=f"/{token}/")  # for the notice of a save
    app.config.update(SESSION_COOKIE_NAME="grader_notice")
    for pages in (students.pages, marking.pages, _browsers):
        app.register_blueprint(pages, url_prefix=f"/{token}")
    app.register_error_handler(UsageError, forms.refused)
    app.extensions["files"] = FileKeeper(folder)
    app.extensions["files"].catch_up()

    @app.before_request
    def check_access() -> None:
        if not hmac.compare_digest(request.path.split("/")[1].encode(errors="replace"), token.encode()):
            abort(403, "Open the whole address that `grade review` printed. It changes each time the server starts.")
        own_site = request.host_url.rstrip("/")
        foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if request.method != "GET" and (foreign or request.headers.get("Origin", own_site) != own_site):
            abort(403, "Changes are taken only from this site's own pages.")
        if request.endpoint == "static":
            return
        g.browser = request.cookies.get("grader_browser") or secrets.token_hex(8)
        g.anonymous = bool(request.cookies.get("grader_anonymous"))
        g.cleanup = contextlib.ExitStack()
        g.book = g.cleanup.enter_context(Gradebook.open(folder, create=False))
        g.book.marker = request.cookies.get("grader_marker", "")[:_MAX_NAME_CHARACTERS]
        g.worklist = Worklist(g.book, g.anonymous)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if "browser" in g and "grader_browser" not in request.cookies:
            _remember(response, "grader_browser", g.browser)
        return response

    @app.teardown_request
    def close_book(error: Any) -> None:
        if "cleanup" in g:
            g.cleanup.close()

    return app


def start(folder: Path, port: int) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address. Port 0 means the last one used, or else any free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its lines would repeat the token
    token = secrets.token_urlsafe(24)
    with Gradebook.open(folder, create=False) as book:
        book.outline()  # raises if nothing has been graded yet
        # A browser keeps what was typed while the server was down under the port's number.
        if not port and (last := book.setting("review_port")):
            with contextlib.suppress(OSError), socket.create_server((HOST, last)):
                port = last
        server = make_server(HOST, port, make_app(folder, token), threaded=True)
        book.set_setting("review_port", server.server_port)
    return server, f"http://{HOST}:{server.server_port}/{token}/"


def stop(server: BaseWSGIServer) -> str:
    """Close a server that has stopped serving, and write what is out of date. Returns what could not be written."""
    server.server_close()
    assert isinstance(server.app, Flask)
    files = server.app.extensions["files"]
    files.catch_up()
    return files.problem
