"""Draws from the model's prior and likelihood, written apart from the engine so as to check it."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

from mixexp.model.field import FieldBasis
from mixexp.model.parameters import Structure
from mixexp.model.priors import Priors
from mixexp.protocol import Array, Rows
from mixexp.rjmcmc.state import State


def draw_state(rows: Rows, basis: FieldBasis, priors: Priors, rng: np.random.Generator) -> State:
    columns, places = rows.inputs.shape[1], rows.places.shape[1]
    odds = norm.pdf(1 + np.arange(priors.max_experts), scale=priors.experts)
    experts = 1 + rng.choice(priors.max_experts, p=odds / odds.sum())
    scales = np.array([priors.input_sharpness] * columns + [priors.place_sharpness] * (places > 0))
    structure = Structure(
        centres=rng.standard_normal((experts, columns + places)),
        levels=rng.normal(0, priors.level, experts),
        sharpness=scales * rng.standard_t(priors.sharpness_degrees, len(scales)),
        spreads=priors.spread * rng.standard_cauchy(columns + 1),
        noise_trend=rng.normal(0, priors.noise_trend / np.sqrt(columns + places), columns + places),
        log_variance=-float(np.log(rng.gamma(priors.noise_shape, 1 / priors.noise_rate))),
    )
    amplitude = abs(rng.normal(0, priors.amplitude))
    decay = rng.normal(priors.decay_mean, priors.decay_sd)
    spectrum = np.exp(basis.log_eigenvalues) ** (2 * decay)
    degrees = 2 + rng.gamma(2, 1 / priors.degrees_rate)
    common = rng.standard_normal(columns + 1)
    return State(
        structure=structure,
        coefficients=rng.normal(common, abs(structure.spreads), (experts, columns + 1)),
        field=rng.normal(0, amplitude * np.sqrt(spectrum / spectrum.sum())),
        amplitude=amplitude,
        decay=decay,
        degrees=degrees,
        size_share=rng.random(),
        tail_weights=rng.gamma(degrees / 2, 2 / degrees, len(rows)),
    )


def shares_and_variables(rows: Rows, structure: Structure) -> tuple[Array, Array]:
    """(row, expert) and (row, gate variable)."""
    variables = np.hstack([3 * np.tanh(rows.inputs / 3), rows.places])
    sharpness = np.append(structure.sharpness, structure.sharpness[-1])[: variables.shape[1]]
    distances = (((variables[:, None] - structure.centres) * sharpness) ** 2).sum(axis=2)
    return softmax(-0.5 * distances, axis=1), variables


def mean_and_scale(rows: Rows, basis: FieldBasis, state: State) -> tuple[Array, Array]:
    """Each row's mean, and the scale of its t noise."""
    structure = state.structure
    shares, variables = shares_and_variables(rows, structure)
    outputs = state.coefficients[:, 0] + rows.inputs @ state.coefficients[:, 1:].T
    mean = (shares * outputs).sum(axis=1) + state.field @ basis.at(rows.places)
    variance = np.exp(
        structure.log_variance + shares @ structure.levels + variables @ structure.noise_trend
    )
    return mean, np.sqrt(variance * (1 - state.size_share + state.size_share / rows.sizes))


def draw_target(rows: Rows, basis: FieldBasis, state: State, rng: np.random.Generator) -> Array:
    mean, scale = mean_and_scale(rows, basis, state)
    return rng.normal(mean, scale / np.sqrt(state.tail_weights))


def draw_rows(count: int, columns: int, rng: np.random.Generator) -> Rows:
    return Rows(
        rng.standard_normal((count, columns)),
        rng.standard_normal((count, 2)),
        np.exp(rng.normal(0, 0.7, count)),
    )
