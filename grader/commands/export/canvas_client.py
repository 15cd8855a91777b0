"""One Canvas assignment over the REST API.

canvasapi lists and edits submissions. It neither times out nor retries, so its session gets an adapter that does.
Its upload follows the storage host's redirect without the token and posts a comment of its own, so ours is here.
"""

import contextlib
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from canvasapi.assignment import Assignment
from canvasapi.exceptions import CanvasException, InvalidAccessToken, ResourceDoesNotExist
from canvasapi.requester import Requester
from requests.adapters import HTTPAdapter

from grader.portable.errors import UsageError

TIMEOUT_SECONDS = 60
WAITS = (1, 2, 4, 8, 16, 32, 60)  # seconds before each new try of a throttled call


class CanvasFault(UsageError):
    """One call failed. Others may still work."""


class _RetryingAdapter(HTTPAdapter):
    """Only throttled calls are repeated, because only they are known to have changed nothing."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        for wait in WAITS:
            reply = super().send(request, *args, **{**options, "timeout": TIMEOUT_SECONDS})
            is_throttled = reply.status_code == 429 or (
                reply.status_code == 403 and "Rate Limit Exceeded" in reply.text
            )
            if not is_throttled:
                return reply
            reply.close()
            time.sleep(wait)
        raise UsageError("Canvas keeps throttling this token: run the command again later, and it will go on")


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _is_https_or_local(url: str) -> bool:
    scheme, host, _ = _origin(url)
    return bool(host) and (scheme == "https" or (scheme == "http" and host in ("localhost", "127.0.0.1", "::1")))


@contextlib.contextmanager
def _errors_explained() -> Iterator[None]:
    try:
        yield
    except InvalidAccessToken:
        raise UsageError("Canvas refuses the access token") from None
    except ResourceDoesNotExist:
        raise CanvasFault("Canvas has no such course, assignment or student") from None
    except CanvasException as error:
        raise CanvasFault(f"Canvas refused: {str(error)[:200]}") from None
    except (requests.ConnectionError, requests.Timeout) as error:
        raise CanvasFault(f"the connection failed ({type(error).__name__})") from None
    # canvasapi raises AttributeError for a next page on another host, where it rightly sends no token.
    except (requests.RequestException, AttributeError, LookupError, TypeError, ValueError):
        raise CanvasFault("the reply is not the Canvas API's: is --url the site's own address?") from None


class CanvasClient:
    """One assignment on a Canvas site. Throttled calls are tried again, and the token goes only to that site."""

    def __init__(self, url: str, token: str, course_id: int, assignment_id: int) -> None:
        try:
            if not _is_https_or_local(url) or "@" in urlsplit(url).netloc:
                raise ValueError(url)
        except ValueError:
            raise UsageError("--url must be the site's https address, such as https://canvas.example.edu") from None
        self._url = "{0.scheme}://{0.netloc}".format(urlsplit(url.lower()))
        self._course = f"courses/{course_id}"
        self._path = f"{self._course}/assignments/{assignment_id}"
        self._requester = Requester(self._url, token)
        self._session: requests.Session = self._requester._session
        for scheme in ("https://", "http://"):
            self._session.mount(scheme, _RetryingAdapter())
        with _errors_explained():
            self.settings: dict[str, Any] = self._requester.request("GET", self._path).json()
            self._assignment = Assignment(self._requester, {"id": self.settings["id"], "course_id": course_id})

    def close(self) -> None:
        self._session.close()

    def deducts_for_lateness(self) -> bool | None:
        """Whether the course's own late policy is on, or None if the token may not read it."""
        try:
            with _errors_explained(), contextlib.suppress(ResourceDoesNotExist):
                policy = self._requester.request("GET", f"{self._course}/late_policy").json()["late_policy"]
                return bool(policy["late_submission_deduction_enabled"] and policy.get("late_submission_deduction", 1))
        except CanvasFault:
            return None
        return False  # the course has never had a policy

    def submissions(self) -> list[Any]:
        with _errors_explained():
            return list(self._assignment.get_submissions(include=["submission_comments", "user"]))

    def post(self, submission: Any, grade: str, text: str, page: bytes, to_group: bool) -> None:
        """Post a grade, and a comment with the page attached. They go in one call, so neither arrives alone."""
        with _errors_explained():
            comment: dict[str, Any] = {"text_comment": text, "file_ids": [self._upload(submission.user_id, page)]}
            if attempt := getattr(submission, "attempt", None):
                comment["attempt"] = attempt
            if to_group:
                comment["group_comment"] = True
            submission.edit(submission={"posted_grade": grade}, comment=comment, prefer_points_over_scheme=True)

    def post_grade(self, submission: Any, grade: str) -> None:
        with _errors_explained():
            submission.edit(submission={"posted_grade": grade}, prefer_points_over_scheme=True)

    def _upload(self, user_id: int, page: bytes) -> int:
        name, kind = "feedback.html", "text/html"
        endpoint = f"{self._path}/submissions/{user_id}/comments/files"
        slot = self._requester.request("POST", endpoint, name=name, size=len(page), content_type=kind).json()
        if not _is_https_or_local(slot["upload_url"]):
            raise CanvasFault("Canvas offered an upload address that is not https")
        # The storage host may not be Canvas, so it gets no token. `requests` sends the file as the last part.
        reply = self._session.post(
            slot["upload_url"], slot["upload_params"], files={"file": (name, page, kind)}, allow_redirects=False
        )
        if reply.status_code >= 400:
            raise CanvasFault(f"the upload was refused with status {reply.status_code}")
        if location := reply.headers.get("Location"):
            location = urljoin(slot["upload_url"], location)
            reply = self._requester.request("GET", _url=location, use_auth=_origin(location) == _origin(self._url))
        return reply.json()["id"]
