import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

from grader.checks import Wrong
from grader.leakage import Undecided, prediction_leaks, table_leaks
from grader.portable.cell_running.local_caller import LocalCaller

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["a", "b", "price"])
FEATURES = {
    "honest": (lambda rows, train, both: (rows / train.std())[["a", "b"]], []),
    "statistic": (lambda rows, train, both: (rows / both.std())[["a", "b"]], ["full-sample-statistic"]),
    "target": (lambda rows, train, both: rows, ["target-in-features"]),
}


def running(function):
    caller = LocalCaller({"answer": function})
    return lambda *args, watch=None: caller.experiment("answer", args, watch)


@pytest.mark.parametrize("name", FEATURES)
def test_both_experiments_name_the_same_leaks(name):
    features, kinds = FEATURES[name]

    def predict(train, test):
        both = pd.concat([train, test])
        return Ridge().fit(features(train, train, both), train["price"]).predict(features(test, train, both))

    def project(table):
        train, test = train_test_split(table)
        X, unseen = (features(rows, train, table).assign(a=rows["a"], c=rows["b"]) for rows in (train, test))
        return Ridge().fit(X, train["price"]).score(unseen, test["price"])

    assert [leak.kind for leak in prediction_leaks(running(predict), TABLE[:150], TABLE[150:], target="price")] == kinds
    assert [leak.kind for leak in table_leaks(running(project), TABLE)] == kinds


def test_a_function_that_shows_no_model_is_held_and_not_cleared():
    with pytest.raises(Undecided, match="no model"):
        table_leaks(running(len), TABLE)


def test_a_function_that_fails_after_an_honest_fit_is_wrong_and_not_cleared():
    def project(table):
        train, test = train_test_split(table)
        Ridge().fit(train[["a", "b"]], train["price"]).score(test[["a", "b"]], test["price"])
        return table["no such column"]

    with pytest.raises(Wrong, match="KeyError"):
        table_leaks(running(project), TABLE)
