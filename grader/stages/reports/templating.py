"""The Jinja environment of every page. Markdown is slow to import, so each filter that needs it imports it."""

from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader.portable.counting import counted
from grader.stages.reports.labels import LEAKS, STATUSES
from grader.stages.reports.text import number, preformatted, printable, with_code
from grader.stages.reports.timeline import lanes

FOLDER = Path(__file__).with_name("templates")


def _message(text: str) -> Markup:
    return Markup(with_code(text))


def _sentence(text: str) -> Markup:
    if "$" not in text and "\\" not in text:
        return _message(text)
    from grader.stages.reports.prose import sentence

    return Markup(sentence(text))


def _markdown(text: str) -> Markup:
    from grader.stages.reports.prose import markdown

    return Markup(markdown(text))


def _as_typed(text: str) -> str:
    from grader.stages.reports.prose import as_typed

    return as_typed(text)


def environment(*folders: Path) -> Environment:
    """Finds templates in `folders`, and then the shared ones, such as `page.html`. Every value is escaped."""
    jinja = Environment(
        loader=FileSystemLoader([*folders, FOLDER]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {
        "as_typed": _as_typed,
        "counted": counted,
        "markdown": _markdown,
        "message": _message,
        "number": number,
        "preformatted": lambda *args: Markup(preformatted(*args)),
        "printable": printable,
        "segment": lambda text: quote(text, safe="", errors="replace"),
        "sentence": _sentence,
    }
    jinja.globals |= {"STATUSES": STATUSES, "LEAKS": LEAKS, "lanes": lanes}
    return jinja


PAGES = environment()
