"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

import numpy as np

from .analysis import area, prediction
from .analysis.classes import ClassEffects, class_number, flat_fields, likeliest
from .analysis.derivatives import summarise
from .analysis.export import Export
from .analysis.posterior import portion
from .analysis.regimes import Regimes, find
from .analysis.response import Goal, Response, respond, seek
from .analysis.scenario import Scenario, altered_columns, apply
from .analysis.support import spaced
from .analysis.totals import Measure, ScenarioEffect
from .analysis.what_if import answer, read_question
from .control import Control, Progress
from .data.basis import checked_functions
from .data.extras import read_mask
from .data.fields import ClassField
from .data.frames import field_names
from .data.new_rows import read_observed, read_row, read_table
from .data.request import finite
from .data.schema import Values
from .data.table import Table, listed, require_fields
from .data.targets import require_countable
from .data.training import Training
from .errors import InputError, InputWarning
from .facts import Facts
from .protocol import Array
from .rjmcmc import Run, sample
from .settings import Settings
from .storage.model_file import read_model, write_model
from .validation.result import Validation

EXPORTED_ROWS = 100
Watcher = Optional[Callable[[Progress], None]]
Stopper = Optional[Callable[[], bool]]


class Model(Facts):
    """Made by `fit` or `load`, and never changed.

    Results have one entry for each row of `data`, in its order and the user's units, with NaN
    where a row cannot be predicted. Those of a model of classes gain a last axis, the class.
    """

    def of_class(self, label: Any) -> Model:
        """A binomial view of a model of classes: its mean is the probability of that class."""
        target = self._schema.target
        if not isinstance(target, ClassField):
            raise InputError(f"This model is of the {self.family} family, so it has no classes.")
        return Model(self._training, self._settings, self._run, class_number(target, label))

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
        With an exposure, also pred_cases. For classes, also pred_class, the likeliest.
        """
        level = None if threshold is None else finite(threshold, "threshold")
        control = Control(progress, cancelled)
        columns = prediction.predict(self._posterior, self._read(data), level, control)
        if self.classes:
            return {"pred_class": likeliest(self.classes, columns["pred_mean"]), **columns}
        return columns

    def output_fields(
        self,
        data: Any,
        threshold: float | None = None,
        *,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> dict[str, Array]:
        """Flat columns for a layer: `predict`'s, or for classes pred_class, pred_prob, p_LABEL."""
        if self._class_field is None:
            return self.predict(data, threshold=threshold, progress=progress, cancelled=cancelled)
        control = Control(progress, cancelled)
        chances = prediction.expected(self._posterior, self._read(data), control)
        return flat_fields(self._class_field, chances)

    def mean_draws(self, data: Any) -> Array:
        """Draws of the target's mean: (chain, draw, row)."""
        return self._posterior.mean_draws(self._read(data))

    def derivative_draws(self, data: Any) -> Array:
        """Draws of the mean's slopes and category contrasts: (chain, draw, row, effect)."""
        return self._posterior.derivative_draws(self._read(data))

    def log_density(self, data: Any) -> Array:
        """The log predictive density, or mass, of each row's target."""
        require_fields([self.target, *filter(None, [self.exposure])], field_names(data))
        table, values, doubts = read_table(self._schema, data)
        _warn(data, doubts, stacklevel=3)
        require_countable(self._training.encoding.schema, values, table.all_labels)
        return self._posterior.log_density(values)

    def observed(self, data: Any) -> Array:
        """The target on the mean's scale; NaN where it is missing, or the data lacks a field."""
        return read_observed(self._schema, data)

    def explain(self, data: Any, row: int = 0) -> area.Area:
        """A summary of the row at position `row`. No other row is read."""
        self._require_one_mean("explain")
        values = read_row(self._schema, data, row)
        return area.explain(self._posterior, values, self.diagnostics.caveat)

    def explain_group(
        self, data: Any, *, where: Any = None, progress: Watcher = None, cancelled: Stopper = None
    ) -> area.Area:
        """As `explain`, for the average of the chosen rows that can be predicted."""
        self._require_one_mean("explain_group")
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
        self._require_one_mean("regimes")
        fitted, control = self._training.values, Control(progress, cancelled)
        return find(self._posterior, fitted, self._read(data), self.diagnostics.caveat, control)

    def response(self, data: Any, input: str, row: int = 0) -> Response:
        """One row's mean as `input` moves across the range seen."""
        self._require_one_mean("response")
        fitted, values = self._training.values, read_row(self._schema, data, row)
        return respond(self._posterior, fitted, values, input, self.diagnostics.caveat)

    def goal_seek(
        self, data: Any, input: str, goal: float, row: int = 0, *, from_observed: bool = True
    ) -> Goal:
        """How far `input` must move, within the range seen, for one row to reach `goal`."""
        self._require_one_mean("goal_seek")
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
        unit: str | None = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> Any:
        """The change of the mean in each row, and in total: Σ weight × change / per.

        `changed` is a Scenario, or the same rows with other input values. The weights default to
        the exposure. The result is a ScenarioEffect, or ClassEffects for a model of classes.
        """
        per, caveat = finite(per, "per", positive=True), self.diagnostics.caveat
        weights = self.exposure if weights is None else weights
        question = read_question(self._schema, data, changed, where, weights, by)
        _warn(data, question.doubts, stacklevel=3)
        control, views, effects = Control(progress, cancelled), self._views(), []
        for number, view in enumerate(views):
            measure = Measure.of(view._schema, weights, per, self._fingerprint, unit, caveat)
            part = portion(control, number / len(views), (number + 1) / len(views))
            effects.append(answer(view._posterior, self._support, question, measure, part))
        control.report("Done", 1.0, 0.0)
        return ClassEffects(self._class_field, tuple(effects)) if self._class_field else effects[0]

    def report(
        self,
        path: str | os.PathLike[str],
        data: Any,
        *,
        title: str | None = None,
        scenarios: Iterable[ScenarioEffect | ClassEffects] = (),
        validation: Validation | None = None,
        names: str | None = None,
        credit: str = "",
        shapes: Any = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> None:
        """Write one self-contained HTML file. `scenarios` are results of `what_if` on `data`."""
        from .report.page import Contents, write_report  # matplotlib is slow to import

        effects = [
            effect
            for each in scenarios
            for effect in (each._effects if isinstance(each, ClassEffects) else [each])
        ]
        contents = Contents(title, effects, validation, names, credit, shapes)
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
        run = sample_training(training, settings, control, self._run)
        return Model(training, settings, run, self._schema.chosen)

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
        traces = self.diagnostics.traces
        return Export(traces, means, derivatives, rows, self.effects, self._schema.classes)

    def _read(self, data: Any) -> Values:
        _, values, doubts = read_table(self._schema, data)
        _warn(data, doubts, stacklevel=4)
        return values

    def _require_one_mean(self, method: str) -> None:
        if self.classes:
            raise InputError(
                f"“{self.target}” has the classes {listed(self._schema.classes)}, and {method} is "
                f"about one at a time. Choose it first: of_class({self.classes[-1]!r}).{method}."
            )

    def _views(self) -> list[Model]:
        """Models whose mean is one number: one for each class, or else this one."""
        return [self.of_class(level) for level in self._schema.classes] or [self]


def sample_training(
    training: Training, settings: Settings, control: Control, previous: Run | None = None
) -> Run:
    rows, target, classes = training.rows, training.target, training.classes
    return sample(rows, target, settings, control, previous, classes=classes, basis=training.basis)


def _warn(data: Any, doubts: Iterable[str], stacklevel: int) -> None:
    if not isinstance(data, Table):
        for doubt in doubts:
            warnings.warn(doubt, InputWarning, stacklevel=stacklevel)


def load(path: str | os.PathLike[str], basis: Any = None) -> Model:
    """Read a model that `Model.save` wrote. `basis` is that of the fit, if it was given one."""
    return Model(*read_model(Path(path), checked_functions(basis)))
