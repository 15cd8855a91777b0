"""Counts in the grader's messages."""


def counted(count: float, noun: str) -> str:
    """A count with its noun, such as `1 student`, `2.5 points` or `1,200 rows`."""
    number = f"{count:,g}" if count % 1 else f"{count:,.0f}"
    return f"{number} {noun}{'' if count == 1 else 's'}"
