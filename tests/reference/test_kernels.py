import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import KernelPCA
from sklearn.metrics import pairwise
from sklearn.preprocessing import KernelCenterer, PolynomialFeatures

from reference import kernels

X, Y = np.split(np.random.default_rng(0).normal(size=(14, 3)), [9])
A, B = np.array([[1.0, 2]]), np.array([[3.0, 1]])


def test_kernels_agree_with_scikit_learn_and_scipy():
    assert kernels.linear_kernel(X, Y) == pytest.approx(pairwise.linear_kernel(X, Y))
    assert kernels.polynomial_kernel(X, Y, 3, 0.4, 2) == pytest.approx(pairwise.polynomial_kernel(X, Y, 3, 0.4, 2))
    assert kernels.rbf_kernel(X, Y, 0.4) == pytest.approx(pairwise.rbf_kernel(X, Y, 0.4))
    assert kernels.sigmoid_kernel(X, Y, 0.4, -1) == pytest.approx(pairwise.sigmoid_kernel(X, Y, 0.4, -1))
    assert kernels.exponential_kernel(X, Y, 0.4) == pytest.approx(np.exp(-0.4 * cdist(X, Y)))


def test_the_lectures_worked_numbers():
    assert kernels.rbf_kernel(A, B, 0.5).item() == pytest.approx(0.082085, abs=5e-7)
    product = kernels.polynomial_features(A, 2, 1, 1) @ kernels.polynomial_features(B, 2, 1, 1).T
    assert product.item() == pytest.approx(36)


@pytest.mark.parametrize(("degree", "coef0"), [(1, 0.5), (3, 0), (4, 2)])
def test_the_feature_map_gives_the_kernel(degree, coef0):
    left, right = (kernels.polynomial_features(Z, degree, 0.7, coef0) for Z in (X, Y))
    assert left @ right.T == pytest.approx(pairwise.polynomial_kernel(X, Y, degree, 0.7, coef0))
    for homogeneous, lowest in ((True, degree), (False, 0)):
        count = PolynomialFeatures((lowest, degree), include_bias=not homogeneous).fit(X).n_output_features_
        assert kernels.feature_dimension(3, degree, homogeneous) == count


def test_psd_is_judged_relative_to_scale():
    assert kernels.is_psd(pairwise.polynomial_kernel(300 * np.vstack([X, Y, -X]), degree=3))
    assert not kernels.is_psd(1e-12 * np.array([[1.0, 2], [2, 1]]))
    assert not kernels.is_psd(np.array([[2.0, 1], [0, 2]]))


@pytest.mark.parametrize(("name", "function"), [("reciprocal", np.reciprocal), ("log", np.log1p), ("sigmoid", np.tanh)])
def test_counterexamples_have_a_negative_determinant(name, function):
    points = kernels.mercer_counterexample(name)
    assert np.linalg.det(function(points @ points.T)) < -0.01


def test_combined_kernels_are_known_kernels():
    K, rbf = X @ X.T, pairwise.rbf_kernel(X, gamma=0.5)
    assert kernels.combine_kernels(rbf, rbf, "product") == pytest.approx(pairwise.rbf_kernel(X, gamma=1))
    rescaled = kernels.combine_kernels(kernels.combine_kernels(K, K, "exp"), K, "rescale", np.exp(-np.diag(K) / 2))
    assert rescaled == pytest.approx(rbf)


def test_centring_and_kernel_pca_agree_with_scikit_learn():
    K, K_new = pairwise.rbf_kernel(X), pairwise.rbf_kernel(Y, X)
    assert kernels.center_gram(K) == pytest.approx(KernelCenterer().fit_transform(K))
    assert kernels.center_test_gram(K_new, K) == pytest.approx(KernelCenterer().fit(K).transform(K_new))
    assert np.abs(kernels.kernel_pca(K, 3)) == pytest.approx(
        np.abs(KernelPCA(3, kernel="precomputed").fit_transform(K))
    )
