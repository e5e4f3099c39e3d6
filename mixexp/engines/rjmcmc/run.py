"""What sampling produced, with all that is needed to take it further."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from ...errors import InputError
from ...model.likelihoods import LIKELIHOODS
from ...model.parameters import State, Structure
from ...model.predictor import thinned
from ...model.specification import ModelSpec
from ...model.stored import prefixed, under
from ...model.terms import TERMS
from ...protocol import Array, Basis, Draws, Rows
from ...spec.settings import Settings
from ..convergence import ChainStatistics, Convergence
from .chain import Chain
from .records import Arrays, keys_of
from .tuning import Tuning

EXACT = {"coefficients", "slide"}  # draws that older files count as if they could be rejected


@dataclass(frozen=True)
class Run:
    recorded: tuple[Arrays, ...]  # for each predictor
    spec: ModelSpec
    chains: tuple[Chain, ...]
    convergence: Convergence
    warm_up: int  # sweeps, per chain
    sweeps: int  # after warm-up; 0 for a preview
    stride: int  # sweeps between draws

    @cached_property
    def draws(self) -> Draws:
        return self.spec.draws(self.recorded)

    def thinned(self, step: int) -> Draws:
        return self.spec.draws([thinned(arrays, step) for arrays in self.recorded])

    @cached_property
    def draws_from_inputs(self) -> Draws:
        """What the inputs lead one to expect, with no field, surface or district."""
        return self.spec.anywhere().draws(self.recorded)

    @property
    def preview(self) -> bool:
        return self.sweeps == 0

    @property
    def traces(self) -> dict[str, Array]:
        return {
            "experts": np.max([arrays["experts"] for arrays in self.recorded], axis=0),
            "log_likelihood": self.recorded[0]["log_likelihood"],
            **self.spec.likelihood.traces(self.recorded[0]),
        }

    @property
    def acceptance(self) -> dict[str, float]:
        proposed = sum((chain.proposed for chain in self.chains), Counter[str]())
        accepted = sum((chain.accepted for chain in self.chains), Counter[str]())
        return {move: accepted[move] / proposed[move] for move in sorted(proposed.keys() - EXACT)}

    def without_rows(self, rows: Rows) -> Run:
        """A chain's state has a value for each row, and only continuing needs it."""
        if any(term.reveals(rows) for term in self.spec.terms):
            raise InputError(
                "This model cannot be shared: it was fitted by an earlier version, whose spatial "
                "surface holds the places of the fitted rows. Fit it again, and share that."
            )
        chains = tuple(replace(chain, states=(), tunings=()) for chain in self.chains)
        recorded = [dict(arrays) for arrays in self.recorded]
        for arrays, term in product(recorded, self.spec.terms):
            arrays.update(term.withheld(rows, arrays))
        return replace(self, recorded=tuple(recorded), chains=chains)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "counts": np.array([len(self.chains), self.warm_up, self.sweeps, self.stride]),
            "convergence": np.array(astuple(self.convergence)),
        }
        for component in (*self.spec.terms, self.spec.likelihood):
            arrays.update(prefixed(component.prefix, component.to_stored()))
        for n, recorded in enumerate(self.recorded):
            arrays.update(prefixed(f"draws{n}", recorded))
        for number, chain in enumerate(self.chains):
            values = prefixed("proposed", chain.proposed) | prefixed("accepted", chain.accepted)
            for n, (state, tuning) in enumerate(zip(chain.states, chain.tunings)):
                values.update(prefixed(f"blend{n}", state.to_stored() | tuning.to_stored()))
            arrays.update(prefixed(f"chain{number}", values))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings, basis: Basis | None = None) -> Run:
        chains, warm_up, sweeps, stride = arrays["counts"].tolist()
        values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        kind = LIKELIHOODS[settings.family]
        likelihood = kind.from_stored(under(kind.prefix, values))
        terms = [term for each in TERMS for term in each.restored(partial(under, named=values))]
        spec = ModelSpec.chosen(settings, terms, likelihood, basis)
        run = cls(
            recorded=tuple(_recorded(arrays, n, spec) for n in range(likelihood.predictors)),
            spec=spec,
            chains=tuple(_chain(under(f"chain{n}", values), spec) for n in range(chains)),
            convergence=Convergence(
                *(ChainStatistics(*row) for row in arrays["convergence"].tolist())
            ),
            warm_up=warm_up,
            sweeps=sweeps,
            stride=stride,
        )
        drawn = set(run.recorded[0]) - {"experts", *keys_of(likelihood)}
        if drawn != {key for term in terms for key in term.recorded}:
            raise ValueError("The draws do not match the terms.")
        if run.draws.shape[0] != chains:
            raise ValueError("The draws do not match the chains.")
        return run


def _recorded(arrays: Arrays, number: int, spec: ModelSpec) -> Arrays:
    own, likelihood = under(f"draws{number}", arrays), spec.likelihood
    zeros = np.zeros_like(own["log_likelihood"])
    return {key: zeros for key in likelihood.added if key in likelihood.recorded} | own


def _chain(values: Mapping[str, Any], spec: ModelSpec) -> Chain:
    parts = [under(f"blend{n}", values) for n in range(spec.likelihood.predictors)]
    parts = parts if any(parts) else []  # a shared model has no states
    parts = [dict.fromkeys(spec.likelihood.added, 0) | part for part in parts]
    keys = [key for each in (*spec.terms, spec.likelihood) for key in each.recorded + each.latent]
    keys += [] if spec.likelihood.exact else ["tethers"]
    return Chain(
        tuple(
            State(Structure.from_stored(p), p["coefficients"], {k: p[k] for k in keys})
            for p in parts
        ),
        tuple(map(Tuning.from_stored, parts)),
        Counter(under("proposed", values)),
        Counter(under("accepted", values)),
    )
