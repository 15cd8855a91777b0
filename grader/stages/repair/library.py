"""What the search knows of Python's data libraries: the names and options that are taken for one another."""

import functools
from collections.abc import Iterator

from grader.stages.repair import costs

# The names in each group are often taken for one another.
FUNCTION_GROUPS = (
    "mean sum, std var, min max, argmin argmax, max argmax, idxmin idxmax, maximum minimum, max maximum, min minimum,"
    "sort argsort, any all, floor int round ceil, tan tanh, zeros ones, zeros_like ones_like, multiply dot outer,"
    "multiply matmul, expm exp, matrix_power power, cov corrcoef, eig eigh, triu tril, vstack hstack, repeat tile,"
    "vstack column_stack, append extend, array_equal allclose, comb perm, pdf logpdf, loc iloc, diff pct_change,"
    "combinations combinations_with_replacement product, ffill bfill, isna notna, cut qcut, count size sum,"
    "predict predict_proba decision_function, fit_transform transform, accuracy_score balanced_accuracy_score,"
    "precision_score recall_score, mean_absolute_error mean_squared_error, MinMaxScaler StandardScaler,"
    "KFold TimeSeriesSplit, LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis, lower upper, keys values items"
)
RARER_FUNCTION_GROUPS = (
    "sum prod, sum cumsum, mean median, sum max, std mean, nanmean mean, nansum sum, min argmin, sorted reversed,"
    "abs square, square sqrt, log log1p, log exp, exp expm1, log2 log log10, tanh exp, sign tanh, sin cos, empty zeros,"
    "inner outer, kron multiply, det inv pinv, det slogdet, diag trace, eigvals eigvalsh, eigh eigvalsh, norm sum,"
    "norm abs, array column_stack, stack column_stack, concatenate stack, permutations combinations, arange linspace,"
    "strip split, startswith endswith, head tail, first last, shift diff, rolling expanding ewm, unique nunique,"
    "sort_index sort_values, nlargest nsmallest, cummax cummin, fit fit_transform, coef_ dual_coef_, SVC SVR,"
    "best_score_ best_params_, accuracy_score f1_score roc_auc_score, average_precision_score roc_auc_score,"
    "precision_score recall_score f1_score, mean_squared_error r2_score, corr cov, triu_indices tril_indices"
)
# These are usually meant when they are written, so their rarer neighbours are tried late.
_EVERYDAY = {"sum", "mean", "max", "min", "abs", "sqrt", "log", "exp", "array", "zeros", "inv", "norm", "eigh", "fit"}
OPTION_GROUPS = (
    "cityblock euclidean sqeuclidean, left right, left both, right both, neither both, left inner outer,"
    "linear rbf precomputed, poly rbf, auto scale, accuracy roc_auc balanced_accuracy, eq ineq, any all, first last,"
    "sum mean median, count size sum, count mean, min max, std var, macro micro weighted, index columns, ij xy"
)
# Optional arguments that are often left out, with the functions that take them.
_REDUCING = "sum mean std var max min argmax argmin norm prod any all median cumsum sort argsort stack concatenate"
SETTINGS = (
    (_REDUCING, ("axis=0", "axis=1", "axis=-1", "keepdims=True")),
    ("std var cov", ("ddof=1", "ddof=0")),
    ("cov corrcoef", ("rowvar=False",)),
    ("cdist pdist pairwise_distances", ('metric="sqeuclidean"', 'metric="cityblock"')),
    ("digitize", ("right=True",)),
    ("searchsorted", ('side="right"',)),
    ("sorted sort", ("reverse=True",)),
    ("array asarray zeros ones zeros_like full", ("dtype=float", "dtype=int")),
    ("shift diff pct_change", ("-1",)),
    ("triu tril triu_indices", ("k=1",)),
    ("TimeSeriesSplit", ("gap=1",)),
    ("GridSearchCV cross_val_score", ('scoring="roc_auc"',)),
    ("SVC SVR KernelPCA KernelRidge", ('kernel="precomputed"', 'kernel="linear"')),
    ("groupby", ("observed=False", "observed=True")),
)
_HOMES = {
    "math": "comb perm factorial",
    "itertools": "combinations combinations_with_replacement permutations product",
    "collections": "Counter defaultdict",
    "scipy.spatial.distance": "cdist",
    "scipy.optimize": "minimize",
    "sklearn.svm": "SVC SVR",
    "sklearn.preprocessing": "StandardScaler MinMaxScaler",
    "sklearn.model_selection": "KFold TimeSeriesSplit GridSearchCV",
    "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "sklearn.metrics": "accuracy_score balanced_accuracy_score f1_score precision_score recall_score roc_auc_score "
    "mean_absolute_error mean_squared_error r2_score",
}
# The import statement that gives each name.
MODULES = {name: f"from {home} import {name}" for home, names in _HOMES.items() for name in names.split()}
MODULES |= {"math": "import math", "itertools": "import itertools", "pd": "import pandas as pd"}


@functools.lru_cache(maxsize=1024)
def others_in_group(name: str, groups: str) -> list[str]:
    """The names that share a group with this one."""
    members = (group.split() for group in groups.split(","))
    return list(dict.fromkeys(other for group in members if name in group for other in group if other != name))


def similar_functions(name: str) -> Iterator[tuple[float, str]]:
    """The functions that may have been meant, each with the cost of that edit."""
    for other in others_in_group(name, FUNCTION_GROUPS):
        yield costs.CONFUSED_FUNCTION, other
    for other in others_in_group(name, RARER_FUNCTION_GROUPS):
        yield costs.RARER_FOR_EVERYDAY_FUNCTION if name in _EVERYDAY else costs.RARER_FUNCTION, other
