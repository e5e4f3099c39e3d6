"""`protocol.Draws` for trees of experts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logsumexp, ndtri

from ...model.measurement import Parts, own_values
from ...model.noise import log_size_factor
from ...model.specification import ModelSpec
from ...protocol import Array, Draws, Rows, row_blocks
from .discrepancy import Discrepancy
from .trees import Tree, from_depths, turns

CACHE_VALUES = 60_000
NORMAL = np.array(1e7)  # a t with so many degrees of freedom is normal to six digits
EDGE = 1e-9  # keeps a probability off 0 and 1, whose quantiles are infinite


def log_shares(way: Array, logits: Array) -> Array:
    """From the gates' logits (..., gate, row) to the leaves' log shares (..., leaf, row)."""
    return np.abs(way) @ log_expit(logits) + np.minimum(way, 0) @ logits


@dataclass(frozen=True)
class _Batch:
    """Some draws of one tree, at some rows."""

    draws: Array
    leaves: Array  # (draw, leaf): where they are in the recorded arrays
    way: Array  # (leaf, gate)
    gates: Array  # (draw, gate, variable)
    logits: Array  # (draw, gate, row)
    log_shares: Array  # (draw, leaf, row)
    linear: Array  # (draw, leaf, row)


class _TreeDraws:
    """`experts` counts each draw's leaves. The other arrays hold leaves or gates end to end."""

    def __init__(self, arrays: Mapping[str, Array], spec: ModelSpec) -> None:
        self._arrays, self._spec = arrays, spec
        chains, length = arrays["experts"].shape
        self.shape = chains, length
        counts = arrays["experts"].ravel()
        self._count, self._most = len(counts), int(counts.max())
        self._coefficients, self._gates = arrays["coefficients"], arrays["gates"]
        sizes = {len(arrays["depths"]), len(self._coefficients), len(self._gates) + len(counts)}
        if sizes != {counts.sum()} or {self._coefficients.ndim, self._gates.ndim} != {2}:
            raise ValueError("The leaves and gates do not match their number.")
        self._firsts = np.cumsum(counts) - counts
        self._groups: dict[Tree, list[int]] = {}
        for draw, depths in enumerate(np.split(arrays["depths"], self._firsts[1:])):
            self._groups.setdefault(from_depths(depths.tolist()), []).append(draw)

    def mean(self, rows: Rows) -> Array:
        mean = np.empty((self._count, len(rows)))
        for batch in self._batches(rows):
            mean[batch.draws] = (np.exp(batch.log_shares) * self._response(batch)[0]).sum(axis=1)
        return self._by_chain(mean)

    def gradient(self, rows: Rows) -> Array:
        experts, gates = self._spec.experts, self._spec.gates
        gradient = np.empty((self._count, *rows.inputs.shape))
        plain = experts.kind == "linear" and experts.functions is None
        regressor_slopes = None if plain else experts.slopes(rows)
        columns, squash_slopes = gates.columns(rows), gates.squash_slopes(rows)
        for batch in self._batches(rows):
            shares, (values, slopes) = np.exp(batch.log_shares), self._response(batch)
            total = (shares * slopes).swapaxes(1, 2) @ self._coefficients[batch.leaves, 1:]
            if regressor_slopes is not None:
                total = (total.swapaxes(0, 1) @ regressor_slopes).swapaxes(0, 1)
            if columns:
                # Raising a gate's logit hands share from the leaves on its left to the right.
                parts, way = shares * values, batch.way.T
                gains = np.maximum(way, 0) @ parts - expit(batch.logits) * (np.abs(way) @ parts)
                total += gains.swapaxes(1, 2) @ batch.gates[..., :columns] * squash_slopes
            gradient[batch.draws] = total
        return self._by_chain(gradient)

    def log_density(self, rows: Rows, target: Array) -> Array:
        density = np.empty((self._count, len(rows)))
        for batch in self._batches(rows):
            density[batch.draws] = self._log_density(batch, rows, target)
        return self._by_chain(density)

    def shares(self, rows: Rows) -> Array:
        padded = np.zeros((self._count, len(rows), self._most))
        for batch in self._batches(rows):
            padded[batch.draws, :, : len(batch.way)] = np.exp(batch.log_shares).swapaxes(1, 2)
        return self._by_chain(padded)

    def _response(self, batch: _Batch) -> tuple[Array, Array | float]:
        """Each leaf's mean, and its derivative in the linear predictor."""
        raise NotImplementedError

    def _log_density(self, batch: _Batch, rows: Rows, target: Array) -> Array:
        raise NotImplementedError

    def _batches(self, rows: Rows) -> Iterator[_Batch]:
        regressors, variables = (
            self._spec.experts.regressors(rows),
            self._spec.gates.variables(rows),
        )
        for tree, members in self._groups.items():
            way = turns(tree)
            for block in row_blocks(len(members), len(rows) * len(way), CACHE_VALUES):
                draws = np.array(members[block])
                leaves = self._firsts[draws, None] + np.arange(len(way))
                gates = self._gates[leaves[:, :-1] - draws[:, None]]
                logits, linear = gates @ variables, self._coefficients[leaves] @ regressors
                yield _Batch(draws, leaves, way, gates, logits, log_shares(way, logits), linear)

    def _by_chain(self, values: Array) -> Array:
        return values.reshape(*self.shape, *values.shape[1:])


class GaussianDraws(_TreeDraws):
    def __init__(self, arrays: Mapping[str, Array], spec: ModelSpec, size_share: float) -> None:
        super().__init__(arrays, spec)
        self._log_variances, self._size_share = arrays["log_variances"], size_share
        if self._log_variances.shape != arrays["depths"].shape:
            raise ValueError("The variances do not match the leaves.")

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """A probability picks a leaf, and how far it lies into its share picks the quantile."""
        probabilities = probabilities.reshape(len(probabilities), self._count)
        result = np.empty((*probabilities.shape, len(rows)))
        for batch in self._batches(rows):
            shares, sds = np.exp(batch.log_shares), np.exp(0.5 * self._noise(batch, rows))
            ends = shares.cumsum(axis=1)
            for repeat, probability in enumerate(probabilities[:, batch.draws, None, None]):
                leaf = (ends[:, :-1] < probability).sum(axis=1, keepdims=True)
                share, end, mean, sd = (
                    np.take_along_axis(values, leaf, axis=1)
                    for values in (shares, ends, batch.linear, sds)
                )
                within = np.clip(1 - (end - probability) / np.maximum(share, EDGE), EDGE, 1 - EDGE)
                result[repeat, batch.draws] = (mean + sd * ndtri(within))[:, 0]
        return result.reshape(len(probabilities), *self.shape, len(rows))

    def own(self, rows: Rows, target: Array, changes: Array | None = None) -> Array:
        """`changes` (draw, row) are added to the leaves' means."""
        result, share = np.empty((self._count, len(rows))), np.array(self._size_share or np.nan)
        for batch in self._batches(rows):
            leaf, exact = self._leaves(batch, rows).given(rows, target, batch.draws)
            if changes is not None:
                leaf = leaf._replace(centres=leaf.centres + changes[batch.draws, None])
            result[batch.draws] = own_values(leaf, exact, rows, share, batch.draws)
        return self._by_chain(result)

    def moments(self, rows: Rows) -> tuple[Array, Array]:
        """The mean and variance of a new observation, over all draws."""
        first, second = np.zeros((2, len(rows)))
        for batch in self._batches(rows):
            shares = np.exp(batch.log_shares) / self._count
            first += (shares * batch.linear).sum(axis=(0, 1))
            second += (shares * (batch.linear**2 + np.exp(self._noise(batch, rows)))).sum((0, 1))
        return first, second - first**2

    def _response(self, batch: _Batch) -> tuple[Array, Array | float]:
        return batch.linear, 1.0

    def _log_density(self, batch: _Batch, rows: Rows, target: Array) -> Array:
        return self._leaves(batch, rows).log_density(rows, target)

    def _leaves(self, batch: _Batch, rows: Rows) -> Parts:
        return Parts(batch.log_shares, batch.linear, self._noise(batch, rows), NORMAL)

    def _noise(self, batch: _Batch, rows: Rows) -> Array:
        """Log variances: (draw, leaf, row)."""
        factors = log_size_factor(self._size_share, rows.sizes)
        return self._log_variances[batch.leaves, None] + factors


class LogisticDraws(_TreeDraws):
    def observations(self, rows: Rows, probabilities: Array) -> Array:
        return (probabilities[..., None] > 1 - self.mean(rows)).astype(float)

    def own(self, rows: Rows, target: Array) -> Array:
        """One yes or no cannot show that an area differs from those like it."""
        return self.mean(rows)

    def moments(self, rows: Rows) -> tuple[Array, Array]:
        mean = self.mean(rows).mean(axis=(0, 1))
        return mean, mean * (1 - mean)

    def opposite(self) -> LogisticDraws:
        """The draws of 1 less the target."""
        return LogisticDraws({**self._arrays, "coefficients": -self._coefficients}, self._spec)

    def _response(self, batch: _Batch) -> tuple[Array, Array | float]:
        chances = expit(batch.linear)
        return chances, chances * (1 - chances)

    def _log_density(self, batch: _Batch, rows: Rows, target: Array) -> Array:
        return logsumexp(batch.log_shares + log_expit((2 * target - 1) * batch.linear), axis=1)


class WidenedDraws:
    """The trees' draws, with a discrepancy in their means.

    New observations stay as they are, since the trees took any pattern that they missed for noise.
    """

    def __init__(self, trees: GaussianDraws | LogisticDraws, discrepancy: Discrepancy) -> None:
        self._trees, self._discrepancy = trees, discrepancy
        self.shape, self.shares = trees.shape, trees.shares
        self.log_density, self.observations = trees.log_density, trees.observations
        self._binary, self._count = isinstance(trees, LogisticDraws), int(np.prod(trees.shape))

    def mean(self, rows: Rows) -> Array:
        mean, change = self._trees.mean(rows), self._changes(rows)
        # To first order this adds to the logit. It is odd in the change, and stays within 0 and 1.
        return mean + (mean * (1 - mean) * np.tanh(change) if self._binary else change)

    def gradient(self, rows: Rows) -> Array:
        gradient = self._trees.gradient(rows)
        own = self._discrepancy.gradient(rows, self._count).reshape(gradient.shape)
        if not self._binary:
            return gradient + own
        mean, pull = self._trees.mean(rows)[..., None], np.tanh(self._changes(rows))[..., None]
        return gradient * (1 + (1 - 2 * mean) * pull) + mean * (1 - mean) * (1 - pull**2) * own

    def own(self, rows: Rows, target: Array) -> Array:
        if isinstance(self._trees, LogisticDraws):
            return self.mean(rows)
        return self._trees.own(rows, target, self._discrepancy.values(rows, self._count))

    def _changes(self, rows: Rows) -> Array:
        return self._discrepancy.values(rows, self._count).reshape(*self.shape, len(rows))


class TwoClassDraws:
    """Implements `protocol.ClassDraws`."""

    def __init__(self, first: Draws, second: Draws) -> None:
        self._first, self._second = first, second
        self.shape = second.shape

    def mean(self, rows: Rows) -> Array:
        return _both(self._second.mean(rows), total=1)

    def gradient(self, rows: Rows) -> Array:
        return _both(self._second.gradient(rows), total=0)

    def log_density(self, rows: Rows, target: Array) -> Array:
        return self._second.log_density(rows, target)

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        return _both(self._second.observations(rows, probabilities), total=1)

    def shares(self, rows: Rows) -> Array:
        return self._second.shares(rows)

    def of_class(self, number: int) -> Draws:
        return (self._first, self._second)[number]


def _both(second: Array, total: float) -> Array:
    return np.stack([total - second, second], axis=-1)
