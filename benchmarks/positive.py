"""Whether the positive family's predictions add up, and its intervals hold the true means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from . import layers, maps, methods, report, workers
from .accuracy import FOLDS, folds_of
from .layers import Array, Layer
from .methods import ours
from .methods.estimates import from_draws
from .noise import EFFORT
from .options import Options
from .report import Record

HOMICIDE = "us_homicide_wide", "HR90", "RD90 PS90 UE90 DV90 MA90"
REAL = {  # the layer, target, inputs and weights
    "HR90, by population": (*HOMICIDE, "PO90"),
    "HR90": (*HOMICIDE, None),
    "Lucas prices": ("lucas_houses", "price", None, None),
    "Zinc": ("meuse", "zinc", "dist elev om ffreq", None),
}
SALES = 2000
KINDS = ("gamma", "lognormal", "zero-heavy")


def run(options: Options) -> None:
    if "ours" not in options.methods:
        print("Skipping positive: it measures only ours.")
        return
    results: Record = {}
    paragraphs = ["## Positive targets", *_real(options, results), *_simulated(options, results)]
    print(report.publish(options.output, "positive", paragraphs, results))


def _real(options: Options, results: Record) -> Iterator[str]:
    files = list(dict.fromkeys(file for file, *_ in REAL.values()))
    present = layers.available(files, files)
    names = [name for name in REAL if REAL[name][0] in present]
    tasks = [(name, family) for name in names for family in ("continuous", "positive")]
    for (name, family), ratio in zip(tasks, workers.each(total, tasks, options.jobs)):
        results[f"{name}, {family}"] = ratio
        target = f"{name}, {family}: predictions add up to within 3% of the observed"
        yield report.verdict(target, abs(ratio - 1) <= 0.03, f"{ratio:.3f} of it")
    if "meuse" in present and "kriging" in options.methods:
        errors = workers.each(zinc_errors, [(fold,) for fold in range(FOLDS)], options.jobs)
        own, kriged = results["Zinc RMSE"] = np.sqrt(
            np.mean(np.hstack(list(errors)) ** 2, 1)
        ).tolist()
        target = "Zinc: held-out RMSE no worse than kriging of the logs"
        yield report.verdict(target, own <= kriged, f"{own:.1f} against {kriged:.1f}")


def _simulated(options: Options, results: Record) -> Iterator[str]:
    rows, verdicts = [], []
    for kind in KINDS:
        tasks = [(number, kind) for number in range(options.maps)]
        results[kind] = list(workers.each(measure, tasks, options.jobs))
        ratio, *shares = np.mean(np.array(results[kind], float), axis=0)
        rows.append([kind, f"{ratio:.3f}", *(f"{share:.0%}" for share in shares)])
        met, target = 0.85 <= shares[0] <= 0.95, f"85 to 95% of means are covered: {kind}"
        verdicts.append(report.verdict(target, met, f"{shares[0]:.0%}"))
    yield f"The sum over the true sum, and the coverage of 90% intervals, on {options.maps} maps."
    yield report.table(["Noise", "Sum", "Means", "Derivatives", "Sum of means"], rows)
    yield "\n".join(verdicts)


def read(name: str) -> tuple[Layer, Array | None]:
    """The complete rows, and their weights."""
    file, target, named, weights = REAL[name]
    frame = layers.frame_of(file)
    described = layers.description(file)
    inputs = named.split() if named else described["inputs"]
    if file == "lucas_houses":
        frame = frame.sample(SALES, random_state=0)
    frame = frame.dropna(subset=[target, *inputs])
    layer = replace(layers.from_frame(frame, target, inputs), family="positive")
    return layer, frame[weights].to_numpy(float) if weights else None


def total(name: str, family: str) -> float:
    """The predictions' sum over the observed one."""
    layer, weights = read(name)
    model = ours.fit(replace(layer, family=family), weights, **EFFORT)
    means = model.predict(layer.columns())["pred_mean"]
    return float(means.sum() / layer.target.sum())


def zinc_errors(fold: int) -> Array:
    """Ours and kriging's: (2, held-out row)."""
    layer = read("Zinc")[0]
    held_out = folds_of(len(layer.target)) == fold
    train, test = layer.rows(~held_out), layer.rows(held_out)
    kriged = methods.load("kriging").means_from_logs(train, test)
    return np.array([ours.predict(train, test).mean, kriged]) - test.target


def measure(number: int, kind: str) -> list[float | None]:
    """The sum over the true one, then the share covered of means, derivatives and sums."""
    simulated, rng = maps.simulate(number), np.random.default_rng([number, 2])
    signal = simulated.true_means
    slope = 0.6 / signal.std()
    truth = 50 * np.exp(slope * (signal - signal.mean()))
    sizes = simulated.population / 1500
    if kind == "gamma":
        target = truth * rng.gamma(2 * sizes, 0.5 / sizes)
    elif kind == "lognormal":
        target = truth * rng.lognormal(-0.32, 0.8, len(truth))
    elif number % 2:  # a Poisson number of gamma amounts
        events = 0.9 * sizes * np.sqrt(truth / 50)
        target = truth / events * rng.gamma(3 * rng.poisson(events), 1 / 3)
    else:
        some = expit(0.4 + np.log(truth / 50))
        target = truth / some * (rng.random(len(truth)) < some) * rng.weibull(2, len(truth))
        target /= np.sqrt(np.pi) / 2
    layer = replace(simulated.layer, target=target, family="positive")
    model = ours.fit(layer, simulated.population, **EFFORT)
    means = np.concatenate(model.mean_draws(layer.columns()))
    slopes = np.concatenate(model.derivative_draws(layer.columns()))
    pairs = [
        (means, truth),
        (slopes, slope * truth[:, None] * simulated.true_derivatives),
        (means.sum(axis=1), truth.sum()),
    ]
    covered = [from_draws(draws).coverage(true) for draws, true in pairs]
    return [float(means.mean(axis=0).sum() / truth.sum()), *covered]
