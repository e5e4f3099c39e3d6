"""Counts, proportions and classes: held-out log scores beside the peers, and coverage."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from . import layers, maps, methods, report, workers
from .accuracy import FOLDS, convergence_note, folds_of, log_score_verdict
from .comparison import Comparison, Results
from .methods import ours
from .methods.estimates import from_draws
from .noise import EFFORT
from .options import Options
from .report import Record

PEERS = ("glm", "gwr", "forest")
UNSUPPORTED = {("us_election_2004", "gwr"), ("us_election_2004", "treed")}  # it has three classes
INTRODUCTION = """## Counts, proportions and classes

Mean log predictive mass over five folds."""
KINDS = ("counts", "counts, <5 hidden", "cases out of trials, <5 hidden", "counts, 40% extra zeros")


def run(options: Options) -> None:
    about = layers.COUNTED, PEERS, INTRODUCTION, _show, _verdicts
    comparison = Comparison("families", *about, ("treed",))
    cells = [cell for cell in comparison.cells(options) if cell not in UNSUPPORTED]
    tasks = [(*cell, fold) for cell in cells for fold in range(FOLDS)]
    outcomes = workers.each_timed(score_fold, tasks, options.jobs)
    for name, method in cells:
        scores, times = zip(*islice(outcomes, FOLDS))
        masses, judged = zip(*scores)
        record = {
            "log_score": float(np.concatenate(masses).mean()),
            "folds_converged": None if None in judged else sum(judged),
            "fits": [{"converged": each, "seconds": time} for each, time in zip(judged, times)],
        }
        comparison.keep(options.output, name, method, record)
    print(f"\n{comparison.publish(options.output)}")
    if "ours" in options.methods and set(options.layers) >= set(layers.COUNTED):
        print(coverage(options))


def coverage(options: Options) -> str:
    rows, verdicts, results = [], [], {}
    for kind in KINDS:
        tasks = [(number, kind) for number in range(options.maps)]
        results[kind] = list(workers.each(measure, tasks, options.jobs))
        hidden, covered, reach = np.mean(np.array(results[kind], float), axis=0)
        rows.append([kind, f"{hidden:.0%}", f"{covered:.0%}", f"{reach:.2f}"])
        target = f"85 to 95% of true rates are covered: {kind}"
        verdicts.append(report.verdict(target, 0.85 <= covered <= 0.95, f"{covered:.0%}"))
    paragraphs = [
        "## Hidden counts and extra zeros",
        f"The coverage of 90% intervals on {options.maps} maps.",
        report.table(["Target", "Hidden", "True rates", "`obs_hi` over the true one"], rows),
        "\n".join(verdicts),
    ]
    return report.publish(options.output, "counts", paragraphs, results)


def measure(number: int, kind: str) -> list[float | None]:
    """The shares hidden and covered, and the sum of `obs_hi` over that of the true 95% points."""
    simulated, rng = maps.simulate(number), np.random.default_rng([number, 3])
    signal, people = simulated.true_means, simulated.population
    rates = 0.005 * np.exp(0.5 * (signal - signal.mean()) / signal.std())
    own = rates * rng.lognormal(-0.02, 0.2, (1000, len(rates)))
    family, counted = "binomial" if "trials" in kind else "count", 0.6 if "zeros" in kind else 1
    cases = (
        rng.poisson(people * own) if family == "count" else rng.binomial(people.astype(int), own)
    )
    cases *= rng.random(own.shape) < counted
    hidden = (cases[0] < 5) & ("hidden" in kind)
    target = np.where(hidden, "<5", cases[0].astype(object))
    layer = replace(simulated.layer, target=target, family=family, exposure=people)
    model = ours.fit(layer, None, **EFFORT)
    means = from_draws(np.concatenate(model.mean_draws(layer.columns())))
    highs = model.predict(layer.columns())["obs_hi"] * people
    reach = highs.sum() / np.quantile(cases, 0.95, axis=0).sum()
    return [float(hidden.mean()), means.coverage(counted * rates), float(reach)]


def score_fold(name: str, method: str, fold: int) -> tuple[layers.Array, bool | None]:
    layer = layers.read(name)
    held_out = folds_of(len(layer.target)) == fold
    return methods.load(method).log_masses(layer.rows(~held_out), layer.rows(held_out))


def _show(record: Record) -> str:
    return f"{record['log_score']:.3f}{convergence_note(record)}"


def _verdicts(results: Results) -> Iterator[str]:
    for name, row in results.items():
        yield log_score_verdict(name, row, [p for p in PEERS if (name, p) not in UNSUPPORTED])
