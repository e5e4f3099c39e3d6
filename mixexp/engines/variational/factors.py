"""The conjugate factors of the variational posterior, and what each costs the bound."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, gammaln

from ...protocol import Array


@dataclass(frozen=True)
class Gamma:
    shape: Array
    rate: Array

    @property
    def mean(self) -> Array:
        return self.shape / self.rate

    @property
    def log_mean(self) -> Array:
        """The mean of the log."""
        return digamma(self.shape) - np.log(self.rate)

    def divergence(self, shape: float, rate: Array | float, log_rate: Array | float) -> float:
        """From a Gamma prior whose own rate has that mean and that mean log."""
        own = self.shape * (np.log(self.rate) - 1) - gammaln(self.shape)
        prior = shape * log_rate - gammaln(shape) - rate * self.mean
        return float((own - prior + (self.shape - shape) * self.log_mean).sum())


@dataclass(frozen=True)
class Hierarchy:
    """The prior of all the gates' or all the leaves' coefficients.

    Each node's are N(centre, diag 1 / precision), with centre ~ N(0, centre_sd²). A precision is
    Gamma(½, rate), and its rate Gamma(½, 1 / scale²): conjugate, and half-Cauchy for the sd.
    """

    centre_sd: float  # 0 for gates, whose sign is arbitrary
    scales: Array  # (precision,)
    owners: Array  # (regressor,): which precision each regressor uses


@dataclass(frozen=True)
class Normal:
    """The nodes' coefficients jointly with their centre, given which they are independent.

    A separate factor for the centre would be far too sure of an effect that all leaves share.
    """

    means: Array  # (node, regressor)
    covariances: Array  # (node, regressor, regressor)
    centre: Array  # (regressor,)
    centre_covariance: Array  # (regressor, regressor)
    links: Array  # (node, regressor, regressor): each node's covariance with the centre
    log_determinant: float  # of the joint covariance

    @classmethod
    def given(cls, grams: Array, shifts: Array, precisions: Array, centre_sd: float) -> Normal:
        """The posterior when each node's log likelihood is shiftᵀw - ½ wᵀ gram w."""
        regressors = len(precisions)
        own = np.linalg.inv(grams + np.diag(precisions))
        means = (own @ shifts[..., None])[..., 0]
        log_determinant = float(np.linalg.slogdet(own)[1].sum())
        if not centre_sd:
            nothing = np.zeros((regressors, regressors))
            return cls(means, own, nothing[0], nothing, np.zeros_like(own), log_determinant)
        follows = own * precisions
        shared = np.linalg.inv(np.eye(regressors) / centre_sd**2 + (grams @ follows).sum(axis=0))
        centre, links = shared @ (precisions * means.sum(axis=0)), follows @ shared
        return cls(
            means + follows @ centre,
            own + links @ follows.swapaxes(1, 2),
            centre,
            shared,
            links,
            log_determinant + float(np.linalg.slogdet(shared)[1]),
        )

    @property
    def departures(self) -> Array:
        """The expected squared distance from the centre, summed over the nodes: (regressor,)."""
        variances = (self.covariances - 2 * self.links + self.centre_covariance).diagonal(0, 1, 2)
        return ((self.means - self.centre) ** 2 + variances).sum(axis=0)


@dataclass(frozen=True)
class Nodes:
    """The factors of one `Hierarchy`."""

    normal: Normal
    precisions: Gamma
    rates: Gamma

    @classmethod
    def given(cls, grams: Array, shifts: Array, precisions: Array, prior: Hierarchy) -> Nodes:
        """Updates each factor in turn, from the precisions' present means."""
        normal = Normal.given(grams, shifts, precisions[prior.owners], prior.centre_sd)
        rates = Gamma(np.ones(len(precisions)), precisions + prior.scales**-2)
        counts = len(grams) * np.bincount(prior.owners)
        squares = np.bincount(prior.owners, normal.departures)
        return cls(normal, Gamma((1 + counts) / 2, rates.mean + squares / 2), rates)

    def divergence(self, prior: Hierarchy) -> float:
        normal, precisions, rates = self.normal, self.precisions, self.rates
        count = len(normal.means)
        if not count:
            return 0.0
        twice = precisions.mean[prior.owners] @ normal.departures - normal.log_determinant
        twice -= count * precisions.log_mean[prior.owners].sum() + normal.means.size
        if prior.centre_sd:
            squares = normal.centre @ normal.centre + normal.centre_covariance.trace()
            twice += squares / prior.centre_sd**2
            twice += len(normal.centre) * (2 * np.log(prior.centre_sd) - 1)
        return (
            float(twice) / 2
            + precisions.divergence(0.5, rates.mean, rates.log_mean)
            + rates.divergence(0.5, prior.scales**-2, -2 * np.log(prior.scales))
        )

    def pushed(self, earlier: Nodes, momentum: float) -> Nodes:
        """With the means carried on in the direction that they came from `earlier`."""
        now, then = self.normal, earlier.normal
        means = now.means + momentum * (now.means - then.means)
        centre = now.centre + momentum * (now.centre - then.centre)
        return replace(self, normal=replace(now, means=means, centre=centre))
