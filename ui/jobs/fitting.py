"""Checking a layer, fitting it, validating and continuing. `options` are as `offered` has them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from qgis.core import QgsFeature

from ... import mixexp
from ...mixexp import Control, DataSummary, Model, Table, wording
from ...mixexp.readers import MAX_ROWS, Recipe, require_size
from ..layers.link import follow
from ..layers.read import Source
from ..layers.result import Result
from ..options import Values, fields_in, keywords, offered
from ..translation import tr
from .applying import predictions, watched, with_estimates
from .sketching import Sketcher

SAMPLING_SHARE = 0.95  # of the progress bar; the rest is for predicting and saving

Listener = Callable[[DataSummary], None]


def check(source: Source, options: Values, control: Control) -> DataSummary:
    return _summary(source, *_read(source, options, control)[1:])


def fit(
    source: Source,
    options: Values,
    control: Control,
    tell: Listener | None = None,
    sketcher: Sketcher | None = None,
) -> Result:
    features, table, options = _read(source, options, control)
    if tell is not None:
        tell(_summary(source, table, options))
    sampling = control.part(0, SAMPLING_SHARE)
    if sketcher is not None:
        sampling = sketcher.watching(sampling, source, features, table, options["target"])
    model = mixexp.fit(table, **keywords(options), **watched(sampling))
    result = _result(source, features, table, model, control)
    result.name_unsettled(features)
    return result


def validate(
    source: Source, options: Values, folds: int, compare: bool, control: Control, tell: Listener
) -> mixexp.Validation:
    _, table, options = _read(source, options, control)
    tell(_summary(source, table, options))
    asked = keywords(options)
    return mixexp.validate(table, **asked, folds=folds, compare=compare, **watched(control))


def resume(
    source: Source,
    model: Model,
    max_sweeps: int | None,
    control: Control,
    sketcher: Sketcher | None = None,
) -> Result:
    control.report(tr("Reading the layer"), 0)
    features = source.read(control)
    if not features:
        raise mixexp.InputError(
            tr("“{name}” has no features. Choose the fitted layer.").format(name=source.name)
        )
    source.find(model.fields)
    table = source.table_for(model, features)
    model.inspect(table)  # a fault should be reported now, and not after the sampling
    sampling = control.part(0, SAMPLING_SHARE)
    if sketcher is not None:
        sampling = sketcher.watching(sampling, source, features, table, model.target)
    model = model.resume(max_sweeps=max_sweeps, **watched(sampling))
    return _result(source, features, table, model, control)


def _read(
    source: Source, options: Values, control: Control
) -> tuple[list[QgsFeature], Table, Values]:
    """With the options as the engine takes them, in which a recipe stands for its name."""
    require_size(source.count, len(options["inputs"]))
    control.report(tr("Reading the layer"), 0)
    names = list(dict.fromkeys([*options["inputs"], *source.makers]))
    recipes = _inherited(source, names)
    recipes.update({name: make(control) for name, make in source.makers.items()})
    averaged = [each.input for each in recipes.values() if isinstance(each, mixexp.Neighbours)]
    columns = [*fields_in({**options, "inputs": names}), *averaged]
    source.start_afresh()
    source.require([name for name in columns if name not in recipes])
    features = source.read(control, MAX_ROWS + 1)  # not every layer knows its count
    table = source.table(features, columns)
    rasters = source.rasters(features, recipes.values(), options.get("categories", ()))
    inputs = [recipes.get(name, name) for name in names]
    return (
        features,
        replace(table, columns={**table.columns, **rasters}),
        {**options, "inputs": inputs},
    )


def _inherited(source: Source, names: Sequence[str]) -> dict[str, Recipe]:
    """A result layer's fields that its model made from the map are made in that way again."""
    link = source.link
    made = {f: n for n, f in link.columns.items() if f == link.results.get(n)} if link else {}
    if link is None or made.keys().isdisjoint(names):
        return {}
    recipes = follow(link, source.file, source.name)[0].recipes
    found = {f: replace(recipes[made[f]], name=f) for f in names if made.get(f) in recipes}
    return {
        name: replace(each, input=source.field_for(each.input))
        if isinstance(each, mixexp.Neighbours)
        else each
        for name, each in found.items()
    }


def _summary(source: Source, table: Table, options: Values) -> DataSummary:
    effort = [name for name, option in offered().items() if option.stage == "effort"]
    summary = mixexp.check(table, **keywords({n: options[n] for n in options if n not in effort}))
    return replace(summary, notes=(*source.notes, *summary.notes))


def _result(
    source: Source, features: Sequence[QgsFeature], table: Table, model: Model, control: Control
) -> Result:
    control.report(tr("Predicting"), SAMPLING_SHARE)
    quiet = Control(cancelled=control.cancelled)
    values = predictions(model, table, quiet)
    # Classes have no estimates, and a fit may be continued on a layer without a usable target.
    with suppress(mixexp.InputError):
        values = with_estimates(values, model, table, quiet)
    control.report(tr("Saving"), 0.99)
    result = Result(source, features, model, values)
    result.spillover = wording.spillover(list(map(result.model.alias, model.spillover)))
    return result
