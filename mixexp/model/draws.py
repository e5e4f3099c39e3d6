"""`protocol.Draws` for each family, from the recorded draws of its blends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax, stdtrit

from ..protocol import Array, Draws, Rows
from .blend import Blend
from .families import Link
from .form import Form
from .noise import log_size_factor, student_log_density, trend_variables


def draws_of(recorded: Sequence[Mapping[str, Array]], form: Form) -> Draws:
    if form.link is None:
        return (SwitchDraws if form.switching else ContinuousDraws)(recorded[0], form)
    blends = [Blend(arrays, form) for arrays in recorded]
    if len(blends) != len(form.link.centres):
        raise ValueError("The blends do not match the classes.")
    if form.link.family == "classes":
        return SoftmaxDraws(blends, form.link)
    dispersion = recorded[0].get("dispersion", np.zeros(blends[0].shape))
    return CountedDraws(blends[0], form.link, dispersion.astype(float))


class ContinuousDraws(Blend):
    def __init__(self, arrays: Mapping[str, Array], form: Form) -> None:
        super().__init__(arrays, form)
        self._trend = arrays["noise_trend"].astype(float)
        self._log_variance, self._degrees, self._size_share = (
            arrays[name].astype(float)[..., None]
            for name in ("log_variance", "degrees", "size_share")
        )

    def log_density(self, rows: Rows, target: Array) -> Array:
        errors = target - self.mean(rows)
        return student_log_density(errors**2, self._log_variances(rows), self._degrees)

    def observations(self, rows: Rows, levels: Array) -> Array:
        standard = stdtrit(self._degrees, levels[..., None])
        return self.mean(rows) + standard * np.exp(0.5 * self._log_variances(rows))

    def _log_variances(self, rows: Rows) -> Array:
        return self._shared_log_variances(rows) + self.levels(rows)

    def _shared_log_variances(self, rows: Rows) -> Array:
        common = log_size_factor(self._size_share, rows.sizes) + self._log_variance
        return common + self._trend @ trend_variables(rows)


class SwitchDraws(ContinuousDraws):
    """One expert alone makes each observation. The mean is still the blend's."""

    def log_density(self, rows: Rows, target: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        degrees, result = self._degrees.reshape(-1, 1, 1), np.empty((len(shared), len(rows)))
        for draws, shares, means, own in self.by_expert(rows):
            each = student_log_density((target - means) ** 2, shared[draws] + own, degrees[draws])
            result[draws] = logsumexp(each + np.log(shares), axis=1)
        return self._by_chain(result)

    def observations(self, rows: Rows, levels: Array) -> Array:
        shared = self._shared_log_variances(rows).reshape(-1, 1, len(rows))
        standard = stdtrit(self._degrees[..., 0], levels).reshape(len(levels), -1).T[..., None]
        # With the levels, these form a lattice that spreads evenly over experts and quantiles.
        picks = (levels * levels.size * np.sqrt(2) % 1).reshape(len(levels), -1).T
        result = np.empty((len(shared), len(levels), len(rows)))
        for draws, shares, means, own in self.by_expert(rows):
            passed = shares[:, None, :-1].cumsum(axis=2) < picks[draws, :, None, None]
            centres, scales = (
                np.take_along_axis(values, passed.sum(axis=2), axis=1)
                for values in (means, np.exp(0.5 * (shared[draws] + own)))
            )
            result[draws] = centres + scales * standard[draws]
        return np.moveaxis(self._by_chain(result), 2, 0)


class CountedDraws:
    def __init__(self, blend: Blend, link: Link, dispersion: Array) -> None:
        self._blend, self._link, self._dispersion = blend, link, dispersion
        self.shape = blend.shape

    def mean(self, rows: Rows) -> Array:
        return self._link.scatter.mean(self._linear(rows))

    def gradient(self, rows: Rows) -> Array:
        slopes = self._link.spread * self._link.scatter.slope(self._linear(rows))
        return slopes[..., None] * self._blend.gradient(rows)

    def log_density(self, rows: Rows, target: Array) -> Array:
        dispersion = self._dispersion[..., None]
        return self._link.scatter.log_mass(target, rows.sizes, self._linear(rows), dispersion)

    def observations(self, rows: Rows, levels: Array) -> Array:
        """Simulated, since these quantiles are slow. Each row starts the same random stream."""
        linear, result = self._linear(rows), np.full((len(rows), *levels.shape), np.nan)
        for row in np.flatnonzero(rows.sizes > 0):
            size, rng = rows.sizes[row], np.random.default_rng(0)
            repeated = np.broadcast_to(linear[..., row], levels.shape)
            result[row] = self._link.scatter.simulate(size, repeated, self._dispersion, rng) / size
        return np.moveaxis(result, 0, -1)

    def shares(self, rows: Rows) -> Array:
        return self._blend.shares(rows)

    def _linear(self, rows: Rows) -> Array:
        return self._link.linear(self._blend.mean(rows))


class SoftmaxDraws:
    """Implements `protocol.ClassDraws`."""

    def __init__(self, blends: Sequence[Blend], link: Link) -> None:
        self._blends, self._link = blends, link
        self.shape = blends[0].shape

    def mean(self, rows: Rows) -> Array:
        return np.moveaxis(softmax(self._logits(rows), axis=0), 0, -1)

    def gradient(self, rows: Rows) -> Array:
        chances = softmax(self._logits(rows), axis=0)[..., None]
        slopes = [self._link.spread * blend.gradient(rows) for blend in self._blends]
        gains = np.insert(slopes, self._link.reference, 0.0, axis=0)
        gains -= (chances * gains).sum(axis=0)
        return np.moveaxis(chances * gains, 0, -1)

    def log_density(self, rows: Rows, target: Array) -> Array:
        log_chances = np.moveaxis(log_softmax(self._logits(rows), axis=0), 0, -1)
        return log_chances[..., np.arange(len(rows)), target.astype(int)]

    def observations(self, rows: Rows, levels: Array) -> Array:
        """1 for the class observed, along the last axis, and 0 for the others."""
        reached = self.mean(rows).cumsum(axis=-1) >= levels[..., None, None]
        return np.diff(reached, axis=-1, prepend=False).astype(float)

    def shares(self, rows: Rows) -> Array:
        return self.of_class(self._link.reference).shares(rows)

    def of_class(self, number: int) -> Draws:
        # The reference has no blend of its own, so it borrows that of the next commonest class.
        reference = self._link.reference
        own = self._link.centres.argmax() if number == reference else number - (number > reference)
        return _OneClass(self, number, self._blends[int(own)])

    def _logits(self, rows: Rows) -> Array:
        return self._link.logits([blend.mean(rows) for blend in self._blends])


class _OneClass:
    def __init__(self, whole: SoftmaxDraws, number: int, blend: Blend) -> None:
        self._whole, self._number, self._blend = whole, number, blend
        self.shape = whole.shape

    def mean(self, rows: Rows) -> Array:
        return self._whole.mean(rows)[..., self._number]

    def gradient(self, rows: Rows) -> Array:
        return self._whole.gradient(rows)[..., self._number]

    def log_density(self, rows: Rows, target: Array) -> Array:
        chances = self._whole.mean(rows)
        others = np.delete(chances, self._number, axis=-1).sum(axis=-1)
        return np.log(np.where(target == 1, chances[..., self._number], others))

    def observations(self, rows: Rows, levels: Array) -> Array:
        return (levels[..., None] > 1 - self.mean(rows)).astype(float)

    def shares(self, rows: Rows) -> Array:
        return self._blend.shares(rows)
