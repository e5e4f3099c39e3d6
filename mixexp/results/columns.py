"""The results that are plain arrays, with an entry for each row."""

from __future__ import annotations

import numpy as np

from ..analysis import prediction
from ..analysis.derivatives import summarise
from ..analysis.estimate import estimate
from ..analysis.prediction import FAR, far_column, likeliest
from ..analysis.support import spaced
from ..data.fields import ClassField
from ..data.reader import Reading
from ..data.table import require_fields
from ..data.targets import require_countable
from ..errors import InputError
from ..files.draws import Export
from ..protocol import Array
from ..spec.option import finite
from .query import Query
from .rules import rules_of

EXPORTED_ROWS = 100


def predict(query: Query, threshold: float | None) -> dict[str, Array]:
    level = None if threshold is None else finite(threshold, "threshold")
    state, reading = query.state, query.read()
    modes = state.schema.kind.measured and state.competing
    with query.watching() as control:
        columns = prediction.predict(state.posterior, reading.values, level, control, modes=modes)
    if rules := rules_of(state):
        columns["rule"] = rules.numbers(reading.values)
    columns[FAR] = far_column(reading, columns["pred_mean"])
    if state.class_field:
        return {"pred_class": likeliest(state.class_field.labels, columns["pred_mean"]), **columns}
    return columns


def output_fields(query: Query, threshold: float | None) -> dict[str, Array]:
    if not (levels := query.state.schema.classes):
        return predict(query, threshold)
    if threshold is not None:
        raise InputError("The fields for classes have no use for a threshold. Leave it unset.")
    reading = query.read()
    with query.watching() as control:
        chances = prediction.expected(query.state.posterior, reading.values, control)
    return {
        "pred_class": likeliest(list(levels), chances),
        "pred_prob": chances.max(axis=1),
        **{f"p_{level}": column for level, column in zip(levels, chances.T)},
        FAR: far_column(reading, chances[:, 0]),
    }


def derivatives(query: Query) -> dict[str, Array]:
    reading = query.read()
    with query.watching() as control:
        end = 0.3 if query.state.between else 1
        summary = summarise(query.state.posterior, reading.values, control.part(0, end))
        if query.state.between:
            found = summarise(query.state.across(), reading.values, control.part(end, 1))
            summary.update(between=found["median"], between_lo=found["lo"], between_hi=found["hi"])
    return {**summary, FAR: far_column(reading, summary["median"])}


def estimates(query: Query) -> dict[str, Array]:
    state, target = query.state, query.state.schema.target
    if isinstance(target, ClassField):
        raise InputError(
            f"“{target.name}” holds classes, and an area's class is known, so it has no "
            "underlying value to estimate. Predict the probability of each class instead."
        )
    if not hasattr(state.posterior.draws, "own"):
        raise InputError("This model's engine cannot tell an area from those like it.")
    values = _with_outcomes(query).values
    with query.watching() as control:
        return estimate(state.posterior, state.anywhere, values, control)


def log_density(query: Query) -> Array:
    return query.state.posterior.log_density(_with_outcomes(query).values)


def _with_outcomes(query: Query) -> Reading:
    schema, reading = query.state.origin.encoding.schema, query.read(quietly=True)
    needed = [field.name for field in (schema.target, schema.exposure) if field]
    require_fields(needed, list(reading.table.columns))
    query.warn()
    require_countable(schema, reading.values, reading.table.all_labels)
    return reading


def export(query: Query) -> Export:
    state, posterior = query.state, query.state.posterior
    if query.data is not None:
        values = query.read().values
        rows = np.arange(len(values))
    elif state.synopsis:
        raise InputError(
            "This model was exported for sharing, without the fitted rows. "
            "Pass the data whose draws you want."
        )
    else:
        chosen = spaced(state.rows_used, EXPORTED_ROWS)
        values, rows = state.training.values[chosen], state.training.positions[chosen]
    draws = posterior.mean_draws(values), posterior.derivative_draws(values)
    return Export(state.diagnostics.traces, *draws, rows, posterior.labels, state.schema.classes)
