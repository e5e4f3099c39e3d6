"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

import numpy as np

from .analysis import area, prediction
from .analysis.derivatives import summarise
from .analysis.diagnostics import Diagnostics
from .analysis.export import Export
from .analysis.posterior import Posterior
from .analysis.regimes import Regimes, find
from .analysis.response import Goal, Response, respond, seek
from .analysis.scenario import Scenario, altered_columns, apply
from .analysis.support import Support, spaced
from .analysis.totals import Measure, ScenarioEffect
from .analysis.what_if import answer, read_question
from .control import Control, Progress
from .data.extras import read_mask
from .data.fields import CategoryField
from .data.frames import field_names
from .data.new_rows import read_row, read_table, read_target
from .data.request import finite
from .data.schema import Values
from .data.table import Table, require_fields
from .data.training import LeftOut, Training
from .errors import InputError, InputWarning
from .protocol import Array
from .rjmcmc import Run, sample
from .settings import Settings
from .storage.model_file import read_model, write_model
from .validation.result import Validation

EXPORTED_ROWS = 100
Watcher = Optional[Callable[[Progress], None]]
Stopper = Optional[Callable[[], bool]]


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
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each category input. The first is the reference."""
        return {f.name: f.levels for f in self._schema.inputs if isinstance(f, CategoryField)}

    @property
    def wholes(self) -> list[tuple[str, ...]]:
        """The groups of inputs that add up to 100, or to 1, in the fitted data."""
        return list(self._support.wholes)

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
        self,
        data: Any,
        *,
        threshold: float | None = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> dict[str, Array]:
        """pred_mean, pred_sd, and 90% intervals: pred_lo, pred_hi (mean); obs_lo, obs_hi (new).

        With a threshold, also the probabilities of exceeding it: p_mean_above, p_obs_above.
        """
        level = None if threshold is None else finite(threshold, "threshold")
        control = Control(progress, cancelled)
        return prediction.predict(self._posterior, self._read(data), level, control)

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

    def explain_group(
        self, data: Any, *, where: Any = None, progress: Watcher = None, cancelled: Stopper = None
    ) -> area.Area:
        """As `explain`, for the average of the chosen rows that can be predicted."""
        values = self._read(data)
        values = values[read_mask(where, len(values)) & values.predictable]
        if not len(values):
            raise InputError("None of the chosen areas has a prediction. Choose other areas.")
        control = Control(progress, cancelled)
        return area.explain(self._posterior, values, self.diagnostics.caveat, control)

    def derivatives(
        self, data: Any, *, progress: Watcher = None, cancelled: Stopper = None
    ) -> dict[str, Array]:
        """median, lo, hi (90%) and p_positive, each (row, effect)."""
        return summarise(self._posterior, self._read(data), Control(progress, cancelled))

    def regimes(self, data: Any, *, progress: Watcher = None, cancelled: Stopper = None) -> Regimes:
        """Each row's regime: a group of areas whose associations differ from the others'."""
        fitted, control = self._training.values, Control(progress, cancelled)
        return find(self._posterior, fitted, self._read(data), self.diagnostics.caveat, control)

    def response(self, data: Any, input: str, row: int = 0) -> Response:
        """One row's mean as `input` moves across the range seen."""
        fitted, values = self._training.values, read_row(self._schema, data, row)
        return respond(self._posterior, fitted, values, input, self.diagnostics.caveat)

    def goal_seek(
        self, data: Any, input: str, goal: float, row: int = 0, *, from_observed: bool = True
    ) -> Goal:
        """How far `input` must move, within the range seen, for one row to reach `goal`."""
        fitted, values = self._training.values, read_row(self._schema, data, row)
        if not from_observed:
            values = replace(values, target=np.array([np.nan]))
        caveat = self.diagnostics.caveat
        return seek(self._posterior, fitted, values, input, finite(goal, "goal"), caveat)

    def apply(self, scenario: Scenario, data: Any, *, where: Any = None) -> dict[str, Array]:
        """The columns that the scenario alters, with their new values."""
        before = self._read(data)
        after, doubts = apply(scenario, self._schema, data, before, read_mask(where, len(before)))
        _warn(data, doubts, stacklevel=3)
        return altered_columns(scenario, self._schema, after)

    def what_if(
        self,
        data: Any,
        changed: Any,
        *,
        where: Any = None,
        weights: str | None = None,
        per: float = 1,
        by: str | None = None,
        unit: str = "people",
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> ScenarioEffect:
        """The change of the mean in each row, and in total: Σ weight × change / per.

        `changed` is a Scenario, or the same rows with other input values.
        """
        per, caveat = finite(per, "per", positive=True), self.diagnostics.caveat
        measure = Measure(self.target, weights, per, self._fingerprint, unit, caveat)
        question = read_question(self._schema, data, changed, where, weights, by)
        _warn(data, question.doubts, stacklevel=3)
        control = Control(progress, cancelled)
        return answer(self._posterior, self._support, question, measure, control)

    def report(
        self,
        path: str | os.PathLike[str],
        data: Any,
        *,
        title: str | None = None,
        scenarios: Iterable[ScenarioEffect] = (),
        validation: Validation | None = None,
        names: str | None = None,
        credit: str = "",
        shapes: Any = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> None:
        """Write one self-contained HTML file. `scenarios` are results of `what_if` on `data`."""
        from .report.page import Contents, write_report  # matplotlib is slow to import

        contents = Contents(title, list(scenarios), validation, names, credit, shapes)
        write_report(Path(path), self, data, contents, Control(progress, cancelled))

    def resume(
        self,
        *,
        max_sweeps: int | None = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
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
            chosen = spaced(self.rows_used, EXPORTED_ROWS)
            values, rows = self._training.values[chosen], self._training.positions[chosen]
        else:
            rows = np.arange(len(values))
        means = self._posterior.mean_draws(values)
        derivatives = self._posterior.derivative_draws(values)
        return Export(self.diagnostics.traces, means, derivatives, rows, self.effects)

    def _read(self, data: Any) -> Values:
        _, values, doubts = read_table(self._schema, data)
        _warn(data, doubts, stacklevel=4)
        return values

    @cached_property
    def _support(self) -> Support:
        return Support(self._training)

    @cached_property
    def _fingerprint(self) -> str:
        """The same for a saved copy, and different for any other draws."""
        traces = [trace.tobytes() for _, trace in sorted(self._run.traces.items())]
        return hashlib.sha256(b"".join(traces)).hexdigest()


def _warn(data: Any, doubts: Iterable[str], stacklevel: int) -> None:
    if not isinstance(data, Table):
        for doubt in doubts:
            warnings.warn(doubt, InputWarning, stacklevel=stacklevel)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote, in Python or in QGIS."""
    return Model(*read_model(Path(path)))
