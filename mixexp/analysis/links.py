"""The scale on which a family's effects add up, and what its users call a step along it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ..data.schema import Schema
from ..protocol import Array

TINY, NEARLY_ONE = 1e-300, 1 - 1e-15  # a mean can be rounded to 0 or 1


@dataclass(frozen=True)
class Link:
    linear: Callable[[Array], Array]  # from a mean in the user's units
    mean: Callable[[Array], Array]  # and back
    slope: Callable[[Array], Array]  # of `mean`, at a mean
    ratio: str = ""  # the name of an effect; empty where effects are only differences
    percent: bool = False  # whether a ratio is put as a change in per cent

    def shown(self, log_ratios: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(100 * np.expm1(log_ratios) if self.percent else np.exp(log_ratios))


def _rate(mean: Array) -> Array:
    return np.asarray(np.maximum(mean, TINY))


def _chance(mean: Array) -> Array:
    return np.asarray(np.clip(mean, TINY, NEARLY_ONE))


IDENTITY = Link(np.asarray, np.asarray, np.ones_like)
LOG = Link(lambda mean: np.log(_rate(mean)), np.exp, _rate, "rate ratio")
LOGIT = Link(
    lambda mean: logit(_chance(mean)), expit, lambda m: _chance(m) * (1 - _chance(m)), "odds ratio"
)
PERCENT = replace(LOG, ratio="difference in per cent", percent=True)


def link_of(schema: Schema) -> Link:
    if schema.kind.measured:
        return PERCENT if schema.kind.ratios else IDENTITY
    return LOGIT if schema.kind.probability else LOG
