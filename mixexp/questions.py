"""What a fitted model answers about the rows that it is shown."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .analysis import area, prediction
from .analysis.classes import flat_fields, likeliest
from .analysis.density import Density, density_of
from .analysis.derivatives import summarise
from .analysis.inspection import Inspection
from .analysis.prediction import FAR, far_column
from .analysis.regimes import Regimes, find
from .analysis.response import Goal, Response, respond, seek
from .analysis.synopsis import Synopsis
from .analysis.tree import ExpertTree
from .data.answers import Answers, AsIs, Fix
from .data.extras import read_mask
from .data.limits import MIN_ROWS
from .data.reader import Reader, Reading
from .data.schema import Values
from .data.table import Table, listed, require_fields
from .data.targets import require_countable
from .engines.variational.scope import form_of
from .errors import InputError, InputWarning
from .facts import Facts
from .protocol import Array
from .runtime.control import Control, Stopper, Watcher, watching
from .spec.option import finite
from .wording.numbers import caveats, far_caveat


class Questions(Facts):
    @property
    def best_tree(self) -> ExpertTree | None:
        """The tree that a variational fit visited most. None for the other engine."""
        best, origin = getattr(self._run, "best_tree", None), self._origin
        if best is None:
            return None
        form = form_of(self._settings, origin.basis)
        splits = origin.splits if isinstance(origin, Synopsis) else None
        return ExpertTree(best, origin.encoding, form, self._read, splits)

    def inspect(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Inspection:
        """Read the data as `predict` would, and predict nothing."""
        return Inspection.of(self._reader(data, as_is, fix), data)

    def predict(
        self,
        data: Any,
        *,
        threshold: float | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> dict[str, Array]:
        """pred_mean, pred_sd, and 90% intervals: pred_lo, pred_hi (mean); obs_lo, obs_hi (new).

        With a threshold, also the probabilities of exceeding it: p_mean_above, p_obs_above.
        With an exposure, also pred_cases. For classes, also pred_class, the likeliest.
        Where experts compete for a continuous target, also n_modes.
        far_from_fit is 1 for a row that is far from anything fitted.
        """
        level = None if threshold is None else finite(threshold, "threshold")
        reading = self._reading(data, as_is, fix)
        values, modes = reading.values, self.family == "continuous" and self.option != "blend"
        with watching(progress, cancelled) as control:
            columns = prediction.predict(self._posterior, values, level, control, modes=modes)
        columns[FAR] = far_column(reading, columns["pred_mean"])
        if self.classes:
            return {"pred_class": likeliest(self.classes, columns["pred_mean"]), **columns}
        return columns

    def output_fields(
        self,
        data: Any,
        *,
        threshold: float | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> dict[str, Array]:
        """Flat columns for a layer: `predict`'s, or for classes pred_class, pred_prob, p_LABEL."""
        if self._class_field is None:
            return self.predict(
                data,
                threshold=threshold,
                as_is=as_is,
                fix=fix,
                progress=progress,
                cancelled=cancelled,
            )
        if threshold is not None:
            raise InputError("The fields for classes have no use for a threshold. Leave it unset.")
        reading = self._reading(data, as_is, fix)
        with watching(progress, cancelled) as control:
            chances = prediction.expected(self._posterior, reading.values, control)
        return {**flat_fields(self._class_field, chances), FAR: far_column(reading, chances[:, 0])}

    def mean_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the target's mean: (chain, draw, row)."""
        return self._posterior.mean_draws(self._read(data, as_is, fix))

    def derivative_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the mean's slopes and category contrasts: (chain, draw, row, effect)."""
        return self._posterior.derivative_draws(self._read(data, as_is, fix))

    def log_density(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """The log predictive density, or mass, of each row's target."""
        reader = self._reader(data, as_is, fix)
        reading = reader.read(data)
        table, values, doubts = reading.table, reading.values, reader.findings.notes
        require_fields([self.target, *filter(None, [self.exposure])], list(table.columns))
        warn(data, doubts, stacklevel=3)
        require_countable(self._origin.encoding.schema, values, table.all_labels)
        return self._posterior.log_density(values)

    def density(self, data: Any, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()) -> Density:
        """The distribution of a new observation at one row, and its highest-density region."""
        if not self.has_density:
            raise InputError(
                f"“{self.target}” is a class, or a yes or no, so it has no density. "
                "Its predicted probability, from predict, is its whole distribution."
            )
        values, caveat = self._row(data, row, as_is, fix)
        return density_of(self._posterior, values, self.option != "blend", caveat)

    def observed(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """The target on the mean's scale; NaN where it is missing, or the data lacks a field."""
        return self._reader(data, as_is, fix).observed(data)

    def explain(self, data: Any, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()) -> area.Area:
        """A summary of the row at position `row`. No other row is read."""
        self._require_one_mean("explain")
        values, caveat = self._row(data, row, as_is, fix)
        return area.explain(self._posterior, area.Group(values, np.ones(1)), caveat)

    def explain_group(
        self,
        data: Any,
        *,
        where: Any = None,
        weights: str | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> area.Area:
        """As `explain`, for the average of the chosen rows, by default weighted as the fit was."""
        self._require_one_mean("explain_group")
        reader = self._reader(data, as_is, fix)
        reading = reader.read(data)
        chosen = read_mask(where, data, len(reading.values))
        group = area.read_group(reader, data, reading, chosen, weights)
        warn(data, reader.findings.notes, stacklevel=3)
        with watching(progress, cancelled) as control:
            return area.explain(self._posterior, group, self.diagnostics.caveat, control)

    def derivatives(
        self,
        data: Any,
        *,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> dict[str, Array]:
        """median, lo, hi (90%), p_positive and far_from_fit, each (row, effect)."""
        reading = self._reading(data, as_is, fix)
        with watching(progress, cancelled) as control:
            summary = summarise(self._posterior, reading.values, control)
        return {**summary, FAR: far_column(reading, summary["median"])}

    def regimes(
        self,
        data: Any,
        *,
        as_is: AsIs = (),
        fix: Fix = (),
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> Regimes:
        """Each row's regime: a group of areas whose associations differ from the others'."""
        self._require_one_mean("regimes")
        reading = self._reading(data, as_is, fix)
        with watching(progress, cancelled) as control:
            regimes = self._regimes(reading.values, self._caveat(reading), control)
        if regimes is None:
            raise InputError(
                "This model was exported for sharing, without the fitted rows, so it finds regimes "
                f"among the rows given. Give it at least {MIN_ROWS} that can be predicted."
            )
        return regimes

    def response(
        self, data: Any, input: str, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()
    ) -> Response:
        """One row's mean as `input` moves across the range seen."""
        self._require_one_mean("response")
        values, caveat = self._row(data, row, as_is, fix)
        return respond(self._posterior, self._support, values, input, caveat)

    def goal_seek(
        self,
        data: Any,
        input: str,
        goal: float,
        row: int = 0,
        *,
        from_observed: bool = True,
        as_is: AsIs = (),
        fix: Fix = (),
    ) -> Goal:
        """How far `input` must move, within the range seen, for one row to reach `goal`."""
        self._require_one_mean("goal_seek")
        values, caveat = self._row(data, row, as_is, fix)
        if not from_observed:
            values = replace(values, target=np.array([np.nan]))
        goal = finite(goal, "goal")
        return seek(self._posterior, self._support, self._target_sd, values, input, goal, caveat)

    def _regimes(self, values: Values, caveat: str, control: Control) -> Regimes | None:
        """None if a shared model is given too few rows to stand for the fitted ones."""
        fitted = values[values.predictable] if self.shared else self._training.values
        if len(fitted) < MIN_ROWS:
            return None
        return find(self._posterior, fitted, self._target_sd, values, caveat, control)

    def _reader(self, data: Any, as_is: AsIs = (), fix: Fix = ()) -> Reader:
        answers = Answers.checked(as_is, fix)
        if isinstance(data, Table):
            answers = answers.over(data.answers)
        return Reader(self._posterior.encoding, self._extent, answers)

    def _reading(self, data: Any, as_is: AsIs, fix: Fix, stacklevel: int = 4) -> Reading:
        reader = self._reader(data, as_is, fix)
        reading = reader.read(data)
        warn(data, reader.findings.notes, stacklevel)
        return reading

    def _read(self, data: Any, as_is: AsIs = (), fix: Fix = ()) -> Values:
        return self._reading(data, as_is, fix, stacklevel=5).values

    def _row(self, data: Any, row: int, as_is: AsIs, fix: Fix) -> tuple[Values, str]:
        """With the caveat on any result for it."""
        reading = self._reader(data, as_is, fix).row(data, row)
        return reading.values, self._caveat(reading)

    def _caveat(self, reading: Reading) -> str:
        far = far_caveat(int(reading.far.sum()), len(reading.far))
        return caveats(self.diagnostics.caveat, far)

    def _require_one_mean(self, method: str) -> None:
        if self.classes:
            raise InputError(
                f"“{self.target}” has the classes {listed(self._schema.classes)}, and {method} is "
                f"about one at a time. Choose it first: of_class({self.classes[-1]!r}).{method}."
            )


def warn(data: Any, doubts: Iterable[str], stacklevel: int) -> None:
    if not isinstance(data, Table):
        for doubt in doubts:
            warnings.warn(doubt, InputWarning, stacklevel=stacklevel)
