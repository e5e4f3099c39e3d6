"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .analysis.classes import ClassEffects, class_number
from .analysis.export import Export
from .analysis.meaning import Totalling
from .analysis.measure import Measure
from .analysis.scenario import Scenario, altered_columns, apply
from .analysis.support import spaced
from .analysis.synopsis import Synopsis
from .analysis.totals import ScenarioEffect
from .analysis.what_if import answer, read_question
from .data.answers import AsIs, Fix
from .data.extras import read_mask
from .data.fields import ClassField
from .data.schema import Values
from .engines import sample_training
from .errors import InputError
from .protocol import Array
from .questions import Questions, warn
from .runtime.control import Stopper, Watcher, watching
from .spec.option import finite
from .storage.model_file import write_model
from .validation.result import Validation

EXPORTED_ROWS = 100


class Model(Questions):
    """Made by `fit` or `load`, and never changed.

    Results have one entry for each row of `data`, in its order and the user's units, with NaN
    where a row cannot be predicted. Those of a model of classes gain a last axis, the class.
    """

    def of_class(self, label: Any) -> Model:
        """A binomial view of a model of classes: its mean is the probability of that class."""
        target = self._schema.target
        if not isinstance(target, ClassField):
            raise InputError(f"This model is of the {self.family} family, so it has no classes.")
        return Model(self._origin, self._settings, self._run, class_number(target, label))

    def apply(
        self, scenario: Scenario, data: Any, *, where: Any = None, as_is: AsIs = (), fix: Fix = ()
    ) -> dict[str, Array]:
        """The columns that the scenario alters, with their new values."""
        reader = self._reader(data, as_is, fix)
        before = reader.read(data).values
        after, _ = apply(scenario, reader, data, before, read_mask(where, data, len(before)))
        warn(data, reader.findings.notes, stacklevel=3)
        return altered_columns(scenario, self._schema, after)

    def what_if(
        self,
        data: Any,
        changed: Any,
        *,
        where: Any = None,
        weights: str | None = None,
        per: float | None = None,
        by: str | None = None,
        unit: str | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> Any:
        """The change of the mean in each row, and in total: Σ weight × change / per.

        `changed` is a Scenario, or the same rows with other input values. The weights default to
        the exposure, and `per` to the fit's. The result is a ScenarioEffect, or ClassEffects for a
        model of classes.
        """
        per = None if per is None else finite(per, "per", positive=True)
        weights = self.exposure if weights is None else weights
        reader, caveat = self._reader(data, as_is, fix), self.diagnostics.caveat
        question = read_question(reader, data, changed, where, weights, by)
        views, effects = self._views(), []
        meaning = Totalling(
            views[0]._schema,
            self._support,
            question.reading,
            reader.findings,
            weights,
            question.weights,
        ).meaning(per, unit)
        warn(data, reader.findings.notes, stacklevel=3)
        with watching(progress, cancelled) as control:
            for number, view in enumerate(views):
                measure = Measure.of(meaning, view._schema, self._fingerprint, caveat)
                part = control.part(number / len(views), (number + 1) / len(views))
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
        as_is: AsIs = (),
        fix: Fix = (),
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
        with watching(progress, cancelled) as control:
            write_report(Path(path), self, self._reader(data, as_is, fix), data, contents, control)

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
        with watching(progress, cancelled, executor) as control:
            run = sample_training(training, settings, control, self._run)
        return Model(training, settings, run, self._schema.chosen)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its training rows. If that fails, an earlier file stays whole."""
        write_model(Path(path), self._origin, self._settings, self._run)

    def share(self, path: str | os.PathLike[str]) -> None:
        """Write the model without its training rows. That copy cannot be continued."""
        if self.shared:
            return self.save(path)
        training, tree = self._training, self.best_tree
        run = self._run.without_rows(training.rows)
        whole = Model(training, self._settings, self._run)
        views = [whole, *map(whole.of_class, whole._schema.classes)]
        synopsis = Synopsis(
            encoding=training.encoding,
            warnings=training.warnings,
            rows_used=self.rows_used,
            rows_left_out=len(self.left_out),
            r_squared=tuple(view.r_squared for view in views),
            target_sd=tuple(view._target_sd for view in views),
            fingerprint=self._data_fingerprint,
            support=self._support.without_rows(),
            extent=self._extent.without_rows(),
            splits=tree.splits if tree else None,
            basis=training.basis,
        )
        write_model(Path(path), synopsis, self._settings, run)

    def to_arviz(self, data: Any = None, *, as_is: AsIs = (), fix: Fix = ()) -> Any:
        """The traces, with draws for the rows of `data`, or else for up to 100 training rows."""
        return self._export(None if data is None else self._read(data, as_is, fix)).to_arviz()

    def to_coda(
        self, folder: str | os.PathLike[str], data: Any = None, *, as_is: AsIs = (), fix: Fix = ()
    ) -> list[Path]:
        """Write the same draws as `to_arviz`. Returns the index's path, then each chain's."""
        return self._export(None if data is None else self._read(data, as_is, fix)).to_coda(
            Path(folder)
        )

    def _export(self, values: Values | None) -> Export:
        if values is None and self.shared:
            raise InputError(
                "This model was exported for sharing, without the fitted rows. "
                "Pass the data whose draws you want."
            )
        if values is None:
            chosen = spaced(self.rows_used, EXPORTED_ROWS)
            values, rows = self._training.values[chosen], self._training.positions[chosen]
        else:
            rows = np.arange(len(values))
        means = self._posterior.mean_draws(values)
        derivatives = self._posterior.derivative_draws(values)
        traces = self.diagnostics.traces
        return Export(traces, means, derivatives, rows, self.effects, self._schema.classes)

    def _views(self) -> list[Model]:
        """Models whose mean is one number: one for each class, or else this one."""
        return [self.of_class(level) for level in self._schema.classes] or [self]
