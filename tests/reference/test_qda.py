import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from reference import qda

rng = np.random.default_rng(0)
y = rng.choice(3, 6000, p=[0.2, 0.3, 0.5])
X = np.einsum("nd,nde->ne", rng.normal(size=(6000, 2)), (rng.normal(0, 0.4, (3, 2, 2)) + np.eye(2))[y]) + y[:, None]
means, covs, priors = qda.fit_gaussians(X, y)


def test_distances_and_scores_agree_with_scipy():
    wanted = [mahalanobis(x, means[0], np.linalg.inv(covs[0])) ** 2 for x in X[:5]]
    assert qda.mahalanobis_sq(X[:5], means[0], covs[0]) == pytest.approx(wanted)
    densities = np.column_stack([multivariate_normal(means[k], covs[k]).logpdf(X[:5]) for k in range(3)])
    assert qda.qda_scores(X[:5], means, covs, priors) == pytest.approx(densities + np.log(priors * 2 * np.pi))


def test_probabilities_agree_with_scikit_learn():
    shrunk = np.array([qda.shrink_covariance(cov, 0.3) for cov in covs])
    model = QuadraticDiscriminantAnalysis(reg_param=0.3).fit(X, y)
    assert softmax(qda.qda_scores(X, means, shrunk, priors), 1) == pytest.approx(model.predict_proba(X), abs=2e-3)
    assert np.mean(qda.qda_predict(X, means, shrunk, priors) == model.predict(X)) > 0.998
    model = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    assert softmax(qda.lda_scores(X, means, model.covariance_, priors), 1) == pytest.approx(model.predict_proba(X))


def test_the_boundary_is_the_difference_of_the_scores():
    W, w, b = qda.qda_boundary(means[:2], covs[:2], priors[:2])
    assert (X @ W * X).sum(1) + X @ w + b == pytest.approx(qda.qda_scores(X, means, covs, priors) @ [1, -1, 0])


def test_the_lectures_worked_numbers():
    scores = qda.qda_scores(np.zeros((1, 1)), np.zeros((2, 1)), np.array([[[1.0]], [[4.0]]]), np.full(2, 0.5))
    assert scores[0, 0] - scores[0, 1] == pytest.approx(0.693, abs=5e-4)
    assert [qda.qda_parameter_count(d) for d in (2, 10, 50, 100)] == [6, 66, 1326, 5151]


def test_pieces_make_a_class_of_two_sides():
    found = qda.piecewise_predict(np.c_[[-2, 0, 2]], np.c_[[-1, 0, 1]], np.array([0, 1, 0]), np.array([1, 0, 1]))
    assert list(found) == [1, 0, 1]
