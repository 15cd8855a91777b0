"""How a check says no."""

from typing import Literal

Difference = Literal["type", "shape", "transposed", "nan", "sign", "scale", "offset", "values", "property"]

# All that a student learns of a hidden case: none of these sentences depends on its data.
WITHOUT_DATA: dict[str, str] = {
    "type": "The answer is not of the type asked for.",
    "shape": "The answer has the wrong shape.",
    "transposed": "The answer is transposed.",
    "nan": "The answer has NaN or infinity in the wrong places.",
    "sign": "The answer has the opposite sign.",
    "scale": "The answer is off by a constant factor.",
    "offset": "The answer is off by a constant amount.",
    "values": "The values differ from the expected ones.",
    "property": "The answer lacks a property that the question asks for.",
}


class Wrong(Exception):
    """The answer is not right.

    `reason` is shown only for cases that are not hidden, so it may quote numbers. `tag` names a broken
    rule, for questions with many right answers: two answers that break the same rule make the same mistake.
    """

    def __init__(self, reason: str, difference: Difference = "property", tag: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.difference = difference
        self.tag = tag
