"""Finds data leakage by experiment: a program runs again on changed data, and something moves that must not.

The folders follow the method. `watching` and `adapters` record what goes into each fit, and `intervening` changes the
data and runs the program again. `series_rules` and `table_rules` have one rule for each kind of leak, and share
`common_rules`. `evidence` draws a leak and finds its line. `loading` runs a whole notebook for an audit, and
`experiments` holds the functions that assignments call. Start at `table_rules/investigation.py` for an
ordinary table, or at `series_rules/investigation.py` for a time series.
"""

from .experiments.dated_tables import feature_leaks, split_leaks
from .experiments.forecasts import forecast_leaks
from .experiments.holdout import holdout_leaks
from .experiments.tables import prediction_leaks, table_leaks
from .kinds import Undecided
from .watching import recorder

__all__ = [
    "Undecided",
    "feature_leaks",
    "forecast_leaks",
    "holdout_leaks",
    "prediction_leaks",
    "recorder",
    "split_leaks",
    "table_leaks",
]
