"""The web application's shell: who may reach it, and what a page may do."""

import hmac
import logging
import secrets
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, request
from werkzeug.serving import BaseWSGIServer, make_server

from grader.gradebook import Gradebook
from grader.review.pages import pages

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def make_app(folder: Path, token: str) -> Flask:
    """The token is in every path, not in a cookie: browsers share cookies between all ports of one host."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=2**20)
    app.register_blueprint(pages, url_prefix=f"/{token}")

    @app.before_request
    def admit() -> None:
        if not hmac.compare_digest(request.path.split("/")[1].encode(errors="replace"), token.encode()):
            abort(403, "Open the whole address that `grade review` printed.")
        own_site = request.host_url.rstrip("/")
        foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if request.method != "GET" and (foreign or request.headers.get("Origin", own_site) != own_site):
            abort(403, "Changes are taken only from this site's own pages.")
        g.opened = Gradebook.open(folder, create=False)
        g.book = g.opened.__enter__()

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.teardown_request
    def close_book(error: Any) -> None:
        if "book" in g:
            g.opened.__exit__(None, None, None)

    return app


def start(folder: Path, port: int) -> tuple[BaseWSGIServer, str]:
    """A server that is not yet serving, and its address."""
    with Gradebook.open(folder, create=False) as book:
        book.outline()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its lines would repeat the token
    token = secrets.token_urlsafe(24)
    server = make_server(HOST, port, make_app(folder, token), threaded=True)
    return server, f"http://{HOST}:{server.server_port}/{token}/"
