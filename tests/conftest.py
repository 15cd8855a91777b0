import os
from pathlib import Path

import pytest

# Set on import, so that subprocesses inherit them and no test reads or writes the user's own secret.
os.environ["GRADER_SECRET"] = "a secret for tests"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def real_prices():
    path = SHARED / "prices" / "stock_price_pre_adjusted.h5"
    if not path.is_file():
        pytest.skip("the real price file carries no licence, so it is not in the repository")
    return path
