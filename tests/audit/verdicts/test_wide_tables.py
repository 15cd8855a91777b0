"""Model-written notebooks whose models get more columns than are recorded, or rows that only a pipeline makes."""

import numpy as np
import pandas as pd
import pytest

from tests.support import needs, outcome

LOAD = """\
import numpy as np, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
df = pd.read_csv("homes.csv")
y = df.pop("sold")
def report(X, y):
    A, B, a, b = train_test_split(X, y)
    print(LogisticRegression().fit(A, a).score(B, b))
"""
STATISTIC = ["full-sample-statistic"]


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, count = np.random.default_rng(0), 900
    words = [f"word{number}" for number in range(150)]
    homes = {
        "area": rng.normal(120, 30, count).round(1),
        "age": np.where(rng.random(count) < 0.1, np.nan, rng.integers(1, 90, count)),
        "built": rng.integers(1900, 2015, count),
        "district": rng.integers(100, 180, count),
        "fee": rng.gamma(4, 50, count).round(2),
        "kind": rng.choice(["flat", "house", "farm"], count),
        "advert": [" ".join(rng.choice(words, 4)) for _ in range(count)],
        "sold": (rng.random(count) < 0.3).astype(int),
    }
    files = {"homes.csv": pd.DataFrame(homes).to_csv(index=False).encode()}
    return lambda *cells: outcome(audit_cells(LOAD, *cells, files=files))


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("df[['area', 'district']].assign(decade=df.built // 10 * 10), columns=['decade', 'district']", "clean"),
        ("df[['area', 'district', 'fee', 'kind']], columns=['district', 'fee', 'kind']", "clean"),
        ("df[['area', 'district', 'fee', 'kind']][:500], columns=['district', 'fee', 'kind']", "clean"),
        ("df[['district']].assign(area=df.area - df.area.mean()), columns=['district']", STATISTIC),
    ],
)
def test_numbers_may_get_a_column_each_in_a_wide_array(audit, features, expected):
    assert audit(f"X = pd.get_dummies({features}).to_numpy(float)", "report(X, y[: len(X)])") == expected


@pytest.mark.parametrize(
    ("features", "sampler", "expected"),
    [
        ("df[['built', 'district']]", "RandomUnderSampler", "clean"),
        ("df[['built', 'district']]", "RandomOverSampler", ["rows-in-both"]),
        ("OneHotEncoder().fit_transform(df[['built', 'district']])", "SMOTE", ["rows-in-both"]),
    ],
)
def test_a_sampler_leaks_only_by_the_rows_that_it_makes(audit, features, sampler, expected):
    needs("imblearn")
    samplers = "from imblearn.over_sampling import *\nfrom imblearn.under_sampling import *"
    assert audit(samplers, f"report(*{sampler}().fit_resample({features}, y))") == expected


@pytest.mark.parametrize(
    "steps",
    ["SimpleImputer(), StandardScaler()", "make_column_transformer((SimpleImputer(), ['age', 'area']))"],
)
@pytest.mark.parametrize(("fill", "expected"), [("np.nan", "clean"), ("df.age.mean()", STATISTIC)])
def test_a_search_over_a_pipeline_does_not_hide_what_came_before_it(audit, steps, fill, expected):
    search = f"GridSearchCV(make_pipeline({steps}, LogisticRegression()), {{'logisticregression__C': [0.1, 1]}})"
    assert audit(f"X = df[['age', 'area']].fillna({fill})", f"print({search}.fit(X, y).best_score_)") == expected


@pytest.mark.parametrize(("rows", "expected"), [("A", "clean"), ("df.advert", STATISTIC)])
def test_short_texts_are_followed_into_a_vectorizer(audit, rows, expected):
    split = f"A, B, a, b = train_test_split(df.advert, y)\nwords = TfidfVectorizer().fit({rows})"
    assert (
        audit(split, "print(LogisticRegression().fit(words.transform(A), a).score(words.transform(B), b))") == expected
    )
