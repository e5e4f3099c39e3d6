"""Gibbs sweeps for one predictor, given its gates and a working response."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import helmert
from scipy.sparse import csc_matrix, hstack

from ...model.parameters import State, Working
from ...model.terms.base import LinearTerm
from ...protocol import Array, row_blocks
from ..rjmcmc.linear import Bordered, Gaussian
from .layer import Lattice, Layer

MOST_JOINT = 350  # nodes of the coarsest layers, which can stand in for an input's trend
# Each node is thrown past its conditional mean (Adler, 1981), so that layers trade faster.
OVERSHOOT = -0.6
LEAST_SD = 1e-6


class Gibbs:
    """The experts, curves, districts and coarsest layers are drawn together, and the rest in turn.

    The state's "nodes" are the values of each layer of the fine field.
    """

    def __init__(self, layer: Layer, state: State, shares: Array, working: Working) -> None:
        self._layer, self._state, self._shares = layer, state, shares
        self._response, self._precisions = working.response, working.precisions
        self._nodes = [values.copy() for values in state["nodes"]]
        self._sds = np.array(state["fine_sds"] if layer.fine else [], float)
        experts = state.structure.experts
        self._rotation = np.vstack([np.ones(experts), helmert(experts)])
        self._scales = np.tile(state.structure.spreads, (experts, 1))
        self._scales[0] = layer.prior.average_scales(state.structure.spreads, experts)

        sizes = [
            len(n) if by is None else math.inf
            for n, (_, by) in zip(self._nodes, layer.field_layers)
        ]
        self._coarse = int(np.sum(np.cumsum(sizes) <= MOST_JOINT))
        self._coarse_sizes = [len(values) for values in self._nodes[: self._coarse]]
        matrices = [_matrix(lattice) for lattice, _ in layer.field_layers[: self._coarse]]
        self._sparse = hstack([csc_matrix((len(layer), 0)), *matrices], format="csr")
        self._normal_equations()
        self._information = [
            _sums(lattice, self._precisions * _weights(lattice, by) ** 2)
            for lattice, by in layer.field_layers
        ]
        self._errors = self._response - predictor(layer, state, shares)

    @property
    def predictor(self) -> Array:
        return self._response - self._errors

    @property
    def log_likelihood(self) -> float:
        """Of the working response."""
        return 0.5 * float(np.log(self._precisions).sum() - self._precisions @ self._errors**2)

    @property
    def state(self) -> State:
        nodes = [values.copy() for values in self._nodes]
        return self._state.updated({"nodes": nodes, "fine_sds": self._sds.copy()})

    def sweep(self, rng: np.random.Generator, sds: bool = True) -> None:
        """Without `sds`, those of the priors stay as they are."""
        layer = self._layer
        self._draw_jointly(rng, sds)
        for number, scale in enumerate(layer.fine.prior_sds(layer.priors) if layer.fine else ()):
            if number >= self._coarse:
                value = self._draw_layer(number, rng)
                if sds:
                    self._rescale(number, value, scale, rng)
            if sds:
                self._sds[number] = _sd_given(self._nodes[number], self._sds[number], scale, rng)

    def _normal_equations(self) -> None:
        """The Gram matrix of the joint draw's design, and its border with each grouping."""
        layer, sparse, precisions = self._layer, self._sparse, self._precisions
        width = self._scales.size + len(layer.curve_design)
        own, crossed = np.zeros((width, width)), np.zeros((sparse.shape[1], width))
        members = [_indicators(design, term.count) for term, design in layer.groupings]
        borders = [np.zeros((each.shape[1], width)) for each in members]
        for block in row_blocks(len(layer), width, limit=500_000):
            rotated, roots = self._rotation @ self._shares[:, block], np.sqrt(precisions[block])
            experts = (rotated[:, None] * layer.regressors[:, block]).reshape(-1, len(roots))
            dense = (np.vstack([experts, layer.curve_design[:, block]]) * roots).T.copy()
            own += dense.T @ dense
            dense *= roots[:, None]
            for sums, design in zip([crossed, *borders], [sparse, *members]):
                sums += design[block].T @ dense
        weighted = sparse.multiply(precisions[:, None]).tocsr()
        self._gram = np.block([[own, crossed.T], [crossed, (sparse.T @ weighted).toarray()]])
        self._borders = [
            (np.hstack([border, (each.T @ weighted).toarray()]).T, each.T @ precisions)
            for border, each in zip(borders, members)
        ]

    def _joint_value(self, grouping: int | None) -> Array:
        layer, state = self._layer, self._state
        value = _experts_and_curves(layer, state, self._shares)
        value += self._sparse @ np.concatenate([[], *self._nodes[: self._coarse]])
        if grouping is not None:
            term, design = layer.groupings[grouping]
            value += term.value(design, state.unknowns)
        return value

    def _draw_jointly(self, rng: np.random.Generator, sds: bool) -> None:
        """Only one grouping is cheap at any size, so they take turns."""
        layer, state = self._layer, self._state
        grouping = int(rng.integers(len(layer.groupings))) if layer.groupings else None
        response = self._errors + self._joint_value(grouping)
        weighted = self._precisions * response
        of_experts = self._rotation @ (self._shares @ (layer.regressors * weighted).T)
        parts = [of_experts.ravel(), layer.curve_design @ weighted, self._sparse.T @ weighted]
        terms: list[LinearTerm] = [*layer.curves]
        if grouping is not None:
            districts, members = layer.groupings[grouping]
            parts.append(districts.sums(members, weighted))
            terms.append(districts)

        given = partial(self._posterior, np.concatenate(parts), terms, grouping)
        sizes = np.array([state[term.recorded[1]] for term in terms], float)
        posterior, log_density = given(sizes)
        if terms and sds:
            moved = sizes * np.exp(rng.normal(0, np.exp(rng.uniform(-3, 0, len(sizes)))))
            moved_posterior, moved_density = given(moved)
            if moved_density - log_density > -rng.standard_exponential():
                sizes, posterior = moved, moved_posterior

        edges = np.cumsum([len(part) for part in parts[:-1]])
        rotated, curves, nodes, *effects = np.split(posterior.draw(rng), edges)
        ends = np.cumsum([len(state[term.recorded[0]]) for term in layer.curves], dtype=int)
        for term, values, size in zip(terms, [*np.split(curves, ends)[:-1], *effects], sizes):
            state = state.updated(dict(zip(term.recorded, [values, size])))
        coefficients = self._rotation.T @ rotated.reshape(self._scales.shape)
        self._state = replace(state, coefficients=coefficients)
        self._nodes[: self._coarse] = np.split(nodes, np.cumsum(self._coarse_sizes))[:-1]
        self._errors = response - self._joint_value(grouping)

    def _posterior(
        self, moments: Array, terms: list[LinearTerm], grouping: int | None, sizes: Array
    ) -> tuple[Gaussian | Bordered, float]:
        """Of the joint draw, given the terms' sizes. Also the log density of their logs."""
        layer, unknowns = self._layer, self._state.unknowns
        points = [[size, *term.hyperparameters(unknowns)[1:]] for term, size in zip(terms, sizes)]
        scales = [term.scales(point) for term, point in zip(terms, points)]
        scales.insert(len(layer.curves), np.repeat(self._sds[: self._coarse], self._coarse_sizes))
        whole = moments, np.concatenate([self._scales.ravel(), *scales])
        found: Gaussian | Bordered
        if grouping is None:
            found = Gaussian(self._gram, *whole)
        else:
            found = Bordered(self._gram, *self._borders[grouping], *whole)
        log_prior = sum(term.log_prior(layer.priors, point) for term, point in zip(terms, points))
        return found, found.log_gain + log_prior + np.log(sizes).sum()

    def _draw_layer(self, number: int, rng: np.random.Generator) -> Array:
        """Nodes of one colour share no row, so they are drawn at once. Gives each row's value."""
        (lattice, by), values = self._layer.field_layers[number], self._nodes[number]
        precision, errors = self._sds[number] ** -2, self._errors
        variances = 1 / (self._information[number] + precision)
        noise = np.sqrt((1 - OVERSHOOT**2) * variances) * rng.standard_normal(len(values))
        whole = np.zeros(len(errors))
        for colour, (members, weights) in enumerate(zip(lattice.members, _weights(lattice, by))):
            pull = np.bincount(members, self._precisions * weights * errors, len(values))
            change = (1 - OVERSHOOT) * variances * (pull - precision * values) + noise
            np.add(values, change, out=values, where=lattice.colours == colour)
            errors -= weights * change.take(members)
            whole += weights * values.take(members)
        return whole

    def _rescale(self, number: int, value: Array, scale: float, rng: np.random.Generator) -> None:
        """A layer with its sd. Where rows say little of each node, neither can go far alone."""
        weighted, sd = self._precisions * value, self._sds[number]
        precision = weighted @ value + (sd / scale) ** 2
        factor = rng.normal(weighted @ (self._errors + value) / precision, precision**-0.5)
        if abs(factor) * sd > LEAST_SD:
            self._errors -= (factor - 1) * value
            self._nodes[number] *= factor
            self._sds[number] *= abs(factor)


def predictor(layer: Layer, state: State, shares: Array) -> Array:
    value = _experts_and_curves(layer, state, shares)
    for term, design in layer.groupings:
        value += term.value(design, state.unknowns)
    for (lattice, by), nodes in zip(layer.field_layers, state["nodes"]):
        value += np.einsum("cn,cn->n", _weights(lattice, by), nodes.take(lattice.members))
    return value


def experts_value(layer: Layer, state: State, shares: Array) -> Array:
    return np.einsum("pn,pn->n", state.coefficients.T @ shares, layer.regressors)


def _experts_and_curves(layer: Layer, state: State, shares: Array) -> Array:
    curves = np.concatenate([[], *(state[term.recorded[0]] for term in layer.curves)])
    return np.asarray(experts_value(layer, state, shares) + curves @ layer.curve_design)


def _sd_given(values: Array, sd: float, scale: float, rng: np.random.Generator) -> float:
    """Proposes as if the prior were flat, and lets the half-normal accept."""
    moved = math.sqrt(values @ values / rng.chisquare(len(values) - 1))
    kept = moved > LEAST_SD and (moved**2 - sd**2) / (2 * scale**2) < rng.standard_exponential()
    return moved if kept else sd


def _weights(lattice: Lattice, by: Array | None) -> Array:
    return lattice.weights if by is None else lattice.weights * by


def _sums(lattice: Lattice, values: Array) -> Array:
    return np.bincount(lattice.members.ravel(), values.ravel(), len(lattice.colours))


def _matrix(lattice: Lattice) -> csc_matrix:
    rows = np.tile(np.arange(lattice.members.shape[1]), 3)
    return csc_matrix((lattice.weights.ravel(), (rows, lattice.members.ravel())))


def _indicators(members: Array, count: int) -> csc_matrix:
    entries = np.ones(len(members)), (np.arange(len(members)), members)
    return csc_matrix(entries, (len(members), count)).tocsr()
