"""How much the chains of an unconverged fit disagree, and about what."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data.training import Training
from ..engines.diagnostics import MonteCarloError
from ..protocol import Array
from ..runtime.control import Control
from .monte_carlo import common_move, spreads
from .posterior import Posterior
from .support import spaced

ROWS = 400
FEW, MOST_NAMED = 0.05, 10  # as a share of the rows, and as a number


@dataclass(frozen=True)
class Unsettled:
    means: MonteCarloError
    derivatives: dict[str, MonteCarloError]  # by effect, but for those that are always zero
    clarity: dict[str, float]  # of each input: the typical size of its effect, over its interval's
    rows: tuple[int, ...]  # the few, if any, that hold most of the disagreement; the worst first
    skew: float  # of a measured target


def examine(posterior: Posterior, training: Training, control: Control) -> Unsettled:
    values, effects = (
        training.values[spaced(len(training.values), ROWS)],
        posterior.encoding.effects,
    )
    blocks, chains = [], posterior.draws.shape[0]
    for _, rows in posterior.blocks(values, len(effects) + 1, control, "Checking the fit"):
        blocks.append([_summary(each) for each in (posterior.mean(rows), *posterior.effects(rows))])
    means, *slopes = np.concatenate(blocks, axis=-1)
    derivatives: dict[str, MonteCarloError] = {}
    clarity: dict[str, float] = {}
    for effect, each in zip(effects, slopes):
        if (error := _error(each, chains)).width > 0:
            derivatives[effect.label] = error
            size = float(np.median(np.abs(each[4]))) / error.width
            clarity[effect.field] = max(size, clarity.get(effect.field, 0))
    # Where effects multiply, a high mean is bound to move more.
    kind = posterior.encoding.schema.kind
    sds = means[0] / np.where((kind.ratios or kind.rate) & (means[4] > 0), means[4], 1)
    # In a sample of the rows, a few stand for many.
    few = _few(sds.reshape(len(values), -1).max(axis=1)) if len(training.values) <= ROWS else []
    centred = training.target - training.target.mean()
    skew = float(np.mean((centred / centred.std()) ** 3)) if kind.measured else 0.0
    return Unsettled(_error(means, chains), derivatives, clarity, tuple(few), skew)


def _summary(draws: Array) -> Array:
    """`spreads`, and then the mean. Each class of a row is a series of its own."""
    series = draws.reshape(*draws.shape[:2], -1)
    return np.vstack([spreads(series), series.mean(axis=(0, 1))])


def _error(summary: Array, chains: int) -> MonteCarloError:
    varying = summary[:, summary[3] > 0]  # not a dropped input's, or a mean held at a limit
    if not varying.size:
        return MonteCarloError(0.0, 0.0, 0.0)
    figures = (
        common_move(varying[0], chains),
        common_move(varying[1:3], chains),
        np.median(varying[3]),
    )
    return MonteCarloError(*(float(f"{each:.2g}") for each in figures))


def _few(sds: Array) -> list[int]:
    worst = np.argsort(-sds)[: min(MOST_NAMED, int(FEW * len(sds)))]
    if not sds.any():
        return []
    variances = (sds / sds.max()) ** 2
    enough = np.cumsum(variances[worst]) > variances.sum() / 2
    return worst[: enough.argmax() + 1].tolist() if enough.any() else []
