"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .analysis import area, prediction
from .analysis.diagnostics import Diagnostics
from .analysis.export import Export
from .analysis.posterior import Posterior
from .control import Control, Progress
from .data.frames import field_names
from .data.new_rows import read_row, read_rows, read_target
from .data.schema import Values
from .data.table import Table, require_fields
from .data.training import LeftOut, Training
from .errors import InputWarning
from .protocol import Array
from .rjmcmc import Run, sample
from .settings import DEFAULT_MAX_SWEEPS, Settings
from .storage.model_file import read_model, write_model

EXPORTED_ROWS = 100


class Model:
    """Made by `fit` or `load`, and never changed.

    Results have one entry for each row of `data`, in its order and the user's units, with NaN
    where a row cannot be predicted.
    """

    def __init__(self, training: Training, settings: Settings, run: Run) -> None:
        self._training, self._settings, self._run = training, settings, run
        self._schema = training.encoding.schema
        self._posterior = Posterior(run.draws, training.encoding)

    def __repr__(self) -> str:
        return (
            f"<Model of {self.target} on {', '.join(self.inputs)}, from {self.rows_used:,} rows. "
            f"{self.diagnostics.verdict}>"
        )

    @property
    def target(self) -> str:
        return self._schema.target.name

    @property
    def inputs(self) -> list[str]:
        return [field.name for field in self._schema.inputs]

    @property
    def weights(self) -> str | None:
        return self._schema.weights.name if self._schema.weights else None

    @property
    def crs(self) -> str | None:
        """The CRS that a Table's coordinates must be in. None if unknown, or not spatial."""
        return self._schema.crs

    @property
    def seed(self) -> int:
        return self._settings.seed

    @property
    def effects(self) -> list[str]:
        """Labels for the last axis of `derivative_draws`."""
        return [effect.label for effect in self._training.encoding.effects]

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The rows that the fit did not use, and why."""
        return self._training.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        """The doubts about the data that was fitted."""
        return self._training.warnings

    @property
    def rows_used(self) -> int:
        return len(self._training.values)

    @cached_property
    def r_squared(self) -> float:
        """Over the rows used, unweighted. It flatters the model: new rows will do worse."""
        return prediction.r_squared(self._posterior, self._training.values)

    @property
    def diagnostics(self) -> Diagnostics:
        run = self._run
        return Diagnostics(
            preview=run.preview,
            sweeps=run.sweeps,
            predictions=run.convergence.predictions,
            derivatives=run.convergence.derivatives,
            traces={name: trace.copy() for name, trace in run.traces.items()},
            acceptance=dict(run.acceptance),
        )

    def predict(
        self, data: Any, *, cancelled: Callable[[], bool] | None = None
    ) -> dict[str, Array]:
        """pred_mean, pred_sd, and 90% intervals: pred_lo, pred_hi (mean); obs_lo, obs_hi (new)."""
        check = Control(cancelled=cancelled).check
        return prediction.predict(self._posterior, self._read(data), check)

    def mean_draws(self, data: Any) -> Array:
        """Draws of the target's mean: (chain, draw, row)."""
        return self._posterior.mean_draws(self._read(data))

    def derivative_draws(self, data: Any) -> Array:
        """Draws of the mean's slopes and category contrasts: (chain, draw, row, effect)."""
        return self._posterior.derivative_draws(self._read(data))

    def log_density(self, data: Any) -> Array:
        """The log predictive density of each row's target."""
        require_fields([self.target], field_names(data))
        return self._posterior.log_density(self._read(data))

    def observed(self, data: Any) -> Array:
        """The target as numbers; NaN where it is missing, or if the data lacks the field."""
        return read_target(self._schema, data)

    def explain(self, data: Any, row: int = 0) -> area.Area:
        """A summary of the row at position `row`. No other row is read."""
        values = read_row(self._schema, data, row)
        return area.explain(self._posterior, values, self.diagnostics.caveat)

    def resume(
        self,
        *,
        max_sweeps: int = DEFAULT_MAX_SWEEPS,
        progress: Callable[[Progress], None] | None = None,
        cancelled: Callable[[], bool] | None = None,
        executor: Executor | None = None,
    ) -> Model:
        """A new model, from up to `max_sweeps` more sweeps. A preview becomes a full fit."""
        training = self._training
        settings = replace(self._settings, max_sweeps=max_sweeps, preview=False)
        control = Control(progress, cancelled, executor)
        run = sample(training.rows, training.target, settings, control, previous=self._run)
        return Model(training, settings, run)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its training rows. If that fails, an earlier file stays whole."""
        write_model(Path(path), self._training, self._settings, self._run)

    def to_arviz(self, data: Any = None) -> Any:
        """The traces, with draws for the rows of `data`, or else for up to 100 training rows."""
        return self._export(None if data is None else self._read(data)).to_arviz()

    def to_coda(self, folder: str | os.PathLike[str], data: Any = None) -> list[Path]:
        """Write the same draws as `to_arviz`. Returns the index's path, then each chain's."""
        return self._export(None if data is None else self._read(data)).to_coda(Path(folder))

    def _export(self, values: Values | None) -> Export:
        if values is None:
            spaced = np.linspace(0, self.rows_used - 1, EXPORTED_ROWS)
            chosen = np.unique(spaced.round().astype(int))
            values, rows = self._training.values[chosen], self._training.positions[chosen]
        else:
            rows = np.arange(len(values))
        means = self._posterior.mean_draws(values)
        derivatives = self._posterior.derivative_draws(values)
        return Export(self.diagnostics.traces, means, derivatives, rows, self.effects)

    def _read(self, data: Any) -> Values:
        values, doubts = read_rows(self._schema, data)
        if not isinstance(data, Table):
            for doubt in doubts:
                warnings.warn(doubt, InputWarning, stacklevel=3)
        return values


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote, in Python or in QGIS."""
    return Model(*read_model(Path(path)))
