"""What an assignment's checks are made from.

A check is `check(answer, expected, args)`. It returns True, or raises `Wrong` with the reason.
Released folders carry a copy of this package, so its imports are relative.
"""

from .coercion import as_array, as_dates, as_frame, as_mapping, as_parts
from .comparison import close, exactly
from .verdict import Wrong

__all__ = ["Wrong", "as_array", "as_dates", "as_frame", "as_mapping", "as_parts", "close", "exactly"]
