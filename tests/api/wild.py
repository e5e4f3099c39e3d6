"""Wild but valid tables. `python -m tests.api.wild 0 1000` tries that range of seeds."""

# ruff: noqa: T201

import sys
import traceback
import warnings

import numpy as np

import mixexp

FITS = [
    {},
    {"mixing": "switch"},
    {"engine": "variational"},
    {"family": "count"},
    {"family": "binomial", "exposure": "size"},
    {"family": "binomial"},
    {"family": "binomial", "engine": "variational"},
    {"family": "classes"},
]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def amounts(rng, signal):
    """A column that follows `signal`, in one of many awkward ways."""
    count, noise = len(signal), rng.normal(size=len(signal))
    alone = np.arange(count) == rng.integers(count)
    shaped = pick(
        rng,
        signal + noise,
        np.exp(rng.uniform(2, 8) * (signal + noise).clip(-6, 6)),
        np.exp(rng.uniform(2, 8) * signal.clip(-6, 6)),
        signal + noise / rng.normal(size=count) ** 3,
        signal + 10 ** rng.uniform(3, 12) * alone,
        np.where(rng.random(count) < 0.8, 0, np.exp(signal + noise)) + alone,
        1 + 1e-9 * (signal + noise),
        signal + 10 ** rng.uniform(-12, -3) * noise,
        (signal > np.median(signal)) + 1e-6 * noise,
    )
    return shaped * 10.0 ** pick(rng, 0, 0, rng.integers(-30, 30))


def places(rng, count):
    spread = rng.uniform(0, 1e4, (count, 2))
    heaps = spread[rng.integers(pick(rng, 2, 3, 6), size=count)]
    apart = np.vstack([spread[1:] / 1e4, [[2e5, 3e5]]])
    return 3e5 + pick(rng, spread, heaps, heaps + 1e-7 * spread, spread * [1, 0], apart)


def cases(rng, signal, sizes, options):
    linear = pick(rng, 0, 1, 4, 1000) * signal.clip(-5, 5) + pick(rng, 0, 0, -8, 8)
    if options["family"] == "classes":
        noisy = linear + rng.logistic(size=len(signal))
        edges = np.quantile(noisy, pick(rng, [0.5], [0.3, 0.6], [0.05, 0.1, 0.95]))
        return np.array(list("pqrs"), object)[np.digitize(noisy, edges)]
    if options["family"] == "count":
        rates = np.exp(linear.clip(-20, 20)) * 10.0 ** pick(rng, 0, 0, -6, 6)
        return rng.poisson((rates * sizes).clip(0, 1e14)).astype(float)
    if "exposure" not in options:
        noisy = linear + rng.logistic(size=len(signal))
        return (noisy > np.quantile(noisy, pick(rng, 0.5, 0.9, 0.97))).astype(float)
    return rng.binomial(sizes.astype(np.int64), (1 + np.tanh(linear / 2)) / 2).astype(float)


def table(seed):
    """The data and the options of a fit. Each run of eight seeds has every kind of fit."""
    rng, options = np.random.default_rng(seed), dict(FITS[seed % len(FITS)])
    count = pick(rng, 12, 20, 40, 80, 200)
    signal = rng.normal(size=count)
    a = pick(rng, signal, amounts(rng, signal))
    twin = a + 10 ** rng.uniform(-10, -2) * a.std() * rng.normal(size=count)
    b = pick(rng, rng.normal(size=count), amounts(rng, rng.normal(size=count)), twin)
    sizes = np.exp(pick(rng, 0.5, 3, 6) * rng.normal(size=count).clip(-2.5, 2.5))
    sizes *= 10.0 ** pick(rng, -6, 0, 2, 7)
    if "exposure" in options:
        sizes = np.ceil(sizes)
    elif options.get("family") in (None, "count") and rng.random() < 0.6:
        options["exposure" if "family" in options else "weights"] = "size"
    else:
        sizes = np.ones(count)
    y = cases(rng, signal, sizes, options) if "family" in options else amounts(rng, signal)
    east, north = places(rng, count).T
    if rng.random() < 0.8:
        options.update(coords=("east", "north"), crs="EPSG:27700")
    options.update(
        experts=pick(rng, "linear", "linear", "constant", "quadratic", "basis", "radial"),
        gates=pick(rng, "radial", "logistic"),
        overdispersion=pick(rng, True, False),
    )
    if "engine" in options:
        options["priors"] = mixexp.Priors(max_experts=3)
    data = {"y": y, "a": a, "b": b, "size": sizes, "east": east, "north": north}
    return mixexp.Table(data), options


def answers(seed, **effort):
    """All that a fit says of its own rows, or None if the table is refused."""
    data, options = table(seed)
    options.update(as_is=True, chains=1, **effort)
    try:
        mixexp.check(data, "y", ["a", "b"], **options)
    except mixexp.InputError:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        model = mixexp.fit(data, "y", ["a", "b"], **options)
        assert model.diagnostics.verdict
        return {
            **model.predict(data),
            "derivatives": model.derivative_draws(data),
            "log_density": model.log_density(data),
        }


def not_finite(found):
    return [name for name, v in found.items() if v.dtype != object and not np.isfinite(v).all()]


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        try:
            found = answers(seed, max_sweeps=20)
            print(seed, "refused" if found is None else not_finite(found) or "ok", flush=True)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[-4:]
            print(seed, repr(error), *(f"{f.name}:{f.lineno}" for f in frames), flush=True)
