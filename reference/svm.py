"""Perceptrons, support vector machines and kernel regression. Labels are -1 and +1."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize


def perceptron(X: np.ndarray, y: np.ndarray, max_epochs: int) -> tuple[np.ndarray, float]:
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(max_epochs):
        if (y * (X @ w + b) > 0).all():
            break
        for x, label in zip(X, y, strict=True):
            if label * (x @ w + b) <= 0:
                w, b = w + label * x, b + label
    return w, b


def xor_features(X: np.ndarray) -> np.ndarray:
    return np.column_stack([X, X[:, 0] * X[:, 1]])


def margin_width(w: np.ndarray) -> float:
    return float(2 / np.linalg.norm(w))


def svm_primal_objective(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, C: float) -> float:
    return float(w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum())


def svm_dual_objective(alpha: np.ndarray, K: np.ndarray, y: np.ndarray) -> float:
    return float(alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2)


def minimise_by_pairs(K: np.ndarray, target: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, float]:
    """Minimise cᵀKc / 2 - targetᵀc over low ≤ c ≤ high with Σc = 0, and return c and that constraint's multiplier.

    This is sequential minimal optimisation: each step moves weight between the two entries that gain most from it.
    """
    c, slope = np.zeros(len(K)), target.astype(float)
    for _ in range(100_000):
        up = np.where(c < high, slope, -np.inf).argmax()
        gain = np.where(c > low, slope[up] - slope, -np.inf)
        if gain.max() < 1e-7:
            break
        curvature = np.maximum(K[up, up] + K.diagonal() - 2 * K[up], 1e-12)
        down = (gain.clip(min=0) ** 2 / curvature).argmax()
        step = min(gain[down] / curvature[down], high[up] - c[up], c[down] - low[down])
        c[up], c[down] = min(c[up] + step, high[up]), max(c[down] - step, low[down])
        slope -= step * (K[up] - K[down])
    return c, float(slope[up] - gain.max() / 2)


def solve_svm_dual(K: np.ndarray, y: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    signed, b = minimise_by_pairs(K, y, np.minimum(0, C * y), np.maximum(0, C * y))  # signed = alpha y
    return signed * y, b


def svm_decision(K_new: np.ndarray, alpha: np.ndarray, y: np.ndarray, b: float) -> np.ndarray:
    return K_new @ (alpha * y) + b


def ovr_predict(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(axis=1)


def ovo_votes(scores: np.ndarray, n_classes: int) -> np.ndarray:
    first, second = np.array(list(combinations(range(n_classes), 2))).T
    winners = np.where(scores > 0, first, second)
    return (np.expand_dims(winners, 2) == np.arange(n_classes)).sum(axis=1)


def ovo_predict(scores: np.ndarray, n_classes: int) -> np.ndarray:
    return ovo_votes(scores, n_classes).argmax(axis=1)


def epsilon_insensitive_loss(y: np.ndarray, f: np.ndarray, epsilon: float) -> np.ndarray:
    return np.maximum(0, np.abs(y - f) - epsilon)


def solve_svr(K: np.ndarray, y: np.ndarray, C: float, epsilon: float) -> tuple[np.ndarray, float]:
    # Each point comes twice: once for alpha, above the tube, and once for -alpha*, below it.
    side = np.repeat([1.0, -1.0], len(y))
    target = np.tile(y, 2) - epsilon * side
    both, b = minimise_by_pairs(np.tile(K, (2, 2)), target, np.minimum(0, C * side), np.maximum(0, C * side))
    return both.reshape(2, -1).sum(axis=0), b


def kernel_ridge_predict(K: np.ndarray, y: np.ndarray, K_new: np.ndarray, lam: float) -> np.ndarray:
    return K_new @ np.linalg.solve(K + lam * np.eye(len(K)), y)


def combined_optimum(weights: np.ndarray, grams: np.ndarray, y: np.ndarray, C: float) -> tuple[float, np.ndarray]:
    """The SVM's dual optimum under a mix of kernels, and its gradient in the weights."""
    K = np.tensordot(weights, grams, 1)
    alpha, _ = solve_svm_dual(K, y, C)
    return svm_dual_objective(alpha, K, y), -(grams @ (alpha * y) @ (alpha * y)) / 2


def learn_kernel_weights(grams: np.ndarray, y: np.ndarray, C: float) -> np.ndarray:
    # The optimum is a maximum of functions that are linear in the weights, so it is convex in them.
    count = len(grams)
    on_simplex = {"bounds": [(0, 1)] * count, "constraints": {"type": "eq", "fun": lambda weights: weights.sum() - 1}}
    best = minimize(combined_optimum, np.full(count, 1 / count), (grams, y, C), "SLSQP", True, tol=1e-4, **on_simplex)
    weights = best.x.clip(min=0)
    return weights / weights.sum()
