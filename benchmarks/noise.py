"""Whether the mean is the mean, and its intervals hold it, under each kind of noise."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from . import maps, report, workers
from .layers import Array
from .methods import ours
from .options import Options

KINDS = ("normal", "t", "lognormal, added", "lognormal, multiplied")
LOG_SD = 0.8
EFFORT = {"chains": 1, "max_sweeps": 200}  # enough for averages over maps
COVERED = ("Means", "Derivatives", "Sum of means")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping noise: it measures only ours.")
        return
    rows, verdicts, results = [], [], {}
    for kind in KINDS:
        tasks = [(number, kind) for number in range(options.maps)]
        results[kind] = list(workers.each(measure, tasks, options.jobs))
        bias, *covered = np.mean(results[kind], axis=0)
        shown = [f"{share:.0%}" for share in covered]
        rows.append([kind, f"{bias:+.3f}", *shown])
        met = all(0.85 <= share <= 0.95 for share in covered)
        verdicts.append(report.verdict(f"85 to 95% are covered: {kind}", met, ", ".join(shown)))
    paragraphs = [
        "## Kinds of noise",
        f"The bias in sds of the noise, and the coverage of 90% intervals, on {options.maps} maps.",
        report.table(["Noise", "Bias", *COVERED], rows),
        "\n".join(verdicts),
    ]
    print(report.publish(options.output, "noise", paragraphs, results))


def measure(number: int, kind: str, **options: Any) -> list[float]:
    """The bias, then the share of each of COVERED that its interval held."""
    simulated = maps.simulate(number)
    truth, sds = simulated.true_means, simulated.noise_sds
    if kind == "lognormal, multiplied":
        sds = truth * np.sqrt(np.expm1(LOG_SD**2))
    noise = _noise(kind, len(truth), np.random.default_rng([number, 1]))
    layer = replace(simulated.layer, target=truth + sds * noise)
    model = ours.fit(layer, simulated.population, **EFFORT, **options)
    means = np.concatenate(model.mean_draws(layer.columns()))
    slopes = np.concatenate(model.derivative_draws(layer.columns()))
    return [
        float((means.mean(axis=0) - truth).sum() / sds.sum()),
        _covered(means, truth),
        _covered(slopes, simulated.true_derivatives),
        _covered(means.sum(axis=1), truth.sum()),
    ]


def _noise(kind: str, count: int, rng: np.random.Generator) -> Array:
    """With mean 0 and variance 1."""
    if kind == "t":
        return rng.standard_t(4, count) / np.sqrt(2)
    normal = rng.standard_normal(count)
    if kind == "normal":
        return normal
    return np.expm1(LOG_SD * normal - LOG_SD**2 / 2) / np.sqrt(np.expm1(LOG_SD**2))


def _covered(draws: Array, truth: Array | float) -> float:
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    return float(np.mean((low <= truth) & (truth <= high)))
