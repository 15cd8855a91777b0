import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR

from reference import svm

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(40, 2)), rng.normal(size=(6, 2))
TARGET = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0.4, 0.4, 40)
y, K, K_NEW = np.sign(TARGET), rbf_kernel(X), rbf_kernel(NEW, X)


def test_the_perceptron_separates_lifted_xor():
    lifted, labels = svm.xor_features(np.array([[0, 0], [0, 1], [1, 0], [1, 1]])), np.array([-1, 1, 1, -1])
    w, b = svm.perceptron(lifted, labels, 100)
    assert list(np.sign(lifted @ w + b)) == list(labels)


def test_the_dual_agrees_with_libsvm():
    alpha, b = svm.solve_svm_dual(K, y, 3)
    wanted = SVC(C=3, kernel="precomputed", tol=1e-9).fit(K, y).decision_function(K_NEW)
    assert svm.svm_decision(K_NEW, alpha, y, b) == pytest.approx(wanted, abs=1e-4)


def test_primal_and_dual_meet_at_the_optimum():
    alpha, b = svm.solve_svm_dual(X @ X.T, y, 2)
    w = (alpha * y) @ X
    primal = svm.svm_primal_objective(w, b, X, y, 2)
    assert primal == pytest.approx(svm.svm_dual_objective(alpha, X @ X.T, y), rel=1e-5)
    assert primal == pytest.approx(w @ w / 2 + 2 * 40 * hinge_loss(y, X @ w + b))
    assert svm.margin_width(np.array([3, 4])) == 0.4


def test_many_classes_agree_with_scikit_learn():
    points, classes = make_blobs(120, centers=4, cluster_std=4, random_state=1)
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(points, classes)
    assert list(svm.ovo_predict(model.decision_function(points), 4)) == list(model.predict(points))
    model = OneVsRestClassifier(LogisticRegression()).fit(points, classes)
    assert list(svm.ovr_predict(model.decision_function(points))) == list(model.predict(points))


def test_regressions_agree_with_scikit_learn():
    beta, b = svm.solve_svr(K, TARGET, 2, 0.3)
    wanted = SVR(C=2, epsilon=0.3, kernel="precomputed", tol=1e-9).fit(K, TARGET).predict(K_NEW)
    assert K_NEW @ beta + b == pytest.approx(wanted, abs=1e-4)
    wanted = KernelRidge(alpha=0.2, kernel="precomputed").fit(K, TARGET).predict(K_NEW)
    assert svm.kernel_ridge_predict(K, TARGET, K_NEW, 0.2) == pytest.approx(wanted)
    assert list(svm.epsilon_insensitive_loss(np.array([1, 1.25, -2]), np.ones(3), 0.5)) == [0, 0, 2.5]


def test_learned_weights_beat_a_grid():
    grams = np.array([rbf_kernel(X[:, :1]), rbf_kernel(X[:, 1:])])
    grid = [svm.combined_optimum(np.array([t, 1 - t]), grams, y, 1)[0] for t in np.linspace(0, 1, 21)]
    assert svm.combined_optimum(svm.learn_kernel_weights(grams, y, 1), grams, y, 1)[0] <= min(grid) * 1.0001
