"""What sampling produced, with all that is needed to take it further."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ..analysis.convergence import Convergence, Mixing
from ..model.draws import BlendDraws
from ..model.field import FieldBasis
from ..model.parameters import Structure
from ..model.priors import Priors
from ..protocol import Array
from .chain import Chain
from .state import State
from .tuning import Tuning


@dataclass(frozen=True)
class Run:
    recorded: Mapping[str, Array]
    basis: FieldBasis
    priors: Priors
    chains: tuple[Chain, ...]
    convergence: Convergence
    warm_up: int  # sweeps, per chain
    sweeps: int  # after warm-up; 0 for a preview
    stride: int  # sweeps between draws

    @cached_property
    def draws(self) -> BlendDraws:
        return BlendDraws(self.recorded, self.basis)

    @property
    def preview(self) -> bool:
        return self.sweeps == 0

    @property
    def traces(self) -> dict[str, Array]:
        return {
            "experts": self.recorded["experts"],
            "log_likelihood": self.recorded["log_likelihood"],
            "noise_scale": np.exp(0.5 * self.recorded["log_variance"]),
            "tail_weight": 1 / self.recorded["degrees"],
        }

    @property
    def acceptance(self) -> dict[str, float]:
        proposed = sum((chain.proposed for chain in self.chains), Counter[str]())
        accepted = sum((chain.accepted for chain in self.chains), Counter[str]())
        return {move: accepted[move] / proposed[move] for move in sorted(proposed)}

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "counts": np.array([len(self.chains), self.warm_up, self.sweeps, self.stride]),
            "convergence": np.array(astuple(self.convergence)),
            **_prefixed("draws", self.recorded),
            **_prefixed("basis", vars(self.basis)),
            **_prefixed("priors", vars(self.priors)),
        }
        for number, chain in enumerate(self.chains):
            values = {**vars(chain.state.structure), **vars(chain.state), **vars(chain.tuning)}
            del values["structure"]
            values.update(_prefixed("proposed", chain.proposed))
            values.update(_prefixed("accepted", chain.accepted))
            arrays.update(_prefixed(f"chain{number}", values))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Run:
        chains, warm_up, sweeps, stride = arrays["counts"].tolist()
        run = cls(
            recorded=_under("draws", arrays),
            basis=FieldBasis(*_values(FieldBasis, _under("basis", arrays))),
            priors=Priors(*(value.item() for value in _values(Priors, _under("priors", arrays)))),
            chains=tuple(_chain(_under(f"chain{number}", arrays)) for number in range(chains)),
            convergence=Convergence(*(Mixing(*row) for row in arrays["convergence"].tolist())),
            warm_up=warm_up,
            sweeps=sweeps,
            stride=stride,
        )
        if run.draws.shape[0] != chains:
            raise ValueError("The draws do not match the chains.")
        return run


def _chain(arrays: Mapping[str, Array]) -> Chain:
    values = {name: array if array.ndim else array.item() for name, array in arrays.items()}
    values["structure"] = Structure(*_values(Structure, values))
    return Chain(
        State(*_values(State, values)),
        Tuning(*_values(Tuning, values)),
        Counter(_under("proposed", values)),
        Counter(_under("accepted", values)),
    )


def _values(kind: type, named: Mapping[str, Any]) -> list[Any]:
    return [named[field.name] for field in fields(kind)]


def _prefixed(prefix: str, named: Mapping[str, Any]) -> dict[str, Array]:
    return {f"{prefix}.{name}": np.asarray(value) for name, value in named.items()}


def _under(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{prefix}."
    return {name.removeprefix(start): named[name] for name in named if name.startswith(start)}
