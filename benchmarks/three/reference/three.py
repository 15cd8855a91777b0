import numpy as np


def rbf_kernel(X, Y, gamma):
    return np.exp(-gamma * ((X[:, None] - Y[None]) ** 2).sum(axis=2))


def center_gram(K):
    return K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()


def mahalanobis_sq(X, mean, cov):
    return ((X - mean) @ np.linalg.inv(cov) * (X - mean)).sum(axis=1)
