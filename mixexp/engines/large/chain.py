"""One stage of one chain. Each of its rounds places the gates, then draws all else given them.

A stage starts from a recorded draw and nothing more, so a saved model goes on as an unsaved one.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...model.likelihoods.base import Fit
from ...model.parameters import State, Structure, Working
from ...protocol import Array
from ...runtime import job
from ...runtime.blas import single_threaded_blas
from ..rjmcmc.chain import generator
from ..rjmcmc.records import Arrays, Record, keys_of
from . import response
from .gates import climbed, random_structure
from .gibbs import Gibbs, experts_value, predictor
from .layer import Layer

SWEEPS, SETTLING = 10, 2  # in a round, and at its start
NOISE_ROWS = 10_000


class Stage(NamedTuple):
    first: int  # the number of its first round
    warm_up: int  # rounds that are not recorded
    recorded: int
    stride: int = 1  # among the settled sweeps of those

    @property
    def rounds(self) -> int:
        return self.warm_up + self.recorded


def advance(
    layer: Layer, last: Record | None, seed: int, number: int, stage: Stage
) -> list[Record]:
    records: list[Record] = []
    with single_threaded_blas():
        chain = _Chain(layer, last, generator(seed, number, stage.first))
        for done in range(stage.rounds):
            job.tell(done / stage.rounds)
            # The first round gives the field its values, so that the gates do not chase them.
            drawn = [chain.round(n, stage.first + done, done > 0) for n in range(len(chain.states))]
            if done >= stage.warm_up:
                records += list(zip(*drawn))[:: -stage.stride][::-1]
    return records


class _Chain:
    def __init__(self, layer: Layer, last: Record | None, rng: np.random.Generator) -> None:
        self.layer, self.rng, numbers = layer, rng, range(layer.likelihood.predictors)
        self.states = [
            _restored(layer, last[n], rng) if last else _new(layer, rng) for n in numbers
        ]
        self.shares = [layer.shares(state.structure) for state in self.states]
        self.values = [predictor(layer, *pair) for pair in zip(self.states, self.shares)]
        if not last:
            self.states = [
                self.states[n].updated(layer.likelihood.start(self._fit(n))) for n in numbers
            ]
        start = response.working if last else response.first_working
        self.workings = [start(layer.likelihood, self._fit(n)) for n in numbers]
        if last:
            self.workings = list(
                map(partial(response.tempered, layer.likelihood), self.workings, self.values)
            )

    def round(self, n: int, age: int, climb: bool) -> list[Arrays]:
        """For one predictor. Gives the draws of its settled sweeps."""
        layer, rng = self.layer, self.rng
        working = self._with_gates_moved(n, age) if climb else self.workings[n]
        gibbs, drawn, values = Gibbs(layer, self.states[n], self.shares[n], working), [], []
        for sweep in range(SWEEPS):
            job.check()
            # Until the noise has shrunk to its size, the finer layers would seem to be nothing.
            gibbs.sweep(rng, sds=climb and age > 1)
            if sweep >= SETTLING:
                self.values[n], state = gibbs.predictor, gibbs.state
                shift = response.level_shift(layer.likelihood, self._fit(n), rng)
                intercepts = shift * (np.arange(len(layer.regressors)) == 0)
                state = replace(state, coefficients=state.coefficients + intercepts)
                drawn.append(_recorded(layer, state, gibbs.log_likelihood))
                values.append(self.values[n] + shift)
        self.states[n], self.values[n] = state, values[-1]
        some = np.sort(rng.permutation(len(layer))[:NOISE_ROWS])
        self.states[n] = response.refitted(layer.likelihood, self._fit(n, some), age, rng)
        self.workings[n] = self._renewed(n, values)
        if not layer.likelihood.noisy:  # the draws' levels suit the unknowns as they were
            return drawn
        noise = _single(self.states[n], ["log_variance", *layer.likelihood.recorded])
        return [{**each, **noise} for each in drawn]

    def _renewed(self, n: int, values: list[Array]) -> Working:
        """Scores and curvatures are averaged over the draws, and not taken at their mode."""
        sums = np.zeros((3, len(self.layer)))
        for self.values[n] in values[1::2]:
            each = response.working(self.layer.likelihood, self._fit(n))
            sums += (
                self.values[n],
                each.precisions * (each.response - self.values[n]),
                each.precisions,
            )
        about, scores, precisions = sums / len(values[1::2])
        step = Working(about + scores / precisions, precisions)
        return response.tempered(self.layer.likelihood, step, about)

    def _with_gates_moved(self, n: int, age: int) -> Working:
        """The noise of a continuous target moves with them, and so do the precisions."""
        layer, state, working = self.layer, self.states[n], self.workings[n]
        before = state.structure.log_variances(self.shares[n], layer.trend_variables)
        others = self.values[n] - experts_value(layer, state, self.shares[n])
        own = Working(working.response - others, working.precisions * np.exp(before))
        moved = climbed(layer, state.structure, own, age, self.rng)
        self.states[n], self.shares[n] = replace(state, structure=moved), layer.shares(moved)
        after = moved.log_variances(self.shares[n], layer.trend_variables)
        return Working(working.response, own.precisions * np.exp(-after))

    def _fit(self, n: int, chosen: Array | slice = slice(None)) -> Fit:
        return self.layer.fit(self.states[n], self.values, n, self.shares[n], chosen)


def _single(state: State, keys: list[str]) -> dict[str, Array]:
    named = state.to_stored()
    return {key: np.asarray(named[key], np.float32) for key in keys}


def _recorded(layer: Layer, state: State, log_likelihood: float) -> Arrays:
    others = [key for term in layer.terms if term is not layer.fine for key in term.recorded]
    state = state.updated({"log_likelihood": log_likelihood})
    arrays = _single(state, keys_of(layer.likelihood) + others)
    if layer.fine:
        pairs = [(lattice, own) for (lattice, _), own in zip(layer.field_layers, state["nodes"])]
        kept = [own[lattice.recorded] for lattice, own in pairs]
        averages = np.array([own @ lattice.shares for lattice, own in pairs])
        arrays.update(layer.fine.packed(kept, state["fine_sds"], averages))
    return arrays


def _new(layer: Layer, rng: np.random.Generator) -> State:
    structure = random_structure(layer, rng)
    state = State(structure, np.zeros((structure.experts, len(layer.regressors))), {})
    for term in layer.terms:
        state = state.updated(term.start(layer.priors))
    return _with_nodes(layer, state, rng)


def _restored(layer: Layer, arrays: Arrays, rng: np.random.Generator) -> State:
    named = {key: a.astype(float) if a.ndim else float(a) for key, a in arrays.items()}
    lacking = {"levels": np.zeros(0), "noise_trend": np.zeros(0), "log_variance": 0.0}
    structure = Structure.from_stored({**lacking, "departures": arrays["centres"][:, :0], **named})
    own = {key: named[key] for each in (*layer.terms, layer.likelihood) for key in each.recorded}
    return _with_nodes(layer, State(structure, arrays["coefficients"].astype(float), own), rng)


def _with_nodes(layer: Layer, state: State, rng: np.random.Generator) -> State:
    """Those that a draw does not record come from the prior."""
    nodes = []
    if layer.fine:
        recorded = layer.fine.unpacked(state.unknowns)
        for (lattice, _), own, sd in zip(layer.field_layers, recorded, state["fine_sds"]):
            nodes.append(rng.normal(0, sd, len(lattice.colours)))
            nodes[-1][lattice.recorded] = own
    return state.updated({"nodes": nodes})
