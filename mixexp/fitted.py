"""A fitted model: the one object that callers hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from .analysis.links import link_of
from .analysis.misfit import find_misfits
from .analysis.over_time import further_doubt
from .analysis.posterior import Posterior
from .analysis.state import State, Synopsis
from .data.fields import CategoryField, ClassField
from .data.findings import AsIs, Fix
from .data.summary import DataSummary
from .data.training import Training
from .engines import method_of, sample_training
from .engines.base import Run
from .engines.diagnostics import Outlook
from .errors import InputError
from .protocol import Array
from .results import areas, columns, summary, tree
from .results.outlook import outlook_of
from .results.provisional import with_provisional
from .results.query import Inspection, Query, Watched
from .results.scenarios.allocate import Allocation, Terms, allocate
from .results.scenarios.effect import ClassEffects, ScenarioEffect, class_number
from .results.scenarios.scenario import Scenario
from .results.scenarios.sites import Sites, best_sites
from .results.scenarios.what_if import applied, what_if
from .results.surface import Surface
from .results.trust import Backtest, Trust
from .results.validation import Validation
from .runtime.control import Control, Stopper, Watcher, watching
from .runtime.pool import using_workers
from .spec.settings import Settings
from .storage.model_file import write_model
from .validation.backtest import backtest
from .validation.loo import Loo, loo
from .validation.trust import examine
from .wording.misfit import sentences

if TYPE_CHECKING:
    from typing_extensions import Unpack

Fact = TypeVar("Fact")


def _fact(read: Callable[[State], Fact], doc: str = "") -> Fact:
    """A read-only attribute of a Model, which has the type of what `read` gives."""

    def get(self: Model) -> Fact:
        return read(self._state)

    return cast(Fact, property(get, doc=doc))


@using_workers()
def sample_and_check(
    training: Training, settings: Settings, control: Control, previous: Run | None = None
) -> tuple[Training, Settings, Run, dict[str, str], Outlook | None]:
    """All that a Model is made from. A preview is too rough to judge."""
    sampling = replace(control.part(0, 0.98), executor=control.executor)
    sampling = with_provisional(sampling, training)
    run, encoding = sample_training(training, settings, sampling, previous), training.encoding
    posterior, checking = Posterior(run.draws, encoding), control.part(0.98, 0.99)
    found = [] if settings.preview else find_misfits(posterior, training.values, checking)
    misfits = sentences(found, encoding.schema, overdispersion=settings.overdispersion)
    outlook = outlook_of(training, settings, run, misfits, control.part(0.99, 1))
    if encoding.schema.time:
        doubt = further_doubt(posterior, training.values)
        training = replace(training, encoding=replace(encoding, doubt=doubt))
    control.report("Done", 1.0, 0.0)
    return training, settings, run, misfits, outlook


class Model:
    """Made by `fit` or `load`, and never changed.

    Results have one entry for each row of `data`, in its order and the user's units, with NaN
    where a row cannot be predicted. Those of a model of classes gain a last axis, the class.

    Every method that takes data takes `as_is` and `fix`, as `fit` does. Where its keywords are
    `Watched`, it takes `progress` and `cancelled` too.
    """

    target = _fact(lambda s: s.schema.target.name)
    inputs = _fact(lambda s: [field.name for field in s.schema.inputs])
    used_inputs = _fact(lambda s: [f.name for f in s.schema.used_inputs], "Those not dropped.")
    needs = _fact(lambda s: [f.name for f in s.schema.unmade.used_inputs], "Of later data.")
    recipes = _fact(lambda s: {r.name: r for r in s.schema.recipes}, "Of inputs from the map.")
    spillover = _fact(lambda s: s.spillover, "Inputs whose neighbours' values seem to matter.")
    weights = _fact(lambda s: s.schema.weights.name if s.schema.weights else None)
    exposure = _fact(lambda s: s.schema.exposure.name if s.schema.exposure else None)
    fields = _fact(lambda s: s.schema.columns_read, "All that it reads, but for coordinates.")
    area = _fact(lambda s: s.schema.groupings[-2].name if s.schema.time else None)
    time = _fact(lambda s: s.schema.time.name if s.schema.time else None)
    times = _fact(lambda s: list(s.schema.time.levels if s.schema.time else ()), "In order.")
    steady = _fact(lambda s: list(s.schema.steady), "Effects that change over time cannot show.")
    family = _fact(lambda s: s.schema.family)
    option = _fact(lambda s: method_of(s.settings).name, "Such as blend, switch or treed.")
    seed = _fact(lambda s: s.settings.seed)
    per = _fact(
        lambda s: s.schema.per, "100 for a percentage, N for a rate per N, 1 for an amount."
    )
    crs = _fact(lambda s: s.schema.crs, "That a Table's coordinates must be in. None if unknown.")

    bounds = _fact(lambda s: s.bounds, "West, south, east and north in `crs`. None if shared.")

    quantity = _fact(lambda s: s.schema.quantity, "What the mean is, in a few words.")
    base = _fact(lambda s: s.schema.base, "Words and pictures give a small rate per this many.")
    relative_risk = _fact(lambda s: s.schema.relative_risk, "If the exposure is expected counts.")
    ratio = _fact(lambda s: link_of(s.schema).ratio, "Such as “odds ratio”. Empty if continuous.")
    has_density = _fact(lambda s: s.has_density, "False for a yes or no, or a class.")
    class_names = _fact(lambda s: s.schema.classes, "`classes` as text, even if they are codes.")
    effects = _fact(lambda s: s.posterior.labels, "Labels for the last axis of `derivative_draws`.")
    effect_titles = _fact(lambda s: s.posterior.encoding.titles, "The same, with any aliases.")
    ranges = _fact(lambda s: dict(s.support.seen), "The least and the most of each numeric input.")
    wholes = _fact(lambda s: [w.names for w in s.schema.wholes], "Inputs that add up to 100, or 1.")

    shared = _fact(lambda s: s.synopsis is not None, "Whether `share` wrote it, without its rows.")
    rows_used = _fact(lambda s: s.rows_used)
    left_out = _fact(lambda s: () if s.synopsis else s.training.left_out, "Unused rows, and why.")
    warnings = _fact(lambda s: s.origin.warnings, "About the data that was fitted.")
    data_summary = _fact(lambda s: DataSummary.of(s.training), "What `check` said of that data.")
    data_fingerprint = _fact(lambda s: s.data_fingerprint, "A matching Validation has the same.")
    r_squared = _fact(lambda s: s.r_squared, "Over the rows used, unweighted. New rows do worse.")
    diagnostics = _fact(lambda s: s.diagnostics)
    best_tree = _fact(
        tree.best_tree, "The one that a variational or treed fit visited most, or None."
    )

    def __init__(
        self,
        origin: Training | Synopsis,
        settings: Settings,
        run: Run,
        misfits: Mapping[str, str] | None = None,
        outlook: Outlook | None = None,
        chosen: int | None = None,
    ) -> None:
        self._state = State(origin, settings, run, misfits or {}, outlook, chosen)

    def __repr__(self) -> str:
        return (
            f"<Model of {self._state.schema.subject} on {', '.join(self.inputs) or 'place'}, from "
            f"{self.rows_used:,} rows. {self.diagnostics.verdict}>"
        )

    @property
    def options(self) -> dict[str, Any]:
        """The keywords with which `fit` or `validate` would treat the data as this fit did."""
        state = self._state
        return {**state.settings.at("model", "effort"), **state.origin.encoding.schema.options}

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each category input. The first is the reference."""
        inputs = self._state.schema.inputs
        return {field.name: field.levels for field in inputs if isinstance(field, CategoryField)}

    @property
    def classes(self) -> list[Any]:
        """Labels for the last axis of means and derivatives. Empty if they have no such axis."""
        return self._state.class_field.labels if self._state.class_field else []

    def of_class(self, label: Any) -> Model:
        """A binomial view of a model of classes: its mean is the probability of that class."""
        state, target = self._state, self._state.schema.target
        if not isinstance(target, ClassField):
            raise InputError(f"This model is of the {self.family} family, so it has no classes.")
        return self._viewed(state.view(class_number(target, label), state.schema.aliases))

    def with_aliases(self, aliases: Mapping[str, str]) -> Model:
        """A view whose sentences and charts call some fields by other names. Saving drops them."""
        named = tuple((str(name), str(alias)) for name, alias in aliases.items() if alias)
        return self._viewed(self._state.view(self._state.schema.chosen, named))

    def alias(self, name: str) -> str:
        return self._state.schema.alias(name)

    def _viewed(self, state: State) -> Model:
        view = copy(self)
        view._state = state  # noqa: SLF001
        return view

    def from_the_map(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> dict[str, Array]:
        """Each Distance, Within and Neighbours in use, worked out for these rows."""
        schema, values = self._state.schema, Query(self._state, data, as_is, fix).read().values
        return {each.name: schema.column(values, each.name) for each in schema.made}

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
        A treed fit adds rule, the row's leaf in `best_tree`.
        far_from_fit is 1 for a row that is far from anything fitted.
        """
        return columns.predict(Query(self._state, data, **how), threshold)

    def output_fields(
        self, data: Any, *, threshold: float | None = None, **how: Unpack[Watched]
    ) -> dict[str, Array]:
        """Flat columns for a layer: `predict`'s, or for classes pred_class, pred_prob, p_LABEL."""
        return columns.output_fields(Query(self._state, data, **how), threshold)

    def estimate(self, data: Any, **how: Unpack[Watched]) -> dict[str, Array]:
        """Each area's own value, given its target. `predict` gives that of areas like it.

        est_mean, with its 90% interval est_lo, est_hi. excess, excess_lo and excess_hi compare it
        with what its inputs lead one to expect anywhere on the map: a ratio for counts and positive
        targets, otherwise a difference. p_excess is the probability that it is the higher.
        """
        return columns.estimates(Query(self._state, data, **how))

    def contributions(self, data: Any, **how: Unpack[Watched]) -> dict[str, Array]:
        """Parts that add up to pred_mean: "baseline", each input by name, and "place"."""
        return summary.split(Query(self._state, data, **how))

    def summarise(
        self,
        data: Any,
        by: Any,
        *,
        weights: str | None = None,
        changed: Any = None,
        where: Any = None,
        per: float | None = None,
        **how: Unpack[Watched],
    ) -> dict[str, Array]:
        """Averages with a row for each group, by default weighted as the fit was.

        `by` is a field, or boundaries as a GeoDataFrame. With `changed`, `where` and `per`, as
        `what_if` takes them, it also gives each group's change.
        """
        return summary.summarise(Query(self._state, data, **how), by, weights, changed, where, per)

    def groups(self, data: Any, by: str, *, as_is: AsIs = (), fix: Fix = ()) -> list[str]:
        """Each row's group, as `summarise` and `what_if` name it."""
        return Query(self._state, data, as_is, fix).reader.names(data, by)

    def mean_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the target's mean: (chain, draw, row)."""
        return self._state.posterior.mean_draws(Query(self._state, data, as_is, fix).read().values)

    def derivative_draws(self, data: Any, *, as_is: AsIs = (), fix: Fix = ()) -> Array:
        """Draws of the mean's slopes and category contrasts: (chain, draw, row, effect)."""
        values = Query(self._state, data, as_is, fix).read().values
        return self._state.posterior.derivative_draws(values)

    def derivatives(self, data: Any, **how: Unpack[Watched]) -> dict[str, Array]:
        """median, lo, hi (90%), p_positive and far_from_fit, each (row, effect).

        Unless the target is continuous, also the rate or odds ratio for a `step` in the input:
        ratio, ratio_lo, ratio_hi. A positive target has percent, percent_lo, percent_hi instead.
        """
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
        """A summary of the row at position `row`. Others are read only as its neighbours."""
        return areas.explain(Query(self._state, data, as_is, fix), row)

    def path(self, data: Any, row: int = 0, *, as_is: AsIs = (), fix: Fix = ()) -> areas.Path:
        """The area of one row, at each time that `data` has it."""
        return areas.path(Query(self._state, data, as_is, fix), row)

    def moments(self, data: Any, time: Any = None) -> tuple[Array, Array]:
        """Each row's time as a number, and whether it is `time`, or by default the latest."""
        query = Query(self._state, data, time=time)
        reading = query.read()
        now = query.reader.now(reading, np.ones(len(reading.values), bool))
        return reading.values.moments.ravel(), now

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
        self,
        scenario: Scenario,
        data: Any,
        *,
        where: Any = None,
        weights: str | None = None,
        as_is: AsIs = (),
        fix: Fix = (),
    ) -> dict[str, Array]:
        """The columns that the scenario alters, with their new values."""
        return applied(Query(self._state, data, as_is, fix), scenario, where, weights)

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
        lower_is_better: bool | None = None,
        **how: Unpack[Watched],
    ) -> Any:
        """The change of the mean in each row, and in total: Σ weight × change / per.

        `changed` is a Scenario, or the same rows with other input values. The weights default to
        the exposure, and `per` to the fit's. The result is a ScenarioEffect, or ClassEffects for a
        model of classes.
        """
        query = Query(self._state, data, **how)
        return what_if(query, changed, where, weights, per, by, unit, lower_is_better)

    def allocate(
        self,
        data: Any,
        input: str,
        budget: float | None = None,
        cost: float | str = 1,
        *,
        limit: float | str,
        goal: float | None = None,
        in_people: bool = False,
        floor: Any = None,
        cap: Any = None,
        whole: bool = False,
        lower_is_better: bool = True,
        where: Any = None,
        weights: str | None = None,
        per: float | None = None,
        by: str | None = None,
        rebalance: Any = None,
        name: str = "Plan",
        **how: Unpack[Watched],
    ) -> Allocation:
        """The moves of `input` that gain most for `budget`, or that reach `goal` for least.

        Args:
            cost: Of moving the input by one unit in an area; or `in_people`, by one person.
            limit: The farthest move, whose sign gives the direction. Either may be a field.
            goal: The size of the total that is wanted, in the better direction.
            floor, cap: On the spending in each group of `by`: a number, a field or a dict.
            whole: Whether each area moves as far as it can, or not at all.
        """
        money = budget, goal, cost, bool(in_people), limit, floor, cap, bool(whole)
        terms = Terms(
            input, *money, bool(lower_is_better), where, weights, per, by, rebalance, name
        )
        return allocate(Query(self._state, data, **how), terms)

    def best_sites(
        self,
        data: Any,
        input: str,
        candidates: Any,
        count: int = 1,
        *,
        weights: str | None = None,
        per: float | None = None,
        by: str | None = None,
        lower_is_better: bool = True,
        name: str = "Best sites",
        **how: Unpack[Watched],
    ) -> Sites:
        """The `count` candidates that together would do most good as new features of `input`."""
        query = Query(self._state, data, **how)
        return best_sites(query, input, candidates, count, weights, per, by, lower_is_better, name)

    def surface(
        self, cells: int, *, threshold: float | None = None, scenario: Scenario | None = None
    ) -> Surface:
        """For a program that reads a grid of so many cells in tiles."""
        return Surface(self._state, cells, threshold, scenario)

    def trust(
        self,
        effect: Any,
        *,
        other_models: bool = True,
        progress: Watcher = None,
        cancelled: Stopper = None,
    ) -> Trust:
        """How far a total from `what_if` can be believed. `other_models` are short fits."""
        with watching(progress, cancelled) as control:
            return examine(self._state, effect, other_models, control)

    def backtest(self, *, progress: Watcher = None, cancelled: Stopper = None) -> Backtest:
        """The changes that a fit to the earlier times predicts, against those that happened."""
        with watching(progress, cancelled) as control:
            return backtest(self._state, control)

    def loo(self, *, progress: Watcher = None, cancelled: Stopper = None) -> Loo:
        """How well it predicts each fitted row without that row."""
        with watching(progress, cancelled) as control:
            return loo(self._state, control)

    def report(
        self,
        path: str | os.PathLike[str],
        data: Any,
        *,
        title: str | None = None,
        scenarios: Iterable[ScenarioEffect | ClassEffects | Allocation] = (),
        validation: Validation | None = None,
        trust: Iterable[Trust | Backtest] = (),
        names: str | None = None,
        credit: str = "",
        shapes: Any = None,
        **how: Unpack[Watched],
    ) -> None:
        """Write one self-contained HTML file. `scenarios` are from `what_if` or `allocate`."""
        from .report.page import Report  # matplotlib is slow to import

        report = Report(
            Query(self._state, data, **how), scenarios, validation, trust, names, shapes
        )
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
            checked = sample_and_check(training, settings, control, state.run)
        return Model(*checked, state.schema.chosen)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its training rows. If that fails, an earlier file stays whole."""
        write_model(Path(path), self._state)

    def share(self, path: str | os.PathLike[str]) -> None:
        """Write the model without its training rows. That copy cannot be continued."""
        splits = self.best_tree.splits if self.best_tree else None
        write_model(Path(path), self._state.without_rows(splits))

    def to_arviz(self, data: Any = None, *, as_is: AsIs = (), fix: Fix = ()) -> Any:
        """The traces, with draws for the rows of `data`, or else for up to 100 training rows."""
        return columns.export(Query(self._state, data, as_is, fix)).to_arviz()

    def to_coda(
        self, folder: str | os.PathLike[str], data: Any = None, *, as_is: AsIs = (), fix: Fix = ()
    ) -> list[Path]:
        """Write the same draws as `to_arviz`. Returns the index's path, then each chain's."""
        return columns.export(Query(self._state, data, as_is, fix)).to_coda(Path(folder))
