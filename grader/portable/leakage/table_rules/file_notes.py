"""What is wrong in the data itself. That is no fault of the notebook, and no experiment can show it."""

from collections.abc import Iterator

import numpy as np

from .held_out import HeldOut
from .target_in_features import is_sum_of_features

_MANY_TWINS = 0.1  # of the test rows. Fewer would move its score by little


def notes_on_the_file(held_out: HeldOut, has_findings: bool) -> Iterator[str]:
    """Sentences for the report. A finding may already explain why the features give the target."""
    test, rows = held_out.models[0].test, list(map(bytes, held_out.table.values))
    others = {rows[at] for at in np.setdiff1d(np.arange(len(rows)), test)}
    if (share := float(np.mean([rows[at] in others for at in test]))) > _MANY_TWINS:
        yield (
            f"{share:.0%} of the test rows have an exact twin among the other rows of `{held_out.table.source}`. "
            "If those are duplicates, drop them before the split."
        )
    if not has_findings and any(map(is_sum_of_features, held_out.models)):
        yield (
            "In the data itself, the target is exactly a weighted sum of the features. Check that they would all "
            "be known before it is."
        )
