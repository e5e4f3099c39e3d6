"""The engines, by name."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import InputError
from ..runtime.control import Control
from ..spec.settings import Settings
from . import large, rjmcmc, treed, variational
from .base import Engine, Method, Run

if TYPE_CHECKING:  # a worker would wait for the checks of the data to be imported
    from ..data.training import Training

ENGINES = {  # new ones last: Processing counts
    "rjmcmc": rjmcmc.ENGINE,
    "variational": variational.ENGINE,
    "large": large.ENGINE,
    "treed": treed.ENGINE,
}


def automatic(settings: Settings, rows: int) -> str:
    """The engine for so many rows, where none is asked for."""
    return "large" if settings.is_large(rows) and settings.mixing != "switch" else "rjmcmc"


def engine_of(settings: Settings) -> Engine:
    if settings.engine is None:  # until the rows are counted
        return ENGINES["rjmcmc"]
    if not isinstance(settings.engine, str) or settings.engine not in ENGINES:
        raise InputError(f"Set engine to one of {', '.join(ENGINES)}, not {settings.engine!r}.")
    return ENGINES[settings.engine]


def methods() -> dict[str, Method]:
    return {method.name: method for engine in ENGINES.values() for method in engine.methods}


def method_of(settings: Settings) -> Method:
    own = engine_of(settings).methods
    return next((method for method in own if method.mixing == settings.mixing), own[0])


def in_force(settings: Settings, training: Training | None = None) -> Settings:
    """With what the engine will really use, so that a model tells the truth about itself.

    Raises Unsupported. Without `training`, it checks what the settings alone can show.
    """
    engine = engine_of(settings)
    rows, classes = (training.rows, training.classes) if training else (None, 0)
    engine.check(settings, rows, classes)
    return replace(settings, mixing=method_of(settings).mixing, **engine.fixed)


def sample_training(
    training: Training, settings: Settings, control: Control, previous: Run | None = None
) -> Run:
    rows, target, classes = training.rows, training.target, training.classes
    sample = engine_of(settings).sample
    return sample(rows, target, settings, control, previous, classes=classes, basis=training.basis)
