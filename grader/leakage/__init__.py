"""Finding data leakage by experiment. `docs/leakage.md` gives the method.

The four functions are ready-made experiments for assignments. Released folders carry a copy of this package, so
its imports are relative.
"""

from .forecasts import forecast_leaks
from .holdout import holdout_leaks
from .tables import feature_leaks, split_leaks

__all__ = ["feature_leaks", "forecast_leaks", "holdout_leaks", "split_leaks"]
