"""What the person who audits can set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """`data_name` is a file that the notebook must read. Columns need names only where they are not found without."""

    timeout: float = 120.0
    data_name: str | None = None
    date_column: str | None = None
    close_column: str | None = None
    ticker_column: str | None = None
    fallback_packages: Sequence[Path] = ()  # folders of other versions, for the notebooks that need them
