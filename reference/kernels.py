"""Kernels, their feature maps, Mercer's condition and kernel PCA. Points are the rows of X and Y."""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return ((X[:, None, :] - Y[None, :, :]) ** 2).sum(axis=2)


def linear_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return X @ Y.T


def polynomial_kernel(X: np.ndarray, Y: np.ndarray, degree: int, gamma: float, coef0: float) -> np.ndarray:
    return (gamma * (X @ Y.T) + coef0) ** degree


def rbf_kernel(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    return np.exp(-gamma * squared_distances(X, Y))


def sigmoid_kernel(X: np.ndarray, Y: np.ndarray, gamma: float, coef0: float) -> np.ndarray:
    return np.tanh(gamma * (X @ Y.T) + coef0)


def exponential_kernel(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    return np.exp(-gamma * np.sqrt(squared_distances(X, Y)))


def polynomial_features(X: np.ndarray, degree: int, gamma: float, coef0: float) -> np.ndarray:
    # With z = (√coef0, √gamma x) the kernel is (z·z')^degree, which the multinomial theorem expands.
    Z = np.column_stack([np.full(len(X), math.sqrt(coef0)), math.sqrt(gamma) * X])
    columns = []
    for factors in combinations_with_replacement(range(Z.shape[1]), degree):
        orderings = math.factorial(degree) / math.prod(map(math.factorial, Counter(factors).values()))
        columns.append(math.sqrt(orderings) * Z[:, list(factors)].prod(axis=1))
    return np.column_stack(columns)


def feature_dimension(d: int, degree: int, homogeneous: bool) -> int:
    variables = d if homogeneous else d + 1  # a constant pads the lower degrees up to `degree`
    return math.comb(variables + degree - 1, degree)


def is_psd(K: np.ndarray) -> bool:
    if np.abs(K - K.T).max() > 1e-9 * np.abs(K).max():
        return False
    eigenvalues = np.linalg.eigvalsh(K)
    return bool(eigenvalues[0] >= -1e-9 * np.abs(eigenvalues).max())


def mercer_counterexample(name: str) -> np.ndarray:
    # Each pair gives K₁₂² > K₁₁K₂₂, which no inner product allows.
    if name == "reciprocal":
        return np.array([[1.0, 0.0], [1.0, 1.0]])
    return np.array([[1.0], [3.0]])


def combine_kernels(K1: np.ndarray, K2: np.ndarray, rule: str, f: np.ndarray | None = None) -> np.ndarray:
    if rule == "sum":
        return K1 + K2
    if rule == "product":
        return K1 * K2
    if rule == "exp":
        return np.exp(K1)
    if rule == "rescale" and f is not None:
        return np.outer(f, f) * K1
    raise ValueError(f"the rule must be sum, product, exp, or rescale with f, not {rule!r}")


def center_gram(K: np.ndarray) -> np.ndarray:
    H = np.eye(len(K)) - 1 / len(K)
    return H @ K @ H


def center_test_gram(K_new: np.ndarray, K: np.ndarray) -> np.ndarray:
    return K_new - K.mean(axis=0) - K_new.mean(axis=1, keepdims=True) + K.mean()


def kernel_pca(K: np.ndarray, n_components: int) -> np.ndarray:
    eigenvalues, eigenvectors = np.linalg.eigh(center_gram(K))
    largest = np.argsort(eigenvalues)[::-1][:n_components]
    # α = v / √λ meets αᵀK_cα = 1, so the projection K_c α is √λ v.
    return eigenvectors[:, largest] * np.sqrt(eigenvalues[largest].clip(min=0))
