"""Each area's own value, and its excess over what its inputs lead one to expect anywhere."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from ..data.schema import Schema, Values
from ..protocol import Array, Rows, row_blocks
from ..runtime.control import Control
from .derivatives import chance_positive
from .links import link_of
from .posterior import Posterior
from .prediction import INTERVAL

PLACES = 12  # at which each row's inputs are tried
ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """Of one area."""

    est_mean: float
    est_lo: float
    est_hi: float
    excess: float
    excess_lo: float
    excess_hi: float
    p_excess: float


FIELDS = tuple(each.name for each in fields(Estimate))


def by_ratio(schema: Schema) -> bool:
    """Whether an excess is a ratio, and not a difference."""
    return schema.kind.rate or schema.kind.ratios


class Anywhere:
    """The mean for given inputs, averaged over places on the scale of the link.

    The gates see places, so leaving out the field and districts is not enough. Each row is tried
    at a few places, and what those few miss of the whole map is made up at the average inputs.
    """

    def __init__(self, experts: Posterior, sites: Array) -> None:
        """`sites` (site, axis) stand for the fitted places, and neighbours come together."""
        self._experts, self._link = experts, link_of(experts.encoding.schema)
        runs = np.array_split(sites, min(len(sites), PLACES))
        self._few = np.array([run[len(run) // 2] for run in runs])
        self._rest = self._level(sites) - self._level(self._few)

    def mean(self, rows: Rows) -> Array:
        """(chain, draw, row)."""
        own = rows if rows.inputs.size else rows[:1]
        total = sum(
            self._linear(replace(own, places=np.tile(at, (len(own), 1)))) for at in self._few
        )
        mean = self._link.mean(total / len(self._few) + self._rest[..., None])
        return np.broadcast_to(self._experts.limited(mean), (*self._rest.shape, len(rows)))

    def _level(self, places: Array) -> Array:
        """Over these places, at the average inputs: (chain, draw)."""
        inputs = np.zeros((len(places), len(self._experts.encoding.columns)))
        blocks = row_blocks(len(places), int(np.prod(self._experts.draws.shape)))
        rows = Rows(inputs, places, np.ones(len(places)))
        parts = (self._linear(rows[block]).sum(axis=-1) for block in blocks)
        return np.asarray(sum(parts) / len(places))

    def _linear(self, rows: Rows) -> Array:
        means = self._experts.draws.mean(rows)
        return self._link.linear(self._experts.encoding.target.restore(means))


def estimate(
    posterior: Posterior, anywhere: Anywhere, values: Values, control: Control
) -> dict[str, Array]:
    schema, result = posterior.encoding.schema, np.full((len(FIELDS), len(values)), np.nan)
    outcomes = schema.outcomes(values)
    for positions, rows in posterior.blocks(values, 4, control, "Estimating each area"):
        own = posterior.by_row(posterior.own(rows, outcomes[positions]))
        usual = posterior.by_row(anywhere.mean(rows))
        # A model with nothing to tell an area from those like it finds no excess, of either sign.
        usual = np.where(np.isclose(own, usual, rtol=ROUNDING, atol=0), own, usual)
        excess = own - usual
        result[6, positions] = chance_positive(excess, axis=-1)
        if by_ratio(schema):
            excess = np.divide(own, usual, out=np.ones_like(own), where=excess != 0)
        result[0, positions] = own.mean(axis=-1)
        if (unseen := np.isnan(outcomes[positions])).any():  # the same, less Monte Carlo error
            result[0, positions[unseen]] = posterior.mean(rows[unseen]).mean(axis=(0, 1))
        result[1:3, positions] = np.quantile(own, INTERVAL, axis=-1)
        result[3:6, positions] = np.quantile(excess, (0.5, *INTERVAL), axis=-1)
    return dict(zip(FIELDS, result))
