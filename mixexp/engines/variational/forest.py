"""The cache of fitted trees. A fit depends on its shape and the seed, never on who asked first."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from ...errors import Cancelled
from .restarts import Grower
from .trees import LEAF, Tree, grows_into, growths
from .updates import Fit, Posterior

POLL_SECONDS = 0.1
THREADED_ROWS = 5000  # on fewer, threads spend longer passing the interpreter's lock than they save
MAX_THREADS = 4

Submit = Callable[[Tree, "Posterior | None"], "Future[Fit]"]


class Forest:
    def __init__(
        self, submit: Submit, watch: Callable[[int], None], bounds: Mapping[Tree, float]
    ) -> None:
        """`watch` is told how many trees are fitted, and may raise. `bounds` are known already."""
        self._submit, self._watch = submit, watch
        self._fits: dict[Tree, Fit] = {}
        self.bounds = dict(bounds)

    def score(self, shapes: list[Tree]) -> list[float]:
        self.fits(shape for shape in shapes if shape not in self.bounds)
        return [self.bounds[shape] for shape in shapes]

    def fits(self, shapes: Iterable[Tree]) -> dict[Tree, Fit]:
        wanted = list(dict.fromkeys(shapes))
        running: dict[Future[Fit], Tree] = {}
        try:
            while missing := [shape for shape in wanted if shape not in self._fits]:
                for shape, parent in map(self._next_towards, missing):
                    if shape not in running.values():
                        running[self._submit(shape, parent)] = shape
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    shape = running.pop(future)
                    self._fits[shape] = future.result()
                    self.bounds.setdefault(shape, self._fits[shape].score)
                self._watch(len(self._fits))
        finally:
            for future in running:
                future.cancel()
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


@contextmanager
def workers(grower: Grower, executor: Executor | None) -> Iterator[Submit]:
    """Fits run on the caller's executor, or in threads that stop when this is left."""
    if executor is not None:
        yield lambda shape, parent: executor.submit(grower.fit, shape, parent)
        return
    stop = threading.Event()

    def check() -> None:
        if stop.is_set():
            raise Cancelled

    threads = min(MAX_THREADS, os.cpu_count() or 1) if len(grower.problem) >= THREADED_ROWS else 1
    with ThreadPoolExecutor(threads, "mixexp") as pool:
        try:
            yield lambda shape, parent: pool.submit(grower.fit, shape, parent, check)
        finally:
            stop.set()
