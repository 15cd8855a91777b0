"""An audit has no network, so a request for a file is answered with the file of that name beside the notebook."""

import contextlib
import functools
import io
import sys
import urllib.request
import urllib.response
from collections.abc import Callable
from email.message import Message
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ..watching.wrapping import Function, wrap

FindFile = Callable[[str], str]


def answer_with_local_copies(find_file: FindFile) -> None:
    """For `urllib` and `requests`. A request for anything else goes its usual way, and fails in the sandbox."""
    wrap(urllib.request, "OpenerDirector.open", functools.partial(_for_urllib, find_file=find_file))
    if requests := sys.modules.get("requests"):
        wrap(requests, "adapters.HTTPAdapter.send", functools.partial(_for_requests, find_file=find_file))


def _local_copy(url: str, find_file: FindFile) -> io.BytesIO | None:
    """It is read at once, since the notebook may save its download over this very file."""
    with contextlib.suppress(OSError):
        return io.BytesIO(Path(find_file(url)).read_bytes())
    return None


def _for_urllib(open_url: Function, find_file: FindFile) -> Function:
    @functools.wraps(open_url)
    def answering(opener: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        url = getattr(request, "full_url", request)
        if (content := _local_copy(url, find_file)) is None:
            return open_url(opener, request, *args, **kwargs)
        return urllib.response.addinfourl(content, Message(), url, HTTPStatus.OK)

    return answering


def _for_requests(send: Function, find_file: FindFile) -> Function:
    @functools.wraps(send)
    def answering(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if (content := _local_copy(request.url, find_file)) is None:
            return send(adapter, request, *args, **kwargs)
        response = sys.modules["requests"].Response()
        response.status_code, response.raw = HTTPStatus.OK, content
        response.url, response.request = request.url, request
        return response

    return answering
