"""The reversible-jump MCMC engine."""

from .run import Run
from .sampler import sample

__all__ = ["Run", "sample"]
