"""Records what goes into scikit-learn's fits, predictions and metrics, in the student's process."""

from collections.abc import Mapping
from typing import Any


def install() -> None:
    """Wrap scikit-learn, once, before any notebook imports from it. Nothing is recorded until `start`."""


def start(options: Any) -> None:
    """Begin recording."""


def stop(namespace: Mapping[str, Any]) -> Any:
    """End recording, and return the records as plain data."""
