"""Draws from the model's prior and likelihood, written apart from the engine so as to check it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, softmax

from mixexp.engines.rjmcmc.state import CountedState, NoisyState
from mixexp.model.form import Form
from mixexp.model.parameters import Parameters, Structure
from mixexp.protocol import Array, Rows
from mixexp.spec.priors import Priors


def draw_rows(count: int, columns: int, rng: np.random.Generator) -> Rows:
    return Rows(
        rng.standard_normal((count, columns)),
        rng.standard_normal((count, 2)),
        np.exp(rng.normal(0, 0.7, count)),
    )


def draw_states(rows: Rows, form: Form, priors: Priors, rng: np.random.Generator) -> list[Any]:
    """One for each blend."""
    link = form.link
    if link is not None and link.single_trials:
        return [_draw_blend(rows, form, priors, rng) for _ in link.centres]
    blend = vars(_draw_blend(rows, form, priors, rng))
    if link is None:
        degrees = 2 + rng.gamma(2, 1 / priors.degrees_rate)
        weights = rng.gamma(degrees / 2, 2 / degrees, len(rows))
        return [NoisyState(**blend, degrees=degrees, size_share=rng.random(), tail_weights=weights)]
    dispersion = rng.exponential(priors.dispersion) ** 2 * link.overdispersed
    anchor, tethers = np.full(len(rows), link.centres[0]), np.full(2, 0.3)
    return [CountedState(**blend, dispersion=dispersion, anchor=anchor, tethers=tethers)]


def _draw_blend(rows: Rows, form: Form, priors: Priors, rng: np.random.Generator) -> Parameters:
    noisy, terms = form.link is None, terms_of(rows, form).shape[1]
    odds = stats.norm.pdf(1 + np.arange(priors.max_experts), scale=priors.experts)
    experts = 1 + rng.choice(priors.max_experts, p=odds / odds.sum())
    groups, trends = _gate_groups(rows, form), _seen(rows).shape[1]
    scales = [priors.input_sharpness if k == "input" else priors.place_sharpness for k, _ in groups]
    structure = Structure(
        centres=rng.normal(0, priors.centre, (experts, sum(g.shape[1] for _, g in groups))),
        levels=rng.normal(0, priors.level * (3 if form.switching else 1), experts * noisy),
        departures=np.zeros((experts, 0)),
        sharpness=scales * rng.standard_t(3, len(scales)),
        spreads=priors.spread * rng.standard_cauchy((terms,)),
        noise_trend=rng.normal(0, priors.noise_trend / np.sqrt(trends), trends * noisy),
        log_variance=-float(np.log(rng.gamma(priors.noise_shape, 1 / priors.noise_rate))) * noisy,
    )
    amplitude, decay = abs(rng.normal(0, priors.amplitude)), rng.normal(0.5, 0.3)
    spectrum = np.exp(form.basis.log_eigenvalues) ** (2 * decay)
    common = rng.normal(0, priors.coefficient, terms)
    return Parameters(
        structure=structure,
        coefficients=rng.normal(common, abs(structure.spreads), (experts, terms)),
        field=rng.normal(0, amplitude * np.sqrt(spectrum / spectrum.sum())),
        amplitude=amplitude,
        decay=decay,
    )


def _seen(rows: Rows) -> Array:
    return np.hstack([3 * np.tanh(rows.inputs / 3), rows.places])


def _gate_groups(rows: Rows, form: Form) -> list[tuple[str, Array]]:
    """The gates' variables, in groups that share a sharpness."""
    groups = []
    if form.gates.on != "location":
        groups += [("input", 3 * np.tanh(column[:, None] / 3)) for column in rows.inputs.T]
    if form.gates.on != "inputs" and rows.places.size:
        groups.append(("place", rows.places))
    if form.gates.kind == "logistic":
        groups.append(("constant", np.ones((len(rows), 1))))
    return groups


def terms_of(rows: Rows, form: Form) -> Array:
    """(row, term)"""
    inputs, kind = list(rows.inputs.T), form.experts.kind
    further = {
        "quadratic": [a * b / 2 for a, b in combinations_with_replacement(inputs, 2)],
        "radial": [a * a / 2 for a in inputs],
        "basis": [np.exp(-((a - centre) ** 2) / 0.98) for a in inputs for centre in (-1, 0, 1)],
    }
    varying = [] if kind == "constant" else inputs + further.get(kind, [])
    if form.experts.functions is not None:
        varying = list(form.experts.functions(rows.inputs).T)
    return np.column_stack([np.ones(len(rows)), *varying])


def shares_of(rows: Rows, form: Form, structure: Structure) -> Array:
    """(row, expert)"""
    groups = [values for _, values in _gate_groups(rows, form)]
    precisions = np.repeat(structure.sharpness**2, [values.shape[1] for values in groups])
    variables = np.hstack(groups)[:, None]
    if form.gates.kind == "logistic":
        return softmax((variables * structure.centres) @ precisions, axis=1)
    return softmax(-0.5 * (variables - structure.centres) ** 2 @ precisions, axis=1)


def _outputs(rows: Rows, form: Form, state: Parameters) -> Array:
    """Of each expert, with the field: (row, expert)."""
    field = state.field @ form.basis.at(rows.places)
    return terms_of(rows, form) @ state.coefficients.T + field[:, None]


def blend_of(rows: Rows, form: Form, state: Parameters) -> Array:
    return (shares_of(rows, form, state.structure) * _outputs(rows, form, state)).sum(axis=1)


def mean_of(rows: Rows, form: Form, states: Sequence[Parameters]) -> Array:
    """(row,), or (row, class)."""
    link, blends = form.link, np.column_stack([blend_of(rows, form, state) for state in states])
    if link is None:
        return blends[:, 0]
    linear = link.centres + link.spread * blends
    if link.family == "classes":
        return softmax(np.insert(linear, link.reference, 0, axis=1), axis=1)
    with np.errstate(over="ignore"):  # the Cauchy prior can ask for any rate
        return np.exp(linear[:, 0]) if link.family == "count" else expit(linear[:, 0])


def components(rows: Rows, form: Form, state: NoisyState) -> tuple[Array, Array, Array]:
    """The weight, mean and scale of each t in a row's density: (row, t). A blend has one."""
    structure, shares = state.structure, shares_of(rows, form, state.structure)
    shared = np.exp(structure.log_variance + _seen(rows) @ structure.noise_trend)
    shared *= 1 - state.size_share + state.size_share / rows.sizes
    if form.switching:
        variances = np.outer(shared, np.exp(structure.levels))
        return shares, _outputs(rows, form, state), np.sqrt(variances)
    scale = np.sqrt(shared * np.exp(shares @ structure.levels))
    return np.ones((len(rows), 1)), blend_of(rows, form, state)[:, None], scale[:, None]


def _cases(rows: Rows, form: Form, states: Sequence[Any]) -> tuple[Any, tuple[Any, ...]]:
    """A SciPy distribution, and its arguments."""
    mean, dispersion = mean_of(rows, form, states), getattr(states[0], "dispersion", 0)
    if form.link is not None and form.link.family == "count":
        expected = np.minimum(rows.sizes * mean, 1e12)
        if dispersion:
            return stats.nbinom, (1 / dispersion, 1 / (1 + dispersion * expected))
        return stats.poisson, (expected,)
    trials, mean = rows.sizes.astype(int), np.clip(mean, 1e-13, 1 - 1e-13)
    if dispersion:
        return stats.betabinom, (trials, 1 / (1 - mean) / dispersion, 1 / mean / dispersion)
    return stats.binom, (trials, mean)


def draw_target(rows: Rows, form: Form, states: Sequence[Any], rng: np.random.Generator) -> Array:
    if form.link is None:
        weights, means, scales = components(rows, form, states[0])
        made = np.arange(len(rows)), rng.multinomial(1, weights).argmax(axis=1)
        return rng.normal(means[made], scales[made] / np.sqrt(states[0].tail_weights))
    if form.link.family == "classes":
        return rng.multinomial(1, mean_of(rows, form, states)).argmax(axis=1).astype(float)
    distribution, arguments = _cases(rows, form, states)
    return np.asarray(distribution.rvs(*arguments, random_state=rng), float)


def log_densities(rows: Rows, form: Form, states: Sequence[Any], target: Array) -> Array:
    if form.link is None:
        weights, means, scales = components(rows, form, states[0])
        each = stats.t.pdf(target[:, None], states[0].degrees, means, scales)
        return np.log((weights * each).sum(axis=1))
    if form.link.family == "classes":
        return np.log(mean_of(rows, form, states)[np.arange(len(rows)), target.astype(int)])
    distribution, arguments = _cases(rows, form, states)
    return distribution.logpmf(target, *arguments)
