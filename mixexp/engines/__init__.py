"""The one place that tells the engines apart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Union

from ..data.training import Training
from ..errors import InputError
from ..protocol import Array, Basis
from ..runtime.control import Control
from ..spec.settings import Settings
from . import rjmcmc, variational
from .diagnostics import ChainDiagnostics, Diagnostics, TreeDiagnostics

Run = Union[rjmcmc.Run, variational.Run]
ENGINES: dict[str, Any] = {"rjmcmc": rjmcmc, "variational": variational}


def in_force(settings: Settings) -> Settings:
    """With what the engine will really use, so that a model tells the truth about itself."""
    if settings.engine == "variational":
        mixing = settings.mixing or "switch"
        return replace(settings, mixing=mixing, gates="logistic", spatial_field=False)
    return replace(settings, mixing=settings.mixing or "blend")


def require_supported(settings: Settings, training: Training | None = None) -> None:
    """Without `training`, it checks what the settings alone can show."""
    if settings.option == "switch" and settings.family != "continuous":
        raise InputError(
            f"Switching experts cannot fit the {settings.family} family: they take a continuous "
            'target. Use mixing="blend".'
        )
    if settings.engine == "variational" and training is None:
        variational.check(settings)
    elif settings.engine == "variational" and training is not None:
        variational.check(settings, training.rows, classes=training.classes, basis=training.basis)


def sample_training(
    training: Training, settings: Settings, control: Control, previous: Run | None = None
) -> Run:
    rows, target, classes = training.rows, training.target, training.classes
    sample = ENGINES[settings.engine].sample
    return sample(rows, target, settings, control, previous, classes=classes, basis=training.basis)


def restore(arrays: Mapping[str, Array], settings: Settings, basis: Basis | None) -> Run:
    """The inverse of a run's `to_arrays`."""
    return ENGINES[settings.engine].Run.from_arrays(arrays, settings, basis)


def diagnose(run: Run) -> Diagnostics:
    traces = {name: trace.copy() for name, trace in run.traces.items()}
    common = run.preview, run.sweeps, traces, dict(run.acceptance)
    if isinstance(run, variational.Run):
        return TreeDiagnostics(*common, run.convergence, run.scored)
    return ChainDiagnostics(*common, run.convergence.predictions, run.convergence.derivatives)


def best_tree(run: Run) -> variational.BestTree | None:
    return run.best_tree if isinstance(run, variational.Run) else None


def can_continue(run: Run) -> bool:
    return isinstance(run, variational.Run) or all(chain.states for chain in run.chains)
