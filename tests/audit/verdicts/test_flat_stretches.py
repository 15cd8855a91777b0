"""Model-written notebooks whose labels often stay as they are under any change, as a dry day's rain does."""

import numpy as np
import pandas as pd
import pytest

NOTEBOOK = """\
import pandas as pd
from sklearn.linear_model import Ridge
df = pd.read_csv("weather.csv", parse_dates=["date"]).set_index("date")
X, y = df.shift(1), {label}
{leak}
X, y = X[5:]{arrays}, y[5:]{arrays}
{split}
"""
SPLIT = "print(Ridge().fit(X[:300], y[:300]).score(X[300:], y[300:]))"
LABELS = ["df.rain", "(df.rain > 2).astype(int)"]


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, days = np.random.default_rng(0), np.arange(400)
    is_wet = (rng.random(400) < 0.6) & ((days < 340) | (days > 365))  # a drought lies in the middle of the test
    table = pd.DataFrame({"date": pd.date_range("2020", periods=400), "rain": is_wet * rng.gamma(2, 3, 400).round(1)})
    table["level"] = 20 * np.exp(days / 200 + rng.normal(0, 0.02, 400))
    table["sales"] = np.where(abs(days - 352) < 6, 0, rng.gamma(9, 5, 400))  # too few zeros to be swapped

    def run(label, leak="", arrays="", split=SPLIT):
        source = NOTEBOOK.format(label=label, leak=leak, arrays=arrays, split=split)
        found = audit_cells(source, files={"weather.csv": table.to_csv(index=False).encode()})
        return " ".join(leak.message for leak in found.findings) or found.verdict

    return run


@pytest.mark.parametrize("label", [*LABELS, "(df.level > 40).astype(int)", "df.sales"])
def test_labels_that_cannot_move_do_not_make_their_features_look_ahead(audit, label):
    assert audit(label) == "clean"


@pytest.mark.parametrize("label", LABELS)
def test_a_feature_that_holds_such_a_label_is_named(audit, label):
    assert "changed the feature `recent`" in audit(label, leak="X['recent'] = df.rain.rolling(3).mean()")


def test_rows_are_not_dated_by_the_file_that_their_features_were_shifted_from(audit):
    assert audit("df.level - 20", arrays=".values") == "clean"


def test_a_level_that_is_far_from_its_threshold_does_not_hide_a_later_value(audit):
    assert "the feature `soon`" in audit("(df.level > 40).astype(int)", leak="X['soon'] = df.level.shift(-4).ffill()")


@pytest.mark.parametrize("label", [*LABELS, "(df.rain > 0).astype(int)"])
@pytest.mark.parametrize(("end", "expected"), [(349, "clean"), (350, "changed 1 training label")])
def test_a_missing_purge_is_found_on_a_dry_day(audit, label, end, expected):
    split = f"X, y = df[:-1], ({label}).shift(-1)[:-1]\nRidge().fit(X[:{end}], y[:{end}]).score(X[350:], y[350:])"
    assert expected in audit(label, split=split)
