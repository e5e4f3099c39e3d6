"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .analysis.state import State, Synopsis
from .data.answers import AsIs, Fix
from .data.fields import CategoryField, ClassField
from .data.summary import DataSummary
from .data.training import LeftOut, Training
from .engines import method_of, sample_training
from .engines.base import Run
from .engines.diagnostics import Diagnostics
from .errors import InputError
from .protocol import Array
from .results import areas, columns
from .results.query import Inspection, Query, Watched
from .results.scenarios.effect import ClassEffects, ScenarioEffect, class_number
from .results.scenarios.scenario import Scenario
from .results.scenarios.what_if import applied, what_if
from .results.tree import ExpertTree, best_tree
from .results.validation import Validation
from .runtime.control import Stopper, Watcher, watching
from .spec.settings import Settings
from .storage.model_file import write_model

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """Made by `fit` or `load`, and never changed.

    Results have one entry for each row of `data`, in its order and the user's units, with NaN
    where a row cannot be predicted. Those of a model of classes gain a last axis, the class.

    Every method that takes data takes `as_is` and `fix`, as `fit` does. Where its keywords are
    `Watched`, it takes `progress` and `cancelled` too.
    """

    def __init__(
        self, origin: Training | Synopsis, settings: Settings, run: Run, chosen: int | None = None
    ) -> None:
        self._state = State(origin, settings, run, chosen)

    def __repr__(self) -> str:
        return (
            f"<Model of {self._state.schema.subject} on {', '.join(self.inputs)}, from "
            f"{self.rows_used:,} rows. {self.diagnostics.verdict}>"
        )

    @property
    def family(self) -> str:
        return self._state.schema.family

    @property
    def option(self) -> str:
        """Which of blend, switch and variational was fitted."""
        return method_of(self._state.settings).name

    @property
    def options(self) -> dict[str, Any]:
        """The keywords with which `fit` or `validate` would treat the data as this fit did."""
        state = self._state
        return {**state.settings.at("model", "effort"), **state.origin.encoding.schema.options}

    @property
    def has_density(self) -> bool:
        """False for a yes or no, or a class, whose probability says all that there is to say."""
        return not (self._state.schema.classes or self._state.schema.yes_or_no)

    @property
    def quantity(self) -> str:
        """What the mean is, in a few words, such as "relative risk of deaths"."""
        return self._state.schema.quantity

    @property
    def classes(self) -> list[Any]:
        """Labels for the last axis of means and derivatives. Empty if they have no such axis."""
        return self._state.class_field.labels if self._state.class_field else []

    @property
    def exposure(self) -> str | None:
        return self._state.schema.exposure.name if self._state.schema.exposure else None

    @property
    def target(self) -> str:
        return self._state.schema.target.name

    @property
    def inputs(self) -> list[str]:
        return [field.name for field in self._state.schema.inputs]

    @property
    def used_inputs(self) -> list[str]:
        """The inputs that new data must have: all but the constant and the derived ones."""
        return [field.name for field in self._state.schema.used_inputs]

    @property
    def class_names(self) -> tuple[str, ...]:
        """`classes` as text, even where the data holds codes."""
        return self._state.schema.classes

    @property
    def relative_risk(self) -> bool:
        """Whether the exposure is a field of expected counts."""
        return self._state.schema.relative_risk

    @property
    def data_summary(self) -> DataSummary:
        """What `check` said of the fitted data. A shared model has none."""
        return DataSummary.of(self._state.training)

    @property
    def weights(self) -> str | None:
        return self._state.schema.weights.name if self._state.schema.weights else None

    @property
    def per(self) -> float | None:
        """100 for a percentage, N for a rate per N, 1 for a plain amount. None if not said."""
        return self._state.schema.per

    @property
    def crs(self) -> str | None:
        """The CRS that a Table's coordinates must be in. None if unknown, or not spatial."""
        return self._state.schema.crs

    @property
    def seed(self) -> int:
        return self._state.settings.seed

    @property
    def effects(self) -> list[str]:
        """Labels for the last axis of `derivative_draws`."""
        return [effect.label for effect in self._state.origin.encoding.effects]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each category input. The first is the reference."""
        inputs = self._state.schema.inputs
        return {field.name: field.levels for field in inputs if isinstance(field, CategoryField)}

    @property
    def wholes(self) -> list[tuple[str, ...]]:
        """The groups of inputs that add up to 100, or to 1, in the fitted data."""
        return [whole.names for whole in self._state.schema.wholes]

    @property
    def shared(self) -> bool:
        """Whether it comes from a file that `share` wrote, and so lacks the fitted rows."""
        return self._state.synopsis is not None

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The rows that the fit did not use, and why. A shared model lists none."""
        return () if self.shared else self._state.training.left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        """About the data that was fitted."""
        return self._state.origin.warnings

    @property
    def rows_used(self) -> int:
        return self._state.rows_used

    @property
    def r_squared(self) -> float:
        """Over the rows used, unweighted. It flatters the model: new rows will do worse."""
        return self._state.r_squared

    @property
    def data_fingerprint(self) -> str:
        """Of the values fitted and the kind of model. A Validation that matches has the same."""
        return self._state.data_fingerprint

    @property
    def diagnostics(self) -> Diagnostics:
        return self._state.diagnostics

    @property
    def best_tree(self) -> ExpertTree | None:
        """The tree that a variational fit visited most. None for the other engine."""
        return best_tree(self._state)

    def of_class(self, label: Any) -> Model:
        """A binomial view of a model of classes: its mean is the probability of that class."""
        state, target = self._state, self._state.schema.target
        if not isinstance(target, ClassField):
            raise InputError(f"This model is of the {self.family} family, so it has no classes.")
        return Model(state.origin, state.settings, state.run, class_number(target, label))

    def inspect(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Inspection:
        """Read the data as `predict` would, and predict nothing."""
        return Query(self._state, data, as_is, fix).inspect()

    def predict(
        self, data: Any, *, threshold: float | None = None, **how: Unpack[Watched]
    ) -> dict[str, Array]:
        """pred_mean, pred_sd, and 90% intervals: pred_lo, pred_hi (mean); obs_lo, obs_hi (new).

        With a threshold, also the probabilities of exceeding it: p_mean_above, p_obs_above.
        With an exposure, also pred_cases. For classes, also pred_class, the likeliest.
        Where experts compete for a continuous target, also n_modes.
        far_from_fit is 1 for a row that is far from anything fitted.
        """
        return columns.predict(Query(self._state, data, **how), threshold)

    def output_fields(
        self, data: Any, *, threshold: float | None = None, **how: Unpack[Watched]
    ) -> dict[str, Array]:
        """Flat columns for a layer: `predict`'s, or for classes pred_class, pred_prob, p_LABEL."""
        return columns.output_fields(Query(self._state, data, **how), threshold)

    def mean_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the target's mean: (chain, draw, row)."""
        return self._state.posterior.mean_draws(Query(self._state, data, as_is, fix).read().values)

    def derivative_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the mean's slopes and category contrasts: (chain, draw, row, effect)."""
        values = Query(self._state, data, as_is, fix).read().values
        return self._state.posterior.derivative_draws(values)

    def derivatives(self, data: Any, **how: Unpack[Watched]) -> dict[str, Array]:
        """median, lo, hi (90%), p_positive and far_from_fit, each (row, effect)."""
        return columns.derivatives(Query(self._state, data, **how))

    def log_density(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """The log predictive density, or mass, of each row's target."""
        return columns.log_density(Query(self._state, data, as_is, fix))

    def observed(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """The target on the mean's scale; NaN where it is missing, or the data lacks a field."""
        return Query(self._state, data, as_is, fix).reader.observed(data)

    def density(self, data: Any, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()) -> areas.Density:
        """The distribution of a new observation at one row, and its highest-density region."""
        return areas.density(Query(self._state, data, as_is, fix), row)

    def explain(self, data: Any, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()) -> areas.Area:
        """A summary of the row at position `row`. No other row is read."""
        return areas.explain(Query(self._state, data, as_is, fix), row)

    def explain_group(
        self, data: Any, *, where: Any = None, weights: str | None = None, **how: Unpack[Watched]
    ) -> areas.Area:
        """As `explain`, for the average of the chosen rows, by default weighted as the fit was."""
        return areas.explain_group(Query(self._state, data, **how), where, weights)

    def regimes(self, data: Any, **how: Unpack[Watched]) -> areas.Regimes:
        """Each row's regime: a group of areas whose associations differ from the others'."""
        return areas.regimes(Query(self._state, data, **how))

    def response(
        self, data: Any, input: str, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()
    ) -> areas.Response:
        """One row's mean as `input` moves across the range seen."""
        return areas.response(Query(self._state, data, as_is, fix), input, row)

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
    ) -> areas.Goal:
        """How far `input` must move, within the range seen, for one row to reach `goal`."""
        query = Query(self._state, data, as_is, fix)
        return areas.goal_seek(query, input, goal, row, from_observed)

    def apply(
        self, scenario: Scenario, data: Any, *, where: Any = None, as_is: AsIs = (), fix: Fix = ()
    ) -> dict[str, Array]:
        """The columns that the scenario alters, with their new values."""
        return applied(Query(self._state, data, as_is, fix), scenario, where)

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
        **how: Unpack[Watched],
    ) -> Any:
        """The change of the mean in each row, and in total: Σ weight × change / per.

        `changed` is a Scenario, or the same rows with other input values. The weights default to
        the exposure, and `per` to the fit's. The result is a ScenarioEffect, or ClassEffects for a
        model of classes.
        """
        return what_if(Query(self._state, data, **how), changed, where, weights, per, by, unit)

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
        **how: Unpack[Watched],
    ) -> None:
        """Write one self-contained HTML file. `scenarios` are results of `what_if` on `data`."""
        from .report.page import Report  # matplotlib is slow to import

        report = Report(Query(self._state, data, **how), scenarios, validation, names, shapes)
        report.write(Path(path), title, credit)

    def resume(
        self,
        *,
        max_sweeps: int | None = None,
        progress: Watcher = None,
        cancelled: Stopper = None,
        executor: Executor | None = None,
    ) -> Model:
        """A new model, from up to `max_sweeps` more sweeps. A preview becomes a full fit."""
        state, training = self._state, self._state.training
        settings = replace(state.settings, max_sweeps=max_sweeps, preview=False)
        with watching(progress, cancelled, executor) as control:
            run = sample_training(training, settings, control, state.run)
        return Model(training, settings, run, state.schema.chosen)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its training rows. If that fails, an earlier file stays whole."""
        write_model(Path(path), self._state)

    def share(self, path: str | os.PathLike[str]) -> None:
        """Write the model without its training rows. That copy cannot be continued."""
        tree = self.best_tree
        write_model(Path(path), self._state.without_rows(tree.splits if tree else None))

    def to_arviz(self, data: Any = None, *, as_is: AsIs = (), fix: Fix = ()) -> Any:
        """The traces, with draws for the rows of `data`, or else for up to 100 training rows."""
        return columns.export(Query(self._state, data, as_is, fix)).to_arviz()

    def to_coda(
        self, folder: str | os.PathLike[str], data: Any = None, *, as_is: AsIs = (), fix: Fix = ()
    ) -> list[Path]:
        """Write the same draws as `to_arviz`. Returns the index's path, then each chain's."""
        return columns.export(Query(self._state, data, as_is, fix)).to_coda(Path(folder))
