"""The variational engine: Bishop's hierarchical mixture of experts."""

from .agreement import Agreement
from .best_tree import BestTree
from .run import Run
from .sampler import sample
from .scope import check, spec_of

__all__ = ["Agreement", "BestTree", "Run", "check", "sample", "spec_of"]
