"""The assignment that all three graders are timed on."""

from grader.authoring import Assignment
from reference import three

assignment = Assignment("Three questions")


def points(rng):
    for n in (3, 20):
        yield rng.normal(size=(n, 3)), rng.normal(size=(n + 1, 3)), 0.5


def grams(rng):
    for X, _, _ in points(rng):
        yield (X @ X.T,)


def gaussians(rng):
    for X, Y, _ in points(rng):
        yield X, Y[0], Y.T @ Y


assignment.question(three.rbf_kernel, points=1, prompt="The RBF kernel.", cases=points)
assignment.question(three.center_gram, points=1, prompt="Centre a Gram matrix.", cases=grams)
assignment.question(three.mahalanobis_sq, points=1, prompt="The squared Mahalanobis distance.", cases=gaussians)
