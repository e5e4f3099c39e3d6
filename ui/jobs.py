"""From a layer to a fitted result: the one path behind both the dialog and Processing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from qgis.core import QgsFeature

from .. import mixexp
from ..mixexp import FAR, FOLD_SWEEPS
from ..mixexp.data.limits import MAX_ROWS, require_size
from ..mixexp.protocol import Array
from ..mixexp.runtime.control import Control
from .layers.read import Source
from .layers.result import Result, columns_of
from .translation import tr

SAMPLING_SHARE = 0.95  # of the progress bar; the rest is for predicting and saving
DECIMAL_MARKS = {tr("Automatic"): None, tr("Point (1,234.5)"): ".", tr("Comma (1.234,5)"): ","}
READING = (
    *("target", "inputs", "family", "exposure", "weights"),
    *("categories", "missing", "decimal", "per"),
)

Listener = Callable[[mixexp.DataSummary], None]


@dataclass(frozen=True)
class Choices:
    """The arguments of `mixexp.fit` that a QGIS user can set."""

    target: str
    inputs: Sequence[str]
    weights: str | None = None
    seed: int = 1
    chains: int = 4
    spatial_field: bool = True
    max_sweeps: int = 0  # for a budget that suits the layer
    preview: bool = False
    missing: Sequence[str] = ()
    decimal: str | None = None
    family: str = "continuous"
    exposure: str | None = None
    overdispersion: bool = True
    experts: str = "linear"
    gates: str = "radial"
    gates_on: str = "both"
    priors: Mapping[str, float] = field(default_factory=dict)
    categories: Sequence[str] = ()
    engine: str = "rjmcmc"
    mixing: str | None = None
    per: float | None = None

    def keywords(self, automatic_sweeps: int | None) -> dict[str, Any]:
        priors: dict[str, Any] = dict(self.priors)
        sweeps = self.max_sweeps or automatic_sweeps
        return {**asdict(self), "max_sweeps": sweeps, "priors": mixexp.Priors(**priors)}


def missing_codes(text: str) -> list[str]:
    """Semicolons part the codes, because a comma may be a decimal mark."""
    return [code.strip() for code in text.split(";") if code.strip()]


def check(source: Source, choices: Choices, control: Control) -> mixexp.DataSummary:
    return _summary(source, _read(source, choices, control)[1], choices)


def fit(source: Source, choices: Choices, control: Control, tell: Listener | None = None) -> Result:
    features, table = _read(source, choices, control)
    if tell is not None:
        tell(_summary(source, table, choices))
    model = mixexp.fit(
        table,
        **choices.keywords(None),
        progress=control.part(0, SAMPLING_SHARE).progress,
        cancelled=control.cancelled,
    )
    return _predict(source, features, table, model, control)


def validate(
    source: Source, choices: Choices, folds: int, compare: bool, control: Control, tell: Listener
) -> mixexp.Validation:
    _, table = _read(source, choices, control)
    tell(_summary(source, table, choices))
    options = choices.keywords(FOLD_SWEEPS)
    del options["chains"]
    return mixexp.validate(
        table,
        **options,
        folds=folds,
        compare=compare,
        progress=control.progress,
        cancelled=control.cancelled,
    )


def resume(source: Source, model: mixexp.Model, max_sweeps: int, control: Control) -> Result:
    control.report(tr("Reading the layer"), 0)
    features = source.read(control)
    if not features:
        raise mixexp.InputError(
            tr("“{name}” has no features. Choose the fitted layer.").format(name=source.name)
        )
    source.find(columns_of(model))
    table = source.table(features, columns_of(model), model.crs)
    model.inspect(table)  # a fault should be reported now, and not after the sampling
    model = model.resume(
        max_sweeps=max_sweeps or None,
        progress=control.part(0, SAMPLING_SHARE).progress,
        cancelled=control.cancelled,
    )
    return _predict(source, features, table, model, control)


def predictions(
    model: mixexp.Model, table: mixexp.Table, control: Control, threshold: float | None = None
) -> dict[str, Array]:
    values = model.output_fields(
        table, threshold=threshold, progress=control.progress, cancelled=control.cancelled
    )
    if not model.classes:
        values["residual"] = model.observed(table) - values["pred_mean"]
        values[FAR] = values.pop(FAR)  # after the figures
    return values


def _read(
    source: Source, choices: Choices, control: Control
) -> tuple[list[QgsFeature], mixexp.Table]:
    columns = list(
        filter(None, [choices.target, *choices.inputs, choices.weights, choices.exposure])
    )
    source.start_afresh()
    source.require(columns)
    require_size(source.count, len(choices.inputs))
    control.report(tr("Reading the layer"), 0)
    features = source.read(control, MAX_ROWS + 1)  # not every layer knows its count
    return features, source.table(features, columns)


def _summary(source: Source, table: mixexp.Table, choices: Choices) -> mixexp.DataSummary:
    summary = mixexp.check(table, **{name: getattr(choices, name) for name in READING})
    return replace(summary, notes=(*source.notes, *summary.notes))


def _predict(
    source: Source,
    features: Sequence[QgsFeature],
    table: mixexp.Table,
    model: mixexp.Model,
    control: Control,
) -> Result:
    control.report(tr("Predicting"), SAMPLING_SHARE)
    values = predictions(model, table, Control(cancelled=control.cancelled))
    control.report(tr("Saving"), 0.99)
    return Result(source, features, model, values)
