"""Measures the figures in docs/variational.md. It reads the benchmarks' layers.

python -m docs.examples.variational_figures [coverage] [speed]
"""

from __future__ import annotations

import sys
import time

import geopandas
import numpy as np
from scipy.special import logsumexp

from benchmarks import layers
from benchmarks.methods import ols
from benchmarks.methods.estimates import from_draws, in_own_units
from mixexp import variational
from mixexp.analysis.prediction import stratified_levels
from mixexp.control import Control
from mixexp.protocol import Array, Rows, row_blocks
from mixexp.settings import Settings

FOLDS = 5


def rows_of(layer: layers.Layer) -> Rows:
    return Rows(layer.inputs, layer.places, np.ones(len(layer.target)))


def fit(layer: layers.Layer) -> tuple[variational.Run, float]:
    """The run, and its processor time."""
    scaled, started = layer.standardised(layer), time.process_time()
    run = variational.sample(rows_of(scaled), scaled.target, Settings(seed=1), Control())
    return run, time.process_time() - started


def covered(draws: Array, truth: Array) -> Array:
    low, high = np.quantile(draws.reshape(-1, *truth.shape), [0.05, 0.95], axis=0)
    return (low <= truth) & (truth <= high)


def folds(layer: layers.Layer, count: int) -> list[tuple[layers.Layer, layers.Layer]]:
    fold = np.random.default_rng(0).permutation(len(layer.target)) % count
    return [(layer.rows(fold != number), layer.rows(fold == number)) for number in range(count)]


def coverage(name: str) -> str:
    layer = layers.read(name)
    (run, seconds), rows = fit(layer), rows_of(layer.standardised(layer))
    truth = geopandas.read_file(layers.DATA / f"{name}.gpkg")["true_mean"].to_numpy()
    means = layer.target.mean() + layer.target.std() * run.draws.mean(rows)
    slopes = from_draws(in_own_units(layer, np.concatenate(run.draws.gradient(rows))))
    new = []
    for train, test in folds(layer, FOLDS):
        draws, held = fit(train)[0].draws, test.standardised(train)
        observations = draws.observations(rows_of(held), stratified_levels(*draws.shape))
        new.append(covered(observations, held.target))
    true_slopes = np.asarray(layer.true_derivatives)
    return (
        f"{name}: mean {covered(means, truth).mean():.2f}, "
        f"derivatives {slopes.coverage(true_slopes):.2f}, new {np.concatenate(new).mean():.2f}, "
        f"derivative RMSE {slopes.rmse(true_slopes):.3f}, {len(run.best_tree.depths)} leaves, "
        f"{seconds:.0f} s, {run.convergence}"
    )


def speed(name: str) -> str:
    layer = layers.read(name)
    whole, seconds = fit(layer)
    train, test = folds(layer, FOLDS)[0]
    draws, held = fit(train)[0].draws, test.standardised(train)
    count, rows = int(np.prod(draws.shape)), rows_of(held)
    scores = [
        logsumexp(draws.log_density(rows[block], held.target[block]), axis=(0, 1))
        for block in row_blocks(len(rows), count)
    ]
    score = np.concatenate(scores).mean() - np.log(count)
    baseline = ols.predict(train, test).log_density.mean() + np.log(train.target.std())
    return (
        f"{name}: {seconds:.0f} s, {len(whole.best_tree.depths)} leaves, "
        f"log score {score:.3f}, OLS {baseline:.3f}, {whole.convergence}"
    )


if __name__ == "__main__":
    studies = {"coverage": (coverage, layers.SIMULATED), "speed": (speed, layers.TIMED)}
    for study, names in (studies[wanted] for wanted in sys.argv[1:] or studies):
        for name in layers.available(names, names):
            sys.stdout.write(study(name) + "\n")
