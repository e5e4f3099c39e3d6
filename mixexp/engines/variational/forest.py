"""The cache of fitted trees. A fit depends on its shape and the seed, never on who asked first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ...runtime import job
from ...runtime.workers import Workers
from .restarts import Grower
from .trees import LEAF, Tree, grows_into, growths
from .updates import Fit, Posterior


class Forest:
    def __init__(
        self, workers: Workers, watch: Callable[[int], None], bounds: Mapping[Tree, float]
    ) -> None:
        """`workers` share a Grower, and `bounds` are known already.

        `watch` is told how many trees are fitted, and may raise.
        """
        self._workers, self._watch = workers, watch
        self._fits: dict[Tree, Fit] = {}
        self.bounds = dict(bounds)

    @property
    def best(self) -> dict[Tree, Fit]:
        """The best tree so far, if any is fitted."""
        return dict(sorted(self._fits.items(), key=lambda each: each[1].score)[-1:])

    def score(self, shapes: list[Tree]) -> list[float]:
        self.fits(shape for shape in shapes if shape not in self.bounds)
        return [self.bounds[shape] for shape in shapes]

    def fits(self, shapes: Iterable[Tree]) -> dict[Tree, Fit]:
        wanted = list(dict.fromkeys(shapes))
        workers = self._workers
        while missing := [shape for shape in wanted if shape not in self._fits]:
            for shape, parent in map(self._next_towards, missing):
                if shape not in workers.running:
                    workers.submit(shape, Grower.fit, shape, parent, job.check)
            for shape, fit in workers.finished():
                self._fits[shape] = fit
                self.bounds.setdefault(shape, fit.score)
            self._watch(len(self._fits))
        return {shape: self._fits[shape] for shape in wanted}

    def _next_towards(self, goal: Tree) -> tuple[Tree, Posterior | None]:
        """The first shape not yet fitted on the goal's line of descent, and its parent.

        The line splits, at each step, the worst leaf that keeps the goal in reach. A shape on it
        has the same line up to itself, so its parent is the same whatever the goal.
        """
        shape, parent = LEAF, None
        while shape in self._fits:
            fit = self._fits[shape]
            parent, larger = fit.posterior, growths(fit.posterior.tree)
            worst_first = np.argsort(-fit.misfits, kind="stable")
            shape = next(larger[leaf] for leaf in worst_first if grows_into(larger[leaf], goal))
        return shape, parent
