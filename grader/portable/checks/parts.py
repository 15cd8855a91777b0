"""Judging an answer one part at a time."""

import contextlib
from collections.abc import Iterator

from .verdict import Wrong

MAX_REASONS = 3  # a student reads no further


class Parts:
    """Lets a check go on after a wrong part, so that the right parts can earn marks.

        def same_line(answer, expected, args):
            w, b = as_parts(answer, "w", "b")
            parts = Parts()
            with parts.judging("w", weight=2):
                close(w, expected[0], name="w")
            with parts.judging("b"):
                close(b, expected[1], name="b")
            return parts.verdict()

    The right parts earn their share of the weights only where the assignment has `credit_by_parts`.
    """

    def __init__(self) -> None:
        self._weights: dict[str, float] = {}
        self._wrong: list[tuple[str, Wrong]] = []

    @contextlib.contextmanager
    def judging(self, name: str, weight: float = 1.0) -> Iterator[None]:
        """A `Wrong` raised in the block counts against this part. Several blocks may judge the same part."""
        self._weights[name] = weight
        try:
            yield
        except Wrong as wrong:
            self._wrong.append((name, wrong))

    def verdict(self) -> bool:
        """True if every part is right. Otherwise it raises one `Wrong`, which gives the largest difference first."""
        if not self._wrong:
            return True
        differences = sorted((wrong for _, wrong in self._wrong), key=lambda wrong: -wrong.size)
        largest = differences[0]
        reasons = list(dict.fromkeys(wrong.reason for wrong in differences))
        # A tag names the answer's one mistake, so it is not true of an answer with several.
        tag = largest.tag if len(reasons) == 1 else ""
        whole = Wrong(" ".join(reasons[:MAX_REASONS]), largest.difference, tag, largest.size)
        failed, total = {name for name, _ in self._wrong}, sum(self._weights.values())
        whole.right_parts = {name: weight / total for name, weight in self._weights.items() if name not in failed}
        whole.right_share = sum(wrong.right_share - 1 for wrong in differences) / len(self._weights) + 1
        raise whole
