"""Forecasting a stock's decline tomorrow, with nothing from the test period reaching the model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

FEATURES = ["return_t", "return_5d_t", "volatility_5d_t", "volatility_20d_t"]
QDA_GRID = {"model__reg_param": [0, 0.1, 0.5]}
SVM_GRID: dict[str, list[Any]] = {"model__C": [0.1, 1, 10], "model__gamma": ["scale", 0.1, 1]}


def load_prices(path: str | Path, ticker: str, start: str, end: str) -> pd.DataFrame:
    rows = pd.read_hdf(path, "data", where=f"order_book_id == {ticker!r}", columns=["close"]).reset_index()
    return rows.loc[rows["date"].between(start, end), ["date", "close"]].sort_values("date", ignore_index=True)


def past_features(prices: pd.DataFrame) -> pd.DataFrame:
    """What is known at each day's close. The first rows are blank."""
    returns = prices["close"].pct_change(fill_method=None)
    return prices.assign(
        return_t=returns,
        return_5d_t=prices["close"].pct_change(5, fill_method=None),
        volatility_5d_t=returns.rolling(5).std(),
        volatility_20d_t=returns.rolling(20).std(),
    )


def make_features(prices: pd.DataFrame) -> pd.DataFrame:
    frame = past_features(prices)
    frame = frame.assign(future_return_t1=frame["return_t"].shift(-1), target_date_t1=frame["date"].shift(-1))
    # Drop first: an unknown return would otherwise count as "no decline".
    frame = frame.dropna().reset_index(drop=True)
    return frame.assign(down_t1=(frame["future_return_t1"] < 0).astype(int))


def split_chronologically(
    frame: pd.DataFrame, test_start: pd.Timestamp | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if test_start is None:
        test_start = frame["date"].iloc[int(0.8 * len(frame))]
    return frame[frame["target_date_t1"] < test_start], frame[frame["date"] >= test_start]


def standardised(model: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def down_probability(model: Any, train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    return model.fit(train[FEATURES], train["down_t1"]).predict_proba(test[FEATURES])[:, 1]


def compare_models(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    models = {"LDA": LinearDiscriminantAnalysis(), "QDA": QuadraticDiscriminantAnalysis(reg_param=0.1)}
    scores = {name: down_probability(standardised(model), train, test) for name, model in models.items()}
    return pd.DataFrame(scores, index=test.index)


def evaluate(y: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    return {
        "roc_auc": float(roc_auc_score(y, probability)),
        "balanced_accuracy": float(balanced_accuracy_score(y, probability >= 0.5)),
    }


def calibration_table(y: np.ndarray, probability: np.ndarray) -> pd.DataFrame:
    bins = pd.cut(probability, [0, 0.2, 0.4, 0.6, 0.8, 1], include_lowest=True)
    groups = pd.DataFrame({"y": y, "p": probability}).groupby(bins, observed=False)
    table = groups.agg(n=("y", "size"), mean_probability=("p", "mean"), observed_rate=("y", "mean"))
    return table.reset_index(drop=True)


def search(model: Any, grid: dict[str, Any], folds: Any, train: pd.DataFrame) -> GridSearchCV:
    return GridSearchCV(model, grid, cv=folds, scoring="roc_auc").fit(train[FEATURES], train["down_t1"])


def tuned_scores(qda: Any, svm: Any, train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    scores = {
        "qda": qda.predict_proba(test[FEATURES])[:, 1],
        "svm": svm.decision_function(test[FEATURES]),
        "prior": train["down_t1"].mean(),
    }
    chosen = {name.removeprefix("model__"): value for name, value in (qda.best_params_ | svm.best_params_).items()}
    return pd.DataFrame(scores, index=test.index), chosen


def tune_models(train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    folds = TimeSeriesSplit(5, gap=1)  # the gap purges each fold's last label
    qda = search(standardised(QuadraticDiscriminantAnalysis()), QDA_GRID, folds, train)
    svm = search(standardised(SVC()), SVM_GRID, folds, train)
    return tuned_scores(qda, svm, train, test)


def forecast(prices: pd.DataFrame, test_start: pd.Timestamp) -> pd.Series:
    train, test = split_chronologically(make_features(prices), test_start)
    model = standardised(QuadraticDiscriminantAnalysis(reg_param=0.1))
    return pd.Series(down_probability(model, train, test), index=test["date"])
