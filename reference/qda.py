"""Gaussian classifiers. Points are the rows of X, and classes are 0 to K - 1."""

import numpy as np


def mahalanobis_sq(X: np.ndarray, mean: np.ndarray, cov: np.ndarray) -> np.ndarray:
    offsets = X - mean
    return (offsets * np.linalg.solve(cov, offsets.T).T).sum(axis=1)


def fit_gaussians(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    classes = [X[y == k] for k in range(y.max() + 1)]
    means = np.array([points.mean(axis=0) for points in classes])
    covs = np.array([np.atleast_2d(np.cov(points, rowvar=False)) for points in classes])
    return means, covs, np.bincount(y) / len(y)


def shrink_covariance(cov: np.ndarray, reg_param: float) -> np.ndarray:
    return (1 - reg_param) * cov + reg_param * np.eye(len(cov))


def qda_scores(X: np.ndarray, means: np.ndarray, covs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    distances = np.column_stack([mahalanobis_sq(X, mean, cov) for mean, cov in zip(means, covs, strict=True)])
    return np.log(priors) - np.linalg.slogdet(covs)[1] / 2 - distances / 2


def qda_predict(X: np.ndarray, means: np.ndarray, covs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    return qda_scores(X, means, covs, priors).argmax(axis=1)


def lda_scores(X: np.ndarray, means: np.ndarray, cov: np.ndarray, priors: np.ndarray) -> np.ndarray:
    weights = np.linalg.solve(cov, means.T)
    return X @ weights - (means.T * weights).sum(axis=0) / 2 + np.log(priors)


def qda_boundary(means: np.ndarray, covs: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    precisions = np.linalg.inv(covs)
    at_origin = qda_scores(np.zeros((1, means.shape[1])), means, covs, priors)[0]
    W = (precisions[1] - precisions[0]) / 2
    return W, precisions[0] @ means[0] - precisions[1] @ means[1], float(at_origin[0] - at_origin[1])


def qda_parameter_count(d: int) -> int:
    return d * (d + 1) // 2 + d + 1


def piecewise_predict(X: np.ndarray, weights: np.ndarray, biases: np.ndarray, parents: np.ndarray) -> np.ndarray:
    return parents[(X @ weights.T + biases).argmax(axis=1)]
