"""The top of the starter notebook."""

from grader.authoring import Assignment

assignment = Assignment(
    "Quadratic discriminant analysis",
    intro=r"""
    Describe each class by a Gaussian of its own, with mean $\mu_k$, covariance $\Sigma_k$ and prior probability
    $\pi_k$, and give a new point to the class that most probably made it. That is QDA. You will build it from its
    parts, see why its boundaries curve, and count what the curve costs.

    Points are rows: `X` has shape `(n, d)`. The classes are `0` to `K - 1`. Everything arrives as NumPy arrays.
    """,
    setup="""
    import matplotlib.pyplot as plt
    import numpy as np

    # For the plots: two classes with the same centre, one tight and one spread out.
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(60, 2)) * [0.5, 0.3], rng.normal(size=(60, 2)) * [1.2, 1.5]])
    classes = np.repeat([0, 1], 60)
    """,
)
