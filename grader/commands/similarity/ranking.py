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
        given = {piece for source in starter_code for piece in code_fragments(source)}
        code = [{piece for source in own.code.values() for piece in code_fragments(source)} for own in writings]
        self._code = _Sharing([pieces - given for pieces in code], most)
        prose = [set().union(*map(prose_fragments, own.prose.values())) for own in writings]
        given = prose_fragments(starter_prose)
        self._prose = _Sharing([pieces - given for pieces in prose], most)
        rare = max(2, _RARE_SHARE * len(writings))
        self._wrong = _Sharing([set(own.wrong_answers.items()) for own in writings], rare)
        self._rows = {student: row for row, student in enumerate(self.writings)}

    def pairs(self) -> list[Pair]:
        """Those that stand out from the class, the most alike first."""
        code, prose = self._code.shares(), self._prose.shares()
        wrong_answers = np.minimum(self._wrong.counts(), _WRONG_ANSWERS_COUNTED)
        scores = 1 - (1 - code) * (1 - _WEIGHT_OF_PROSE * prose) * (1 - _WEIGHT_OF_WRONG_ANSWER) ** wrong_answers
        students, pairs = list(self.writings), []
        for at in zip(*np.nonzero(np.triu(scores, 1) >= _lowest_listed(scores)), strict=True):
            score, of_code, of_prose = (round(float(table[at]), 3) for table in (scores, code, prose))
            wrong = sorted(question for question, _ in self._wrong.between(*at))
            pairs.append(Pair((students[at[0]], students[at[1]]), score, of_code, of_prose, wrong))
        return sorted(pairs, key=lambda pair: (-pair.score, pair.students))

    def shared_lines(self, student: str, other: str) -> dict[int, set[int]]:
        """The lines of each of a student's cells whose uncommon code the other student has too."""
        shared = self._code.between(self._rows[student], self._rows[other])
        cells = {number: code_fragments(source) for number, source in self.writings[student].code.items()}
        lines = {n: {line for piece in shared & own.keys() for line in own[piece]} for n, own in cells.items()}
        return {number: found for number, found in lines.items() if found}

    def shared_prose(self, student: str, other: str) -> list[str]:
        """The questions whose written answer has words in common with the other student's."""
        shared = self._prose.between(self._rows[student], self._rows[other])
        return [id for id, text in self.writings[student].prose.items() if shared & prose_fragments(text)]


def _lowest_listed(scores: np.ndarray) -> float:
    """Some assignments leave so little choice that everyone is alike. A pair must then stand well out from the rest."""
    if len(scores) < _FEWEST_FOR_A_NORM:
        return _LOWEST_SCORE
    usual, high = np.percentile(scores[np.triu_indices_from(scores, 1)], [50, 90])
    return max(_LOWEST_SCORE, usual + 3 * (high - usual))  # about four standard deviations, if scores were normal


class _Sharing(Generic[Piece]):
    """Who has which pieces, leaving out those that more than `most` students have."""

    def __init__(self, pieces_of_each: Sequence[Collection[Piece]], most: float) -> None:
        owners = Counter(piece for pieces in pieces_of_each for piece in pieces)
        columns = {piece: column for column, piece in enumerate(piece for piece in owners if owners[piece] <= most)}
        self._pieces = [{piece for piece in pieces if piece in columns} for pieces in pieces_of_each]
        starts = np.cumsum([0, *map(len, self._pieces)])
        held = np.array([columns[piece] for pieces in self._pieces for piece in pieces], dtype=int)
        self._has = sparse.csr_array((np.ones(len(held)), held, starts), shape=(len(self._pieces), len(columns)))
        # A piece that nobody else has weighs 1, and less the more of the class have it.
        size = max(len(self._pieces), 2)
        self._weights = np.array([math.log(size / max(owners[piece] - 1, 1), size) for piece in columns])

    def between(self, row: int, other: int) -> set[Piece]:
        return self._pieces[row] & self._pieces[other]

    def counts(self) -> np.ndarray:
        return (self._has @ self._has.T).toarray()

    def shares(self) -> np.ndarray:
        """The weight that each pair shares, over the weight of whichever of them has less."""
        shared = (self._has.multiply(self._weights) @ self._has.T).toarray()
        totals = shared.diagonal()
        return shared / (np.minimum.outer(totals, totals) + _PADDING_PIECES)
