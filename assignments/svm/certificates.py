"""The constants with which the checks judge an optimum. Students get their values, and not these formulas.

With z for the multipliers followed by b, a duality gap is zᵀMz + cᵀz + Σ max(0, d + Bz).
"""

from typing import Any

import numpy as np

from reference import svm


def _certificate(M: np.ndarray, c: np.ndarray, d: np.ndarray, B: np.ndarray, **more: Any) -> dict[str, Any]:
    return {"M": np.pad(M, (0, 1)), "c": np.r_[c, 0], "d": d, "B": B, **more}


def classifier_gap(K: np.ndarray, y: np.ndarray, C: float) -> dict[str, Any]:
    alpha, b = svm.solve_svm_dual(K, y, C)
    Q, ones = np.outer(y, y) * K, np.ones(len(y))
    optimum = svm.svm_dual_objective(alpha, K, y)
    return _certificate(Q, -ones, C * ones, -C * np.column_stack([Q, y]), optimum=optimum, b=b, low=0, balance=y)


def regression_gap(K: np.ndarray, y: np.ndarray, C: float, epsilon: float) -> dict[str, Any]:
    beta, b = svm.solve_svr(K, y, C, epsilon)
    n = len(y)
    fitted, size = C * np.column_stack([K, np.ones(n)]), epsilon * np.eye(n, n + 1)
    d, B = np.r_[C * (y - epsilon), C * (-y - epsilon), np.zeros(2 * n)], np.vstack([-fitted, fitted, size, -size])
    optimum = y @ beta - epsilon * np.abs(beta).sum() - beta @ K @ beta / 2
    return _certificate(K, -y, d, B, optimum=optimum, b=b, low=-C, balance=np.ones(n))


def least_optimum(grams: np.ndarray, y: np.ndarray, C: float) -> float:
    return svm.combined_optimum(svm.learn_kernel_weights(grams, y, C), grams, y, C)[0]
