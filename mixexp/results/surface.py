"""Predictions, or a scenario's changes, for a grid that is too large to hold at once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.posterior import Posterior
from ..analysis.prediction import FAR, INTERVAL, by_row, stratified_levels
from ..analysis.state import State
from ..analysis.totals import Total
from ..data.reader import read_mask
from ..errors import InputError
from ..protocol import Array, Rows
from ..runtime.control import Control
from ..spec.option import finite
from ..wording import surface as words
from ..wording.numbers import with_caveat
from .query import Query
from .scenarios.scenario import Scenario, apply

MOST_VALUES, FEWEST_DRAWS = 100_000_000, 200
OBSERVATIONS = 400
BEYOND = ("far_field", "far_map")  # a corner of a grid may well be unlike what was fitted


@dataclass(frozen=True)
class Tile:
    bands: dict[str, Array]  # each (cell,)
    above: Array = field(repr=False)  # (2, draw): hectares over the threshold, before and after
    hectares: Array  # those with a result, and those of them that are flagged


class Surface:
    """Made by `Model.surface`. Tiles may be worked out in any order, and in several threads."""

    def __init__(
        self, state: State, cells: int, threshold: float | None, scenario: Scenario | None
    ) -> None:
        Query(state, None).require_one_mean("surface")
        self._state, self._scenario = state, scenario
        self._threshold = None if threshold is None else finite(threshold, "threshold")
        self._posterior = state.thinned(max(FEWEST_DRAWS, MOST_VALUES // max(cells, 1)))
        self._shape = self._posterior.draws.shape
        self._above, self._hectares = np.zeros((2, int(np.prod(self._shape)))), np.zeros(2)
        self.bands = ["pred_mean", "pred_sd", "pred_lo", "pred_hi"]
        if scenario is not None:
            self.bands = [
                "change",
                "change_sd",
                "change_lo",
                "change_hi",
                "p_fall",
                "before",
                "after",
            ]
        if threshold is not None:
            observable = state.schema.kind.measured and scenario is None
            self.bands += ["p_mean_above", *["p_obs_above"] * observable]
        self.bands.append(FAR)

    def tile(self, data: Any, hectares: Array, where: Any = None, cancelled: Any = None) -> Tile:
        """Check a sample of the whole grid with `Model.inspect` first: a tile is too alike."""
        query, posterior = Query(self._state, data, BEYOND), self._posterior
        reading = query.read(quietly=True)
        before = after = reading.values
        if self._scenario is not None:
            chosen = read_mask(where, data, len(before))
            after = apply(self._scenario, query.reader, data, reading, chosen, _no_people)[0]
        known = np.flatnonzero(before.predictable & after.predictable)
        moved = (before.inputs != after.inputs).any(axis=1)
        bands, above = np.full((len(self.bands), len(before)), np.nan), np.zeros_like(self._above)
        for block, rows in posterior.blocks(before[known], 2, Control(cancelled=cancelled)):
            at, old = known[block], by_row(posterior.mean(rows))
            new = old.copy() if moved[at].any() else old
            if new is not old:
                new[moved[at]] = by_row(
                    posterior.mean(posterior.encoding.rows(after[at[moved[at]]]))
                )
            bands[:-1, at] = self._summaries(posterior, rows, old, new)
            if self._threshold is not None:
                above += [hectares[at] @ (each > self._threshold) for each in (old, new)]
        bands[-1, known] = (reading.far | self._state.support.beyond(before, after))[known]
        sizes = hectares[known].sum(), hectares[known] @ bands[-1, known]
        return Tile(dict(zip(self.bands, bands)), above, np.array(sizes))

    def count(self, tile: Tile) -> None:
        self._above += tile.above
        self._hectares += tile.hectares

    @property
    def hectares(self) -> float:
        """That have a result, in the tiles counted."""
        return float(self._hectares[0])

    @property
    def above(self) -> dict[str, Total]:
        """The hectares whose mean is over the threshold: `before`, and any `after` and `change`."""
        old, new = self._above.reshape(2, *self._shape)
        figures = {"before": old, "after": new, "change": new - old}
        count = 0 if self._threshold is None else 1 if self._scenario is None else 3
        return {name: Total.of(draws, 0) for name, draws in list(figures.items())[:count]}

    @property
    def sentence(self) -> str:
        subject = self._state.schema.subject
        what = self._scenario.description if self._scenario else ""
        said = words.hectares(subject, self._threshold, what, self.above, *self._hectares)
        return with_caveat(said, self._state.diagnostics.caveat)

    def _summaries(self, posterior: Posterior, rows: Rows, old: Array, new: Array) -> list[Array]:
        shown = np.sort(old if self._scenario is None else new - old, axis=1)
        places = np.array(INTERVAL) * (shown.shape[1] - 1)
        below, part = places.astype(int), places % 1
        ends = shown[:, below] * (1 - part) + shown[:, below + 1] * part
        found = [shown.mean(axis=1), shown.std(axis=1), *ends.T]
        if self._scenario is not None:
            found += [np.mean(shown < 0, axis=1), old.mean(axis=1), new.mean(axis=1)]
        if self._threshold is not None:
            found.append(np.mean(new > self._threshold, axis=1))
        if "p_obs_above" in self.bands:
            levels = stratified_levels(*self._shape, OBSERVATIONS)
            observations = posterior.restored(posterior.draws.observations(rows, levels))
            found.append(np.mean(observations > self._threshold, axis=(0, 1, 2)))
        return found


def _no_people(name: str) -> float:
    raise InputError(f"A grid has no population, so change “{name}” by an amount, not in people.")
