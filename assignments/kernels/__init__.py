"""Kernels, feature maps, Mercer's condition and kernel PCA. Each part adds its questions on import."""

from . import part1_kernels, part2_features, part3_mercer, part4_pca
from .handout import assignment

__all__ = ["assignment", "part1_kernels", "part2_features", "part3_mercer", "part4_pca"]
