"""Finding the answers that a person marks.

An answer's place runs from its question's prompt to the starter's next heading. The marker gets all that the student
put there, whole: prose, comments, code and pictures. An answer counts as blank only when that is certain.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..results import Cell
from .examiner import Answer

PLACEHOLDER = "*Replace this sentence with your answer.*"
MAX_ANSWER_CHARACTERS = 200_000  # about a hundred pages, not counting pictures

_MARKER = re.compile(r"\*\*Answer \((.+?)\):\*\*")
_PROMPT_HEADING = re.compile(r"### \d+\. (.*) \([\d.]+ points?\)")
_PROSE_IN_CODE = re.compile(
    r"""^(?P<comments>(?:\#[^\n]*\n*)+)
      | ^r?(?P<quotes>"{3}|'{3})(?P<string>.*?)(?P=quotes)
      | ^(?P<raw>[*_]*Answer\ \(.*)""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_PLOTS = re.compile(r"\b(?:plt|sns|px)\.|\.(?:plot|scatter|hist|imshow)\b")
# A prompt may have been reworded since the release. Only one that is this much longer may also hold an answer.
_WORDS_OF_REWORDING = 10
_WORDS_OF_A_TITLE = 6  # a longer heading may be a sentence that was typed like a comment
_SHOWINGS_OF_A_PICTURE = 3  # in one cell; each is a copy, so a link repeated without end could fill the memory
_ELSEWHERE = "Nothing is written in the answer's place, so the marker gets the notebook's other prose and plots."


@dataclass(frozen=True)
class _Passage:
    """A cell, or a piece of one, that is all prose or all code."""

    cell: int
    text: str
    is_code: bool = False


@dataclass
class _Starter:
    """What the starter holds, and so what is not the student's own."""

    opening: str
    ids: list[str] = field(default_factory=list)
    prose: dict[str, str] = field(default_factory=dict)  # by `_title`
    asks: dict[str, str] = field(default_factory=dict)  # the id of the question, by its prompt's `_title`
    code: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "_Starter":
        title = _title(cells[0].source)
        starter = cls(opening=title)
        for cell in cells:
            if cell.kind == "code":
                starter.code.add(cell.source.strip())
                if not _MARKER.match(title):  # else a person marks the function itself
                    starter.functions |= _defined(cell.source)
            elif marker := _MARKER.match(cell.source):
                starter.ids.append(marker[1])
                starter.asks[title] = marker[1]
                title = marker[0]
            else:
                title = _title(cell.source)
                starter.prose[title] = cell.source.strip().partition("\n")[2].strip()
        return starter

    def accounts_for(self, code: str) -> bool:
        """Whether code is the starter's own, or the answer to one of its functions."""
        return code in self.code or bool(_defined(code) & self.functions or re.fullmatch(r"check\(.*\)", code))


def find_answers(starter: Sequence[Cell], cells: Sequence[Cell]) -> dict[str, Answer]:
    """The answer to each question that has an `**Answer (id):**` line in the starter."""
    given = _Starter.of(starter)
    if not given.ids:
        return {}
    places, loose = _sort_passages(given, cells)
    prose = [passage for passage in loose if _is_prose(passage)]
    prose_and_plots = [passage for passage in loose if _is_prose(passage) or _is_plot(passage)]
    answers = {}
    for id in given.ids:
        own = places.get(id, [])
        elsewhere = prose if id in places else prose_and_plots
        if any(passage.text for passage in own):
            answers[id] = _answer(own, cells)
        elif elsewhere:  # only a person can tell whether it answers the question
            answers[id] = _answer([*own, *elsewhere], cells, _ELSEWHERE)
        else:
            answers[id] = Answer([passage.cell for passage in own[:1]], blank=True)
    return answers


def with_pictures(cell: Cell, text: str | None = None) -> str:
    """A cell's Markdown, or a part of it, with each link to one of its pictures replaced by the picture itself."""
    text = cell.source if text is None else text
    for link, picture in cell.pictures.items():
        shown = rf"""(\]\( *|(?i:src) *= *["']?){re.escape(link)}(?=[ )"'>])"""
        text = re.sub(shown, rf"\g<1>{picture}", text, count=_SHOWINGS_OF_A_PICTURE)
    return text


def _sort_passages(given: _Starter, cells: Sequence[Cell]) -> tuple[dict[str, list[_Passage]], list[_Passage]]:
    """The student's own passages in each answer's place, and those that are in none."""
    markers = _markers(given.ids, cells)
    places: dict[str, list[_Passage]] = {}
    loose: list[_Passage] = []
    current = loose
    for passage in _passages(given, cells, markers):
        text = passage.text
        if passage.is_code:
            if not given.accounts_for(text):
                current.append(passage)
            continue
        if marker := markers.match(text):
            group = marker.lastindex or 1  # `markers` has one group for each question, counted from 1
            current = places.setdefault(given.ids[group - 1], [])
            text = text[marker.end() :]
        elif (title := _title(text)) in given.prose:
            current = places.setdefault(given.asks[title], []) if title in given.asks else loose
            text = "" if title == given.opening else _added_to(given.prose[title], text, current is not loose)
        elif _is_retired_prompt(passage, cells):
            current, text = loose, ""
        text = text.replace(PLACEHOLDER, "").replace(PLACEHOLDER.strip("*"), "").strip()
        if marker or (text and not _MARKER.fullmatch(text)):
            current.append(_Passage(passage.cell, text))
    return places, loose


def _markers(ids: list[str], cells: Sequence[Cell]) -> re.Pattern[str]:
    """One group for each question. Where its marker was retyped, any likeness of the marker will do."""
    patterns = []
    for id in ids:
        exact = f"**Answer ({id}):**"
        likeness = rf"[*_]*Answer \({re.escape(id)}\)[*_]*:?[*_]*"
        patterns.append(re.escape(exact) if any(exact in cell.source for cell in cells) else likeness)
    return re.compile("|".join(f"({pattern})" for pattern in patterns))


def _passages(given: _Starter, cells: Sequence[Cell], markers: re.Pattern[str]) -> Iterator[_Passage]:
    """The cells, cut before each marker and each of the starter's headings, as cells may have been merged."""
    for number, cell in enumerate(cells, 1):
        if cell.kind != "code":
            runs = [(cell.source, False)]
        elif markers.search(cell.source) or _PROMPT_HEADING.search(cell.source):
            runs = list(_prose_and_code(cell.source))
        else:
            runs = [(cell.source, True)]
        for text, is_code in runs:
            cuts = {0, len(text)}
            if not is_code:
                cuts |= {marker.start() for marker in markers.finditer(text)}
                cuts |= {line.start() for line in re.finditer("^#.*", text, re.M) if _title(line[0]) in given.prose}
            for start, end in itertools.pairwise(sorted(cuts)):
                if piece := text[start:end].strip():
                    yield _Passage(number, piece, is_code)


def _prose_and_code(source: str) -> Iterator[tuple[str, bool]]:
    """Each run of a code cell's text, and whether it is code.

    A script, or a Markdown cell that was turned into code, has its prose in comments, in strings, or bare.
    """
    position = 0
    for prose in _PROSE_IN_CODE.finditer(source):
        yield source[position : prose.start()], True
        if prose["comments"]:
            yield re.sub("^# ?", "", prose["comments"], flags=re.M), False
        else:
            yield prose["string"] or prose["raw"] or "", False
        position = prose.end()
    yield source[position:], True


def _title(text: str) -> str:
    """The first line, less a question's number and points, which change when the course does."""
    line = text.strip().partition("\n")[0].strip()
    return heading[1] if (heading := _PROMPT_HEADING.fullmatch(line)) else line


def _defined(code: str) -> set[str]:
    return set(re.findall(r"^(?:def|class) +(\w+)", code, re.MULTILINE))


def _added_to(given: str, text: str, is_own_prompt: bool) -> str:
    """What a student typed into one of the starter's Markdown cells."""
    body = text.partition("\n")[2].strip()
    if body.startswith(given):
        return body.removeprefix(given)
    words = iter(body.split())
    only_added = all(word in words for word in given.split())  # `in` uses up the iterator, so the order counts too
    growth = len(body.split()) - len(given.split())
    return body if (only_added and growth) or (is_own_prompt and growth > _WORDS_OF_REWORDING) else ""


def _is_retired_prompt(passage: _Passage, cells: Sequence[Cell]) -> bool:
    """Whether this is the prompt of a question that has since been deleted from the course."""
    next_source = cells[passage.cell].source if passage.cell < len(cells) else ""
    then_checked = any(cell.source.startswith('check("') for cell in cells[passage.cell : passage.cell + 2])
    has_answer_cell = _MARKER.match(next_source) or _defined(next_source) or then_checked
    return bool(_PROMPT_HEADING.match(passage.text) and has_answer_cell)


def _is_prose(passage: _Passage) -> bool:
    lines = [line.strip() for line in passage.text.splitlines() if line.strip()]
    is_sentence = any(len(line.split()) > _WORDS_OF_A_TITLE for line in lines)
    if all(line.startswith("#") for line in lines):
        return is_sentence
    return not passage.is_code


def _is_plot(passage: _Passage) -> bool:
    return passage.is_code and bool(_PLOTS.search(passage.text))


def _answer(passages: list[_Passage], cells: Sequence[Cell], note: str = "") -> Answer:
    """The passages as one piece of Markdown for the marker."""
    texts, room = [], MAX_ANSWER_CHARACTERS
    for passage in passages:
        text = passage.text[: max(room, 0)]
        room -= len(passage.text)
        if text and passage.is_code:
            longest_run = max(map(len, re.findall("`+", text)), default=0)
            fence = "`" * max(3, longest_run + 1)  # which nothing in the code can close
            texts.append(f"{fence}python\n{text}\n{fence}")
        elif text:
            texts.append(with_pictures(cells[passage.cell - 1], text))
    if room < 0:
        texts.append(f"*[The answer goes on past {MAX_ANSWER_CHARACTERS:,} characters. The rest is in the notebook.]*")
    with_outputs = [passage.cell for passage in passages if passage.is_code]
    return Answer(list(dict.fromkeys([passages[0].cell, *with_outputs])), "\n\n".join(texts), note=note)
