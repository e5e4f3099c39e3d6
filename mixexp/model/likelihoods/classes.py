"""A softmax. Given Pólya-Gamma variables, one class's logit is a linear model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from ...protocol import Array, Draws, Rows
from ...spec.settings import Settings
from ..parameters import Working
from ..predictor import Predictor
from .base import Fit, Likelihood
from .link import MOST_SPREAD, Linked
from .polya_gamma import draw_polya_gamma


class Classes(Linked):
    """Each class but the reference has a predictor."""

    @classmethod
    def chosen(cls, rows: Rows, target: Array, settings: Settings, classes: int) -> Likelihood:
        # Against a rare class, every other's logit would be uncertain in the same way.
        return cls.against(int(np.bincount(target.astype(int)).argmax()), target, classes)

    @classmethod
    def against(cls, reference: int, target: Array, classes: int) -> Classes:
        counts = np.bincount(target.astype(int), minlength=max(classes, 2)) + 0.5
        centres = np.log(np.delete(counts, reference) / counts[reference])
        return cls(centres, MOST_SPREAD, reference, True, False)

    def working(self, fit: Fit, rng: np.random.Generator) -> Working:
        offset, signs = self._against_the_rest(fit)
        precisions = draw_polya_gamma(offset + self.spread * fit.predictor, rng)
        response = (0.5 * signs / precisions - offset) / self.spread
        return Working(response, precisions * self.spread**2)

    def conditional(self, fit: Fit) -> Callable[[Array], Array]:
        offset, signs = self._against_the_rest(fit)
        return lambda predictor: -np.logaddexp(0, -signs * (offset + self.spread * predictor))

    def log_likelihood(self, fit: Fit) -> float:
        observed = fit.target.astype(int), np.arange(len(fit.target))
        return float(log_softmax(self.logits(fit.predictors), axis=0)[observed].sum())

    def sparse(self, fit: Fit) -> bool:
        return True

    def draws(self, predictors: Sequence[Predictor]) -> Draws:
        return SoftmaxDraws(predictors, self)

    def logits(self, predictors: list[Array]) -> Array:
        """Of every class, along a new first axis."""
        linears = [self.linear(values, number) for number, values in enumerate(predictors)]
        return np.insert(linears, self.reference, 0.0, axis=0)

    def _against_the_rest(self, fit: Fit) -> tuple[Array, Array]:
        """The offset of this class's logit against the rest, and ±1 for whether a row is in it."""
        own = fit.number + (fit.number >= self.reference)
        rest = logsumexp(np.delete(self.logits(fit.predictors), own, axis=0), axis=0)
        return self.centres[fit.number] - rest, np.where(fit.target == own, 1, -1)


class SoftmaxDraws:
    """Implements `protocol.ClassDraws`."""

    def __init__(self, predictors: Sequence[Predictor], link: Classes) -> None:
        self._predictors, self._link = predictors, link
        self.shape = predictors[0].shape

    def mean(self, rows: Rows) -> Array:
        return np.moveaxis(softmax(self._logits(rows), axis=0), 0, -1)

    def gradient(self, rows: Rows) -> Array:
        chances = softmax(self._logits(rows), axis=0)[..., None]
        slopes = [self._link.spread * predictor.gradient(rows) for predictor in self._predictors]
        gains = np.insert(slopes, self._link.reference, 0.0, axis=0)
        gains -= (chances * gains).sum(axis=0)
        return np.moveaxis(chances * gains, 0, -1)

    def log_density(self, rows: Rows, target: Array) -> Array:
        log_chances = np.moveaxis(log_softmax(self._logits(rows), axis=0), 0, -1)
        return log_chances[..., np.arange(len(rows)), target.astype(int)]

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        """1 for the class observed, along the last axis, and 0 for the others."""
        reached = self.mean(rows).cumsum(axis=-1) >= probabilities[..., None, None]
        return np.diff(reached, axis=-1, prepend=False).astype(float)

    def shares(self, rows: Rows) -> Array:
        return self.of_class(self._link.reference).shares(rows)

    def of_class(self, number: int) -> Draws:
        # The reference has no predictor, so it borrows that of the next commonest class.
        reference = self._link.reference
        own = self._link.centres.argmax() if number == reference else number - (number > reference)
        return _OneClass(self, number, self._predictors[int(own)])

    def _logits(self, rows: Rows) -> Array:
        return self._link.logits([predictor.mean(rows) for predictor in self._predictors])


class _OneClass:
    def __init__(self, whole: SoftmaxDraws, number: int, predictor: Predictor) -> None:
        self._whole, self._number = whole, number
        self.shape, self.shares = whole.shape, predictor.shares

    def mean(self, rows: Rows) -> Array:
        return self._whole.mean(rows)[..., self._number]

    def gradient(self, rows: Rows) -> Array:
        return self._whole.gradient(rows)[..., self._number]

    def log_density(self, rows: Rows, target: Array) -> Array:
        chances = self._whole.mean(rows)
        others = np.delete(chances, self._number, axis=-1).sum(axis=-1)
        return np.log(np.where(target == 1, chances[..., self._number], others))

    def observations(self, rows: Rows, probabilities: Array) -> Array:
        return (probabilities[..., None] > 1 - self.mean(rows)).astype(float)
