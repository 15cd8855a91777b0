"""Ranking pairs of students by the rare things that they share."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from grader.commands.similarity.fragments import code_fragments, prose_fragments

# What more than a quarter of the class wrote is the natural way to write it. In a small class, three may still copy.
_COMMON_SHARE, _NEVER_COMMON = 0.25, 3
# A wrong answer is rare if at most this share of the class gave it.
_RARE_SHARE = 0.02
# Everyone is taken to have this many more pieces of their own, so that a share of very little counts for little.
_PADDING_PIECES = 12
# How far prose that is wholly the same, and one rare wrong answer, each take the score towards 1.
_WEIGHT_OF_PROSE, _WEIGHT_OF_WRONG_ANSWER = 0.8, 0.12
_WRONG_ANSWERS_COUNTED = 2  # one slip, such as a forgotten import, can make many answers wrong in the same way
_LOWEST_SCORE = 0.2  # below this, a pair is never listed
_CLEAR_COPY = 0.7  # a score that is listed even where the copies of a small class set what is usual
_FEWEST_FOR_A_NORM = 10  # students; among fewer, the copies themselves would set what is usual

Piece = TypeVar("Piece", bound=Hashable)


@dataclass
class Writing:
    """What one student wrote."""

    student: str
    code: dict[int, str]  # by the cell's number
    prose: dict[str, str] = field(default_factory=dict)  # by the question's id
    wrong_answers: dict[str, str] = field(default_factory=dict)  # how each wrong answer behaves, by the question's id


@dataclass
class Pair:
    """Two students, and the evidence. `score`, `code` and `prose` run from 0 to 1."""

    students: tuple[str, str]
    score: float
    code: float  # the share of the uncommon code of the one who wrote less that the other has too
    prose: float
    wrong_answers: list[str]  # the questions to which both gave the same rare wrong answer


class Comparison:
    """One class's submissions, set against each other. The starter's code and prose count for nothing."""

    def __init__(self, writings: Sequence[Writing], starter_code: Iterable[str] = (), starter_prose: str = "") -> None:
        self.writings = {writing.student: writing for writing in writings}
        most = max(_NEVER_COMMON, _COMMON_SHARE * len(writings))
        given_code = _pieces_of_code(starter_code)
        self._code = _Sharing([_pieces_of_code(own.code.values()) - given_code for own in writings], most)
        given_prose = prose_fragments(starter_prose)
        self._prose = _Sharing([_pieces_of_prose(own.prose.values()) - given_prose for own in writings], most)
        rare = max(2, _RARE_SHARE * len(writings))
        self._wrong = _Sharing([set(own.wrong_answers.items()) for own in writings], rare)
        self._rows = {student: row for row, student in enumerate(self.writings)}

    def pairs(self) -> list[Pair]:
        """The pairs that stand out from the class, the most alike first."""
        code, prose = self._code.shares(), self._prose.shares()
        wrong_answers = np.minimum(self._wrong.counts(), _WRONG_ANSWERS_COUNTED)
        scores = 1 - (1 - code) * (1 - _WEIGHT_OF_PROSE * prose) * (1 - _WEIGHT_OF_WRONG_ANSWER) ** wrong_answers
        students, pairs = list(self.writings), []
        for row, other in np.argwhere(np.triu(scores, 1) >= _lowest_listed(scores)):
            score, of_code, of_prose = (round(float(table[row, other]), 3) for table in (scores, code, prose))
            wrong = sorted(question for question, _ in self._wrong.between(row, other))
            pairs.append(Pair((students[row], students[other]), score, of_code, of_prose, wrong))
        return sorted(pairs, key=lambda pair: (-pair.score, pair.students))

    def shared_lines(self, student: str, other: str) -> dict[int, set[int]]:
        """The lines of each of a student's cells whose uncommon code the other student has too."""
        shared = self._code.between(self._rows[student], self._rows[other])
        lines_by_cell = {}
        for number, source in self.writings[student].code.items():
            lines_of = code_fragments(source)
            if lines := {line for piece in shared & lines_of.keys() for line in lines_of[piece]}:
                lines_by_cell[number] = lines
        return lines_by_cell

    def shared_prose(self, student: str, other: str) -> list[str]:
        """The questions whose written answer has words in common with the other student's."""
        shared = self._prose.between(self._rows[student], self._rows[other])
        return [id for id, text in self.writings[student].prose.items() if shared & prose_fragments(text)]


def _pieces_of_code(sources: Iterable[str]) -> set[int]:
    return {piece for source in sources for piece in code_fragments(source)}


def _pieces_of_prose(texts: Iterable[str]) -> set[int]:
    return {piece for text in texts for piece in prose_fragments(text)}


def _lowest_listed(scores: np.ndarray) -> float:
    """Some assignments leave so little choice that everyone is alike. A pair must then stand well out from the rest."""
    if len(scores) < _FEWEST_FOR_A_NORM:
        return _LOWEST_SCORE
    usual, high = np.percentile(scores[np.triu_indices_from(scores, 1)], [50, 90])
    unusual = usual + 3 * (high - usual)  # about four standard deviations, if scores were normal
    return float(np.clip(unusual, _LOWEST_SCORE, _CLEAR_COPY))


class _Sharing(Generic[Piece]):
    """Who has which pieces, leaving out those that more than `most` students have."""

    def __init__(self, pieces_of_each: Sequence[Collection[Piece]], most: float) -> None:
        owners = Counter(piece for pieces in pieces_of_each for piece in pieces)
        uncommon = [piece for piece, count in owners.items() if count <= most]
        columns = {piece: column for column, piece in enumerate(uncommon)}
        self._pieces = [{piece for piece in pieces if piece in columns} for pieces in pieces_of_each]
        # `_has` has a row for each student and a column for each piece, with a 1 where the student has the piece.
        starts = np.cumsum([0, *map(len, self._pieces)])
        held = np.array([columns[piece] for pieces in self._pieces for piece in pieces], dtype=int)
        self._has = sparse.csr_array((np.ones(len(held)), held, starts), shape=(len(self._pieces), len(columns)))
        # A piece that nobody else has weighs 1, and less the more of the class have it.
        size = max(len(self._pieces), 2)
        self._weights = np.array([math.log(size / max(owners[piece] - 1, 1), size) for piece in columns])

    def between(self, row: int, other: int) -> set[Piece]:
        return self._pieces[row] & self._pieces[other]

    def counts(self) -> np.ndarray:
        """How many pieces each pair shares."""
        return (self._has @ self._has.T).toarray()

    def shares(self) -> np.ndarray:
        """The weight that each pair shares, over the weight of whichever of them has less."""
        shared = (self._has.multiply(self._weights) @ self._has.T).toarray()
        totals = shared.diagonal()
        return shared / (np.minimum.outer(totals, totals) + _PADDING_PIECES)
