"""Wild amounts and counts, with zeros, fractions, bounds and errors, end in finite answers."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.generative import censor, draw_rows
from mixexp.engines import rjmcmc
from mixexp.runtime.control import Control
from mixexp.spec.settings import Settings
from tests.api.wild import amounts, cases, pick


def problem(seed):
    rng, family = np.random.default_rng(seed), ("positive", "count", "binomial")[seed % 3]
    rows = draw_rows(pick(rng, 12, 30, 80), 2, rng)
    signal, sizes = rows.inputs[:, 0], rows.sizes ** pick(rng, 0, 1, 8)
    if family == "positive":
        target = abs(amounts(rng, signal))
        target *= (rng.random(len(rows)) < pick(rng, 1, 1, 0.5, 0.1)) | (target == target.max())
        target /= target.mean()
        errors = pick(rng, 0, 1e-6, 0.3, 1e3) * pick(rng, target, 1) * rng.random(len(rows))
        errors[::4] = np.nan
        rows = pick(rng, rows, replace(rows, errors=errors[:, None]))
    else:
        sizes = np.ceil(sizes * pick(rng, 1, 30, 1e7))
        target = cases(rng, signal, sizes, {"family": family, "exposure": "size"})
        target *= pick(rng, 1, 1, 1 / 3, rng.random(len(rows)) < 0.6)
    low, high = np.quantile(target, [0.2, 0.8])
    ranges = [(-np.inf, low), (high, np.inf)][pick(rng, slice(0), slice(1), slice(1, 2), slice(2))]
    rows, target = censor(replace(rows, sizes=sizes), target, ranges * bool(low < high))
    target = np.minimum(target, sizes) if family == "binomial" else target
    return rows, target, Settings(family=family, chains=1, overdispersion=pick(rng, True, False))


def not_finite(seed, **effort):
    rows, target, settings = problem(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        draws = rjmcmc.sample(rows, target, replace(settings, **effort), Control()).draws
        found = {
            "mean": draws.mean(rows),
            "gradient": draws.gradient(rows),
            "density": draws.log_density(rows, target),
            "own": draws.own(rows, target),
            "observations": draws.observations(rows, np.full((1, *draws.shape), 0.9)),
        }
    return [name for name, values in found.items() if not np.isfinite(values).all()]


@pytest.mark.parametrize("seed", [*range(6), 13])  # in the last, an anchor strays
def test_answers_are_finite(seed):
    assert not_finite(seed, preview=True) == []
