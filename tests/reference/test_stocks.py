"""The first lecture's figures, on the real prices."""

import pandas as pd
import pytest

from reference import stocks


def split(path, ticker, test_start):
    frame = stocks.make_features(stocks.load_prices(path, ticker, "2018-01-01", "2024-12-31"))
    return stocks.split_chronologically(frame, test_start)


def assert_scores(test, probability, auc, accuracy):
    scores = stocks.evaluate(test["down_t1"].to_numpy(), probability.to_numpy())
    assert scores["roc_auc"] == pytest.approx(auc, abs=5e-4)
    assert round(scores["balanced_accuracy"], 6) == accuracy


def counts(test, probability):
    return list(stocks.calibration_table(test["down_t1"].to_numpy(), probability.to_numpy())["n"])


def test_fuyao(real_prices):
    train, test = split(real_prices, "600660.XSHG", None)
    both = stocks.compare_models(train, test)
    assert (len(train), len(test)) == (1341, 336)
    assert_scores(test, both["LDA"], 0.539681, 0.513192)
    assert_scores(test, both["QDA"], 0.458896, 0.495022)
    assert counts(test, both["QDA"]) == [0, 5, 331, 0, 0]


def test_hengrui(real_prices):
    train, test = split(real_prices, "600276.XSHG", pd.Timestamp("2023-01-01"))
    scores, chosen = stocks.tune_models(train, test)
    assert (len(train), len(test), chosen) == (1194, 483, {"reg_param": 0.5, "C": 1, "gamma": 0.1})
    assert_scores(test, scores["qda"], 0.508321, 0.503456)
    assert round(stocks.evaluate(test["down_t1"], scores["svm"])["roc_auc"], 6) == 0.498711
    assert round(scores["prior"].iloc[0], 5) == 0.48995
    assert counts(test, scores["qda"]) == [0, 9, 470, 4, 0]
