"""Draws from the model's prior and likelihood, written apart from the engine so as to check it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any, cast

import numpy as np
from scipy import stats
from scipy.special import betaln, expit, polygamma, softmax

from mixexp.model.likelihoods.classes import Classes
from mixexp.model.likelihoods.counts import Counts
from mixexp.model.likelihoods.link import Linked
from mixexp.model.likelihoods.positive import Positive
from mixexp.model.parameters import State, Structure
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.field import Field
from mixexp.model.terms.smooths import Smooths
from mixexp.protocol import Array, Rows
from mixexp.spec.priors import Priors


def draw_rows(count: int, columns: int, rng: np.random.Generator) -> Rows:
    return Rows(
        rng.standard_normal((count, columns)),
        rng.standard_normal((count, 2)),
        np.exp(rng.normal(0, 0.7, count)),
    )


def draw_states(
    rows: Rows, spec: ModelSpec, priors: Priors, rng: np.random.Generator
) -> list[State]:
    """One for each predictor."""
    link = spec.likelihood
    if isinstance(link, Classes):
        return [_draw_predictor(rows, spec, priors, rng) for _ in link.centres]
    state = _draw_predictor(rows, spec, priors, rng)
    if not isinstance(link, Linked):
        degrees = 2 + rng.gamma(2, 1 / priors.degrees_rate)
        skew = 0.0 if spec.switching else rng.normal(0, priors.skew)
        state = state.updated({"degrees": degrees, "size_share": rng.random(), "skew": skew})
        return [with_latents(state, len(rows), rng)]
    anchor, tethers = np.full(len(rows), link.centres[0]), np.full(2, 0.3)
    state = state.updated({"anchor": anchor, "tethers": tethers})
    if not isinstance(link, Counts):
        return [state.updated(_draw_amounts_shape(priors, rng))]
    dispersion = rng.exponential(priors.dispersion) ** 2 * link.overdispersed
    zeros = rng.random() if link.zeros_prior and rng.random() < link.zeros_prior else 0.0
    return [state.updated({"dispersion": dispersion, "extra_zeros": zeros})]


def _draw_amounts_shape(priors: Priors, rng: np.random.Generator) -> dict[str, float]:
    return {
        "noise_level": -float(np.log(rng.gamma(priors.noise_shape, 1 / priors.noise_rate))),
        "lower_shape": rng.normal(2, 2),
        "upper_shape": rng.normal(2.5, 2),
        "noise_slope": rng.normal(),
        "luck": rng.normal(0, 1.7),
        "zero_level": rng.normal(0.5, 2),
        "zero_slope": rng.normal(0, 2),
        "zero_size": rng.normal(0.5, 0.5),
    }


def with_latents(state: State, count: int, rng: np.random.Generator) -> State:
    """Each row's tail weight and rung, from their prior."""
    half, chances = state["degrees"] / 2, _ladder(state["skew"])[0]
    rungs = rng.choice(7, count, p=chances) - 3
    tail_weights = rng.gamma(half, 1 / half, count)
    return state.updated({"tail_weights": tail_weights, "rungs": rungs, "shifts": 0.0})


def _ladder(skew: float) -> tuple[Array, Array, Array]:
    """The weight, mean and scale of each t in noise of scale 1."""
    nodes = np.linspace(-2.7, 2.7, 7)
    weights = stats.norm.pdf(nodes) / stats.norm.pdf(nodes).sum()
    heights, divisor = np.copysign(2 * np.exp(nodes) ** skew, skew), np.sqrt(1 + 4 * skew**2)
    means = heights - np.average(heights, weights=weights)
    return weights, means / divisor, np.sqrt(0.4 + 0.15 * heights**2) / divisor


def _field(spec: ModelSpec) -> Field:
    return next((term for term in spec.terms if isinstance(term, Field)), Field.empty())


def _draw_predictor(rows: Rows, spec: ModelSpec, priors: Priors, rng: np.random.Generator) -> State:
    noisy, regressors = spec.likelihood.noisy, regressors_of(rows, spec).shape[1]
    odds = stats.norm.pdf(1 + np.arange(priors.max_experts), scale=priors.experts)
    experts = 1 + rng.choice(priors.max_experts, p=odds / odds.sum())
    groups, trends = _gate_groups(rows, spec), _seen(rows).shape[1]
    of_place = priors.place_sharpness * min(1, (len(rows) / (priors.border_rows or 1)) ** 0.5)
    of_kind = {"input": priors.input_sharpness, "constant": priors.place_sharpness}
    scales = [of_kind.get(kind, of_place) for kind, _ in groups]
    structure = Structure(
        centres=rng.normal(0, priors.centre, (experts, sum(g.shape[1] for _, g in groups))),
        levels=rng.normal(0, priors.level * (3 if spec.switching else 1), experts * noisy),
        departures=np.zeros((experts, 0)),
        sharpness=scales * rng.standard_t(3, len(scales)),
        spreads=priors.spread * rng.standard_cauchy((regressors,)),
        noise_trend=rng.normal(0, priors.noise_trend / np.sqrt(trends), trends * noisy),
        log_variance=-float(np.log(rng.gamma(priors.noise_shape, 1 / priors.noise_rate))) * noisy,
    )
    amplitude, decay = abs(rng.normal(0, priors.amplitude)), rng.normal(0.5, 0.3)
    spectrum = np.exp(_field(spec).log_eigenvalues) ** (2 * decay)
    common = rng.normal(0, priors.coefficient, regressors)
    coefficients = rng.normal(common, abs(structure.spreads), (experts, regressors))
    field = rng.normal(0, amplitude * np.sqrt(spectrum / spectrum.sum()))
    state = State(structure, coefficients, {"field": field, "amplitude": amplitude, "decay": decay})
    if smooths := _smooths(spec):
        size, balance = priors.smooths * abs(rng.standard_cauchy()), rng.normal(0, 1.5)
        drawn = rng.normal(0, smooth_sds(smooths, size, balance))
        state = state.updated({"smooths": drawn, "smooth_size": size, "smooth_balance": balance})
    return state


def _smooths(spec: ModelSpec) -> Smooths | None:
    return next((term for term in spec.terms if isinstance(term, Smooths)), None)


def smooth_sds(term: Smooths, size: float, balance: float) -> Array:
    surfaces = [np.exp(value) for _ in range(term.smoothed.sum()) for value in term.log_eigenvalues]
    curves = [(2.0 + n) ** -3 for _ in range(term.smoothed.sum()) for n in range(term.harmonics)]
    variances = [value / sum(surfaces) for value in surfaces]
    variances += [np.exp(2 * balance) * value / sum(curves) for value in curves]
    return size * np.sqrt(np.array(variances) / sum(variances))


def _smooth_functions(rows: Rows, spec: ModelSpec, term: Smooths) -> Array:
    """(function, row)"""
    surfaces = _field(spec).design(rows)[: len(term.offsets)]
    functions = [
        column * surface for column in rows.inputs.T[term.smoothed] for surface in surfaces
    ]
    for column in rows.inputs.T[term.smoothed]:
        along = (1 + np.tanh(column / 3)) / 2
        functions += [2**0.5 * np.cos((2 + n) * np.pi * along) for n in range(term.harmonics)]
    return np.array(functions)


def _seen(rows: Rows) -> Array:
    return np.hstack([3 * np.tanh(rows.inputs / 3), rows.places])


def _gate_groups(rows: Rows, spec: ModelSpec) -> list[tuple[str, Array]]:
    """The gates' variables, in groups that share a sharpness."""
    groups = []
    if spec.gates.on != "location":
        groups += [("input", 3 * np.tanh(column[:, None] / 3)) for column in rows.inputs.T]
    if spec.gates.on != "inputs" and rows.places.size:
        groups.append(("place", rows.places))
    if spec.gates.kind == "logistic":
        groups.append(("constant", np.ones((len(rows), 1))))
    return groups


def regressors_of(rows: Rows, spec: ModelSpec) -> Array:
    """(row, regressor)"""
    inputs, kind = list(rows.inputs.T), spec.experts.kind
    further = {
        "quadratic": [a * b / 2 for a, b in combinations_with_replacement(inputs, 2)],
        "radial": [a * a / 2 for a in inputs],
        "basis": [np.exp(-((a - centre) ** 2) / 0.98) for a in inputs for centre in (-1, 0, 1)],
    }
    varying = [] if kind == "constant" else inputs + further.get(kind, [])
    if spec.experts.functions is not None:
        varying = list(spec.experts.functions(rows.inputs).T)
    return np.column_stack([np.ones(len(rows)), *varying])


def shares_of(rows: Rows, spec: ModelSpec, structure: Structure) -> Array:
    """(row, expert)"""
    groups = [values for _, values in _gate_groups(rows, spec)]
    precisions = np.repeat(structure.sharpness**2, [values.shape[1] for values in groups])
    variables = np.hstack(groups)[:, None]
    if spec.gates.kind == "logistic":
        return softmax((variables * structure.centres) @ precisions, axis=1)
    return softmax(-0.5 * (variables - structure.centres) ** 2 @ precisions, axis=1)


def _outputs(rows: Rows, spec: ModelSpec, state: State) -> Array:
    """Of each expert, with the field and the smooths: (row, expert)."""
    shared = state["field"] @ _field(spec).design(rows)
    if smooths := _smooths(spec):
        shared += state["smooths"] @ _smooth_functions(rows, spec, smooths)
    return regressors_of(rows, spec) @ state.coefficients.T + shared[:, None]


def blend_of(rows: Rows, spec: ModelSpec, state: State) -> Array:
    return (shares_of(rows, spec, state.structure) * _outputs(rows, spec, state)).sum(axis=1)


def mean_of(rows: Rows, spec: ModelSpec, states: Sequence[State]) -> Array:
    """(row,), or (row, class)."""
    link, blends = (
        spec.likelihood,
        np.column_stack([blend_of(rows, spec, state) for state in states]),
    )
    if not isinstance(link, Linked):
        return blends[:, 0]
    linear = link.centres + link.spread * blends
    if type(link) is Classes:
        return softmax(np.insert(linear, link.reference, 0, axis=1), axis=1)
    with np.errstate(over="ignore"):  # the Cauchy prior can ask for any rate
        means = np.exp(linear[:, 0]) if type(link) in (Counts, Positive) else expit(linear[:, 0])
    return means * (1 - _extra_zeros(states))


def _extra_zeros(states: Sequence[State]) -> float:
    return float(states[0].unknowns.get("extra_zeros", 0))


def components(rows: Rows, spec: ModelSpec, state: State) -> tuple[Array, Array, Array]:
    """The weight, mean and scale of each t in a row's density: (row, t).

    A switch has one for each expert, and a blend one for each rung.
    """
    structure, shares = state.structure, shares_of(rows, spec, state.structure)
    shared = np.exp(structure.log_variance + _seen(rows) @ structure.noise_trend)
    shared *= 1 - state["size_share"] + state["size_share"] / rows.sizes
    if spec.switching:
        variances = np.outer(shared, np.exp(structure.levels))
        return shares, _outputs(rows, spec, state), np.sqrt(variances)
    scale = np.sqrt(shared * np.exp(shares @ structure.levels))
    weights, means, scales = _ladder(state["skew"])
    means = blend_of(rows, spec, state)[:, None] + np.outer(scale, means)
    return np.tile(weights, (len(rows), 1)), means, np.outer(scale, scales)


def normal_of(rows: Rows, spec: ModelSpec, state: State) -> tuple[Array, Array]:
    """Each row's mean and sd in a blend, given its rung and tail weight."""
    _, means, scales = components(rows, spec, state)
    own = np.arange(len(rows)), state["rungs"] + 3
    return means[own], scales[own] / np.sqrt(state["tail_weights"])


def _cases(rows: Rows, spec: ModelSpec, states: Sequence[State]) -> tuple[Any, tuple[Any, ...]]:
    """A SciPy distribution, and its arguments, for the rows that are not extra zeros."""
    mean, dispersion = mean_of(rows, spec, states), states[0].unknowns.get("dispersion", 0)
    if type(spec.likelihood) is Counts:
        expected = np.minimum(rows.sizes * mean / (1 - _extra_zeros(states)), 1e12)
        if dispersion:
            return stats.nbinom, (1 / dispersion, 1 / (1 + dispersion * expected))
        return stats.poisson, (expected,)
    trials, mean = rows.sizes.astype(int), np.clip(mean, 1e-13, 1 - 1e-13)
    if dispersion:
        return stats.betabinom, (trials, 1 / (1 - mean) / dispersion, 1 / mean / dispersion)
    return stats.binom, (trials, mean)


def _amounts(rows: Rows, spec: ModelSpec, state: State) -> tuple[Array, Array, float, Array, Array]:
    """The log chance of a zero, then c, s, p and q: any other log is c + s log BetaPrime(p, q)."""
    link, blend = cast(Positive, spec.likelihood), blend_of(rows, spec, state)
    linear = np.clip(link.centres[0] + link.spread * blend, -100, 100)
    blend = (linear - link.centres[0]) / link.spread
    level, share = link.spread**2 * np.exp(state["noise_level"]), expit(state["luck"])
    errors = np.nan_to_num(rows.errors[:, 0] / np.exp(linear), nan=link.typical_error)
    variances = level * np.exp(3 * state["noise_slope"] * np.tanh(blend / 3))
    variances = variances * (1 - share + share / rows.sizes) + np.log(1 + errors**2)
    typical = level + np.log(1 + link.typical_error**2)
    shapes = np.exp([state["lower_shape"], state["upper_shape"]])
    power = float(np.sqrt(typical / polygamma(1, shapes).sum()))
    p, q = shapes[:, None] / np.clip(variances / typical, np.exp(-10), np.exp(10))
    q = q + 2 * power
    rate = np.exp(state["zero_level"] + expit(state["zero_slope"]) * link.spread * blend)
    rate = np.clip(rate * rows.sizes ** state["zero_size"], np.exp(-100), np.exp(6))
    moment = betaln(p + power, q - power) - betaln(p, q)
    return -rate, linear - np.log(-np.expm1(-rate)) - moment, power, p, q


def _amounts_log_densities(rows: Rows, spec: ModelSpec, state: State, target: Array) -> Array:
    log_zero, centre, power, p, q = _amounts(rows, spec, state)
    low, high = rows.ends(target)
    with np.errstate(divide="ignore", invalid="ignore"):
        start, end = (np.log(np.maximum([low, high], 0)) - centre) / power
        shares = p * np.logaddexp(0, -end) + q * np.logaddexp(0, end)
        some = np.where(high > 0, -shares - betaln(p, q) - np.log(power * target), -np.inf)
        if rows.censored.any():
            below = stats.beta.cdf(expit([start, end]), p, q)
            above = stats.beta.cdf(expit([-start, -end]), q, p)
            between = np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])
            some = np.where(low < high, np.log(np.maximum(between, 1e-300)), some)
    return np.logaddexp(some + np.log(-np.expm1(log_zero)), np.where(low > 0, -np.inf, log_zero))


def draw_target(
    rows: Rows, spec: ModelSpec, states: Sequence[State], rng: np.random.Generator
) -> Array:
    if spec.likelihood.noisy and not spec.switching:
        return rng.normal(*normal_of(rows, spec, states[0]))
    if spec.switching:
        weights, means, scales = components(rows, spec, states[0])
        made = np.arange(len(rows)), rng.multinomial(1, weights).argmax(axis=1)
        return rng.normal(means[made], scales[made] / np.sqrt(states[0]["tail_weights"]))
    if type(spec.likelihood) is Classes:
        return rng.multinomial(1, mean_of(rows, spec, states)).argmax(axis=1).astype(float)
    if type(spec.likelihood) is Positive:
        log_zero, centre, power, p, q = _amounts(rows, spec, states[0])
        above, below = (stats.loggamma.rvs(shape, random_state=rng) for shape in (p, q))
        return np.exp(centre + power * (above - below)) * (rng.random(len(rows)) > np.exp(log_zero))
    distribution, arguments = _cases(rows, spec, states)
    target, zeros = distribution.rvs(*arguments, random_state=rng), _extra_zeros(states)
    return np.asarray(target * (rng.random(len(rows)) >= zeros) if zeros else target, float)


def censor(rows: Rows, target: Array, ranges: Sequence[tuple[float, float]]) -> tuple[Rows, Array]:
    """Hides each value that lies in one of `ranges`, and gives that range's end as its stand-in."""
    bounds, shown = np.full((len(rows), 2), np.nan), target.copy()
    for low, high in ranges:
        hidden = (low <= target) & (target <= high)
        bounds[hidden], shown[hidden] = (low, high), high if np.isfinite(high) else low
    return replace(rows, bounds=bounds), shown


def log_densities(rows: Rows, spec: ModelSpec, states: Sequence[State], target: Array) -> Array:
    if spec.likelihood.noisy:
        weights, means, scales = components(rows, spec, states[0])
        each = stats.t.pdf(target[:, None], states[0]["degrees"], means, scales)
        return np.log((weights * each).sum(axis=1))
    if type(spec.likelihood) is Classes:
        return np.log(mean_of(rows, spec, states)[np.arange(len(rows)), target.astype(int)])
    if type(spec.likelihood) is Positive:
        return _amounts_log_densities(rows, spec, states[0], target)
    distribution, arguments = _cases(rows, spec, states)
    zeros, masses, low = _extra_zeros(states), distribution.logpmf(target, *arguments), target
    if (hidden := rows.censored).any():
        low, high = np.where(hidden, rows.bounds.T, target)
        if distribution is stats.betabinom:  # whose tails SciPy finds by subtraction
            counts = np.arange(rows.sizes.max() + 1)[:, None]
            within = (low <= counts) & (counts <= high)
            between = (distribution.pmf(counts, *arguments) * within).sum(axis=0)
        else:
            between = _between(distribution, arguments, low - 1, high)
        masses = np.where(hidden, np.log(np.maximum(between, 1e-300)), masses)
    if not zeros:
        return masses
    return np.logaddexp(masses + np.log(1 - zeros), np.where(low <= 0, np.log(zeros), -np.inf))


def _between(distribution: Any, arguments: tuple[Any, ...], low: Array, high: Array) -> Array:
    """The chance of more than `low` and at most `high`, from whichever tail is nearer."""
    below, above = (f([low, high], *arguments) for f in (distribution.cdf, distribution.sf))
    return np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])
