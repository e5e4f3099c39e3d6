"""What sampling produced, with all that is needed to take it further."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError
from ...model.draws import draws_of
from ...model.families import Link
from ...model.field import FieldBasis
from ...model.form import Form
from ...model.parameters import Parameters, Structure
from ...protocol import Array, Basis, Draws, Rows
from ...spec.settings import Settings
from ..convergence import ChainStatistics, Convergence
from .chain import Chain
from .records import Arrays
from .sweeps import sweep_for
from .tuning import Tuning


@dataclass(frozen=True)
class Run:
    recorded: tuple[Arrays, ...]  # for each blend
    form: Form
    chains: tuple[Chain, ...]
    convergence: Convergence
    warm_up: int  # sweeps, per chain
    sweeps: int  # after warm-up; 0 for a preview
    stride: int  # sweeps between draws

    @cached_property
    def draws(self) -> Draws:
        return draws_of(self.recorded, self.form)

    @property
    def preview(self) -> bool:
        return self.sweeps == 0

    @property
    def traces(self) -> dict[str, Array]:
        first, link = self.recorded[0], self.form.link
        traces = {
            "experts": np.max([arrays["experts"] for arrays in self.recorded], axis=0),
            "log_likelihood": first["log_likelihood"],
        }
        if link is None:
            traces["noise_scale"] = np.exp(0.5 * first["log_variance"])
            traces["tail_weight"] = 1 / first["degrees"]
        elif link.overdispersed:
            traces["dispersion"] = first["dispersion"]
        return traces

    @property
    def acceptance(self) -> dict[str, float]:
        proposed = sum((chain.proposed for chain in self.chains), Counter[str]())
        accepted = sum((chain.accepted for chain in self.chains), Counter[str]())
        return {move: accepted[move] / proposed[move] for move in sorted(proposed)}

    def without_rows(self, rows: Rows) -> Run:
        """A chain's state has a value for each row, and only continuing needs it."""
        if self.form.basis.reveals(rows.places):
            raise InputError(
                "This model cannot be shared: it was fitted by an earlier version, whose spatial "
                "surface holds the places of the fitted rows. Fit it again, and share that."
            )
        chains = tuple(replace(chain, states=(), tunings=()) for chain in self.chains)
        return replace(self, chains=chains)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "counts": np.array([len(self.chains), self.warm_up, self.sweeps, self.stride]),
            "convergence": np.array(astuple(self.convergence)),
            **_prefixed("basis", vars(self.form.basis)),
            **_prefixed("link", vars(self.form.link) if self.form.link else {}),
        }
        arrays.pop("link.family", None)  # text, which the settings hold
        for blend, recorded in enumerate(self.recorded):
            arrays.update(_prefixed(f"draws{blend}", recorded))
        for number, chain in enumerate(self.chains):
            values = _prefixed("proposed", chain.proposed) | _prefixed("accepted", chain.accepted)
            for blend, (state, tuning) in enumerate(zip(chain.states, chain.tunings)):
                named = {**vars(state.structure), **vars(state), **vars(tuning)}
                del named["structure"]
                values.update(_prefixed(f"blend{blend}", named))
            arrays.update(_prefixed(f"chain{number}", values))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings, basis: Basis | None = None) -> Run:
        chains, warm_up, sweeps, stride = arrays["counts"].tolist()
        values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        link = None
        if settings.family != "continuous":
            link = _build(Link, {**_under("link", values), "family": settings.family})
        form = Form.chosen(settings, _build(FieldBasis, _under("basis", arrays)), link, basis)
        blends = range(1 if link is None else len(link.centres))
        kind = sweep_for(link, form.switching).state_type
        run = cls(
            recorded=tuple(_under(f"draws{blend}", arrays) for blend in blends),
            form=form,
            chains=tuple(_chain(_under(f"chain{n}", values), blends, kind) for n in range(chains)),
            convergence=Convergence(
                *(ChainStatistics(*row) for row in arrays["convergence"].tolist())
            ),
            warm_up=warm_up,
            sweeps=sweeps,
            stride=stride,
        )
        if run.draws.shape[0] != chains:
            raise ValueError("The draws do not match the chains.")
        return run


def _chain(values: Mapping[str, Any], blends: range, kind: type[Parameters]) -> Chain:
    parts = [_under(f"blend{blend}", values) for blend in blends]
    parts = parts if any(parts) else []  # a shared model has no states
    return Chain(
        tuple(_build(kind, {**part, "structure": _build(Structure, part)}) for part in parts),
        tuple(_build(Tuning, part) for part in parts),
        Counter(_under("proposed", values)),
        Counter(_under("accepted", values)),
    )


def _build(kind: Any, named: Mapping[str, Any]) -> Any:
    return kind(*(named[field.name] for field in fields(kind)))


def _prefixed(prefix: str, named: Mapping[str, Any]) -> dict[str, Array]:
    return {f"{prefix}.{name}": np.asarray(value) for name, value in named.items()}


def _under(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{prefix}."
    return {name.removeprefix(start): named[name] for name in named if name.startswith(start)}
