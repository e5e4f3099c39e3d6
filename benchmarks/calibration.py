"""Simulation-based calibration (Talts and others, 2018) of the whole sampler, warm-up included.

Where data come from the model's own prior, the truth's rank among posterior draws is uniform.
"""

from __future__ import annotations

import numpy as np
from scipy.stats import chisquare

from mixexp.engines.rjmcmc.sampler import sample
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.field import Field
from mixexp.model.terms.smooths import Smooths
from mixexp.protocol import Array, Rows
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings

from . import report, workers
from .generative import draw_rows, draw_states, draw_target, mean_of
from .options import Options

# The default prior on the noise is too vague to simulate from, and fewer experts keep this quick.
PRIORS = Priors(max_experts=8, noise_shape=4, noise_rate=1)
REPLICATES, ROWS, SWEEPS, DRAWS, BINS = 150, 30, 150, 9, 5
FALSE_ALARMS = 0.01


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping calibration: it measures only ours.")
        return
    records = list(workers.each(measure, [(n,) for n in range(REPLICATES)], options.jobs))
    rows, p_values = [], []
    for name in records[0]:
        counts = np.bincount([r[name] * BINS // (DRAWS + 1) for r in records], minlength=BINS)
        p_values.append(float(chisquare(counts).pvalue))
        rows.append([name, *map(str, counts), f"{p_values[-1]:.2f}"])
    paragraphs = [
        "## Simulation-based calibration",
        f"How often the truth fell in each fifth of the draws, over {REPLICATES} data sets.",
        report.table(["", *(str(n + 1) for n in range(BINS)), "χ² p-value"], rows),
        report.verdict(
            "ranks are uniform",
            min(p_values) > FALSE_ALARMS / len(p_values),
            f"the least of {len(p_values)} p-values is {min(p_values):.3f}",
        ),
    ]
    print(report.publish(options.output, "calibration", paragraphs, records))


def measure(number: int) -> dict[str, int]:
    """The rank of each true quantity among draws spread along one chain."""
    rng = np.random.default_rng(number)
    rows, fresh = draw_rows(ROWS, 2, rng), draw_rows(1, 2, rng)
    field = Field.covering(rows.places)
    spec = ModelSpec((field, Smooths.of(rows, field)))
    truth = draw_states(rows, spec, PRIORS, rng)
    target = draw_target(rows, spec, truth, rng)
    fit = sample(
        rows, target, Settings(seed=number, chains=1, max_sweeps=SWEEPS, priors=PRIORS), Control()
    )

    def true_mean(at: Rows, shift: float | Array = 0.0) -> float:
        moved = Rows(at.inputs + shift, at.places, at.sizes)
        return float(mean_of(moved, spec, truth)[0])

    def true_slope(at: Rows) -> float:
        step = np.array([1e-6, 0])
        return (true_mean(at, step) - true_mean(at, -step)) / 2e-6

    def rank(draws: Array, value: float) -> int:
        kept = draws.ravel()[np.linspace(0, draws.size - 1, DRAWS, dtype=int)]
        return int((kept < value).sum() + rng.integers((kept == value).sum() + 1))

    seen = rows[:1]
    return {
        "Mean at a fitted row": rank(fit.draws.mean(seen), true_mean(seen)),
        "Mean at a new row": rank(fit.draws.mean(fresh), true_mean(fresh)),
        "Derivative at a fitted row": rank(fit.draws.gradient(seen)[..., 0], true_slope(seen)),
        "Derivative at a new row": rank(fit.draws.gradient(fresh)[..., 0], true_slope(fresh)),
        "Number of experts": rank(fit.traces["experts"], truth[0].structure.experts),
    }
