"""Choose the rows and inputs that a fit can use, or say why there can be no fit."""

from __future__ import annotations

import hashlib
import locale
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array, Rows
from ..spec.priors import LATER
from ..spec.settings import OPTIONS, Settings, later_priors
from . import blocks, bounds, cells, censoring, margins, panel, recognition, screening, targets
from .basis import UserBasis
from .checks import caps, dependence, inputs, places, precision, ratios, target, text
from .encoding import Encoding, list_effects
from .fields import BOOLEAN_LEVELS, CategoryField, ClassField, Field, NumberField
from .findings import Answers, Findings
from .frames import read_columns, row_count, with_crs, with_geometry
from .ground import check_features, completed, note_ignored
from .limits import MIN_ROWS, SPARE_ROWS, require_columns, require_size
from .mapped.recipes import Neighbours
from .ranges import limits_of
from .request import fields_of, unmade
from .scaling import is_constant
from .schema import Schema, Values, as_flags
from .table import Categories, Table, listed
from .wholes import find_wholes

# Every fingerprint has these, in this order. Later options count only when they are changed.
FIRST_OPTIONS = (
    *("spatial_field", "family", "overdispersion", "experts", "gates", "gates_on"),
    *("priors", "engine", "mixing"),
)
NOT_SPATIAL = "The rows have no locations, or all have the same one, so the model is not spatial."


@dataclass(frozen=True)
class LeftOut:
    """A row that the fit did not use."""

    row: int  # its position, from 0
    label: str
    reason: str

    @classmethod
    def at(cls, row: int, reason: str) -> LeftOut:
        """Known only by its position."""
        return cls(row, f"row {row}", reason)


@dataclass(frozen=True)
class Training:
    encoding: Encoding
    values: Values  # of the rows used
    left_out: tuple[LeftOut, ...]
    warnings: tuple[str, ...]
    basis: UserBasis | None = None

    @property
    def rows(self) -> Rows:
        return self.encoding.rows(self.values)

    @property
    def target(self) -> Array:
        return self.encoding.target.standardise(self.values.target)

    @property
    def limits(self) -> tuple[float, float]:
        """Of the mean, on the scale of `target`."""
        low, high = self.encoding.target.standardise(np.array(self.encoding.schema.possible_means))
        return low, high

    @property
    def classes(self) -> int:
        return len(self.encoding.schema.classes)

    @property
    def positions(self) -> Array:
        """Where the rows used were in the data."""
        everything = np.arange(len(self.values) + len(self.left_out))
        return np.delete(everything, np.array([entry.row for entry in self.left_out], int))

    def fingerprint(self, settings: Settings) -> str:
        """Tells one model and set of values from another, whatever the order of rows and inputs.

        Places are left out, since QGIS and shapely need not agree on a centroid's last digits.
        """
        schema, values = self.encoding.schema, self.values
        names = [field.name for field in schema.inputs]
        table = np.column_stack([values.target, values.sizes, values.inputs[:, np.argsort(names)]])
        table = np.hstack([table, values.bounds, values.errors])
        # Single precision, so that a file format's rounding is no change, but in any units.
        table = np.hstack(np.frexp(np.nan_to_num(table))).astype("<f4") + 0
        settings = replace(settings, spatial_field=schema.spatial and settings.spatial_field)
        chosen = {n: v for n, v in settings.at("model").items() if v != OPTIONS[n].default}
        options = {name: getattr(settings, name) for name in (*FIRST_OPTIONS, *chosen)}
        # Without those that do nothing here, a stored validation still matches its own model.
        idle = set(LATER) - {n for n in later_priors(settings) if getattr(settings.priors, n)}
        priors = {name: value for name, value in vars(settings.priors).items() if name not in idle}
        kind = [
            schema.target.name,
            *sorted(names),
            schema.spatial,
            {**options, "priors": priors},
            self.basis and [f"{scale.spread:.5g}" for scale in self.basis.scales],
            *([grouping.named, grouping.name] for grouping in schema.groupings),
        ]
        return hashlib.sha256(
            ascii(kind).encode() + table[np.lexsort(table.T)].tobytes()
        ).hexdigest()


def prepare(data: Any, settings: Settings, *, may_be_positive: bool = False) -> Training:
    """If it `may_be_positive`, a target that a continuous model would misfit takes that family."""
    require_size(row_count(data), len(settings.inputs))
    read = unmade(settings)
    table = read_columns(data, fields_of(read))
    if not settings.coords:
        table = with_geometry(table, data)
    if settings.crs is not None:
        declared = with_crs(table, settings.crs)
        if not settings.coords and table.crs not in (None, declared.crs):
            raise InputError("The layer already has a different CRS. Leave crs unset.")
        table = declared
    findings = Findings(Answers(settings.as_is, settings.fix).over(table.answers))
    if not table.polygons or not table.polygons.areas().any():
        text.require_whole_rows(table, findings)
    _require_rows(len(table), MIN_ROWS, ())

    labels_only = {*settings.categories, *({settings.groups} - set(settings.inputs))}
    labels_only |= {settings.area, settings.time}
    amounts = [name for name in fields_of(read) if name not in labels_only]
    if settings.kind.labelled:
        amounts.remove(settings.target)
    table = margins.unsigned(table, settings.margin)
    table = text.without_flags(table, amounts, findings, sure=False)
    asked = _recognise(table, read, findings)
    asked = replace(asked, groupings=panel.groupings(table, settings, findings))
    require_columns(sum(len(f.levels[1:]) for f in asked.inputs if isinstance(f, CategoryField)))
    schema, values, reasons = screening.screen(_without_blanks(table, asked), table, findings)
    schema = _with_recipes(schema, settings)
    table, values, ground = completed(schema, table, values, findings)
    schema = check_features(schema, values, ground, findings)
    note_ignored(schema, data, values, findings)
    usable = screening.usable(schema, values)
    usable[list(reasons)] = False
    used = np.flatnonzero(usable)
    left_out = tuple(
        LeftOut(row, table.label(row), reasons.get(row) or _faults(schema, table, values, row))
        for row in np.flatnonzero(~usable).tolist()
    )
    _require_rows(len(used), MIN_ROWS, left_out)

    labels = [table.label(row) for row in used.tolist()]
    censoring.require_exact_values(schema, values[used])
    target.require_cases(schema, table, values[used], findings)
    targets.require_countable(schema, values[used], labels)
    target.require_exposure(schema, table, values, findings)
    followed = panel.among(schema, values[used], findings)
    schema = _settle(schema, values[used], findings)
    values = _read(schema, table, used)
    targets.require_variety(schema, values, labels)
    target.require_family(schema, table, values, used, findings)
    caps.require_no_cap(schema, values, findings)
    if may_be_positive and target.is_positive_with_zeros(schema, values, findings):
        return _as_positive(data, settings, findings)
    precision.require_sizes(schema, values, findings)
    precision.require_margins(schema, values, findings)
    schema = replace(schema, wholes=find_wholes(schema.numbers(values)))
    schema = _with_sources(dependence.drop_derived(schema, values, findings))
    schema = replace(
        schema, groupings=(*blocks.find(schema, table, used, settings, findings), *followed)
    )
    values = _read(schema, table, used)
    _require_something_to_fit(schema, values, left_out)
    inputs.check_inputs(schema, values, settings, findings)
    encoding = Encoding.of(schema, values)
    dependence.require_independent(encoding, values, settings, findings)
    large = settings.engine == "large" if settings.engine else settings.is_large(len(used))
    if may_be_positive and large and ratios.acts_by_ratios(encoding, values, findings):
        return _as_positive(data, settings, findings)
    if schema.time:
        encoding, values = panel.decomposed(encoding, values)
        panel.note_steady(schema := encoding.schema, findings)
    if schema.spatial:
        places.note_system(schema, values.coordinates, findings)
    elif asked.spatial:
        findings.remark(NOT_SPATIAL)

    encoding = replace(encoding, schema=replace(schema, answers=findings.used))
    basis = None
    if settings.basis:
        basis = UserBasis.of(settings.basis, encoding, encoding.rows(values).inputs)
    return Training(encoding, values, left_out, tuple(findings.notes), basis)


def _as_positive(data: Any, settings: Settings, findings: Findings) -> Training:
    """The last note says why."""
    positive = prepare(data, replace(settings, family="positive"))
    return replace(positive, warnings=(findings.notes[-1], *positive.warnings))


def _with_recipes(read: Schema, settings: Settings) -> Schema:
    fields = {field.name: field for field in read.inputs}
    for each in settings.recipes:
        if isinstance(each, Neighbours) and isinstance(fields.get(each.input), CategoryField):
            raise InputError(f"“{each.input}” is a category, so “{each.name}” cannot average it.")
    inputs = tuple(fields.pop(name, NumberField(name, ".", False)) for name in settings.inputs)
    sources = tuple(field for field in fields.values() if isinstance(field, NumberField))
    return replace(read, inputs=inputs, recipes=tuple(settings.recipes), sources=sources)


def _with_sources(schema: Schema) -> Schema:
    """Only those that are still averaged, now that some inputs may have been dropped."""
    averages = [each for each in schema.made if isinstance(each, Neighbours)]
    for each in averages:
        if each.input in schema.dropped:
            raise InputError(
                f"“{each.name}” averages “{each.input}”, which is dropped as constant or as a "
                "function of another input. Remove one of the two."
            )
    kept = tuple(f for f in schema.sources if any(each.input == f.name for each in averages))
    return replace(schema, sources=kept)


def _read(schema: Schema, table: Table, used: Array) -> Values:
    return censoring.for_fit(censoring.with_bounds(schema, table, schema.read(table))[used])


def _recognise(table: Table, settings: Settings, findings: Findings) -> Schema:
    missing = settings.missing
    mark = settings.decimal or table.locale_decimal or locale.localeconv()["decimal_point"]

    def default(name: str) -> NumberField:
        return NumberField(name, "," if mark == "," else ".", settings.decimal is not None)

    def numbers(name: str, role: str) -> NumberField:
        column = table.column(name)
        flags = role == "target" and settings.kind.trials and not settings.exposure
        return recognition.recognise_numbers(
            default(name), role, as_flags(column) if flags else column, missing
        )

    def input_field(name: str) -> Field:
        column = table.column(name)
        column = Categories(column) if name in settings.categories else column
        field = recognition.recognise(default(name), column, missing)
        if isinstance(field, NumberField):
            text.note_padded(field, table, findings)
        elif field.levels != BOOLEAN_LEVELS:
            field = recognition.category_field(name, levels(name))
        recognition.require_few_levels(field, len(table))
        return field

    def levels(name: str) -> Counter[str]:
        text.require_decoded(name, table, findings)
        counts = recognition.count_names(name, Categories(table.column(name)), missing)
        return text.settle_levels(name, counts, findings)

    return Schema(
        target=targets.recognise_classes(
            settings.target, table.column(settings.target), levels(settings.target)
        )
        if settings.kind.labelled
        else numbers(settings.target, "target"),
        inputs=tuple(map(input_field, settings.inputs)),
        dropped=(),
        weights=numbers(settings.weights, "weight") if settings.weights else None,
        coords=tuple(numbers(name, "coordinate") for name in settings.coords),
        spatial=bool(settings.coords) or table.coordinates is not None,
        crs=table.crs or None,
        geographic=bool(table.geographic),
        missing=tuple(missing),
        family=settings.family,
        exposure=numbers(settings.exposure, "exposure") if settings.exposure else None,
        margin=numbers(settings.margin, "margin of error") if settings.margin else None,
        per=settings.per,
        censored=settings.censored or (None, None),
    )


def _without_blanks(table: Table, schema: Schema) -> Schema:
    """Refuse an empty field, which would leave out every row. Do without an empty geometry."""
    for field in filter(None, [schema.target, *schema.inputs, schema.size, *schema.coords]):
        if np.isnan(schema.read_optional(table, field)).all() and not (
            field == schema.target
            and any(map(bounds.parse, text.texts_of(table.column(field.name))))
        ):
            raise InputError(f"The field “{field.name}” has no values. Fill it or choose another.")
    return schema if np.isfinite(schema.coordinates(table)).any() else _without_places(schema)


def _without_places(schema: Schema) -> Schema:
    return replace(schema, spatial=False, coords=(), crs=None, geographic=False)


def _faults(schema: Schema, table: Table, values: Values, row: int) -> str:
    raws = (table.column(field.name)[row] for field in (schema.target, *schema.inputs))
    if all(map(cells.is_blank, raws)):
        return "it has no values"
    faults = schema.faults(table, values, row)
    if schema.time and np.isnan(values.groups[row, -2]):
        faults.append(f"“{schema.groupings[-2].name}” has no usable value")
    if np.isnan(values.target[row]):
        faults.append(schema.target.fault(table.column(schema.target.name)[row], schema.missing))
    if schema.size and not values.sizes[row] > 0:
        raw = table.column(schema.size.name)[row]
        (size,) = schema.size.read([raw], schema.missing)
        role = "an exposure" if schema.exposure else "a weight"
        too_small = f"“{schema.size.name}” is {size:g}, and {role} must be above zero"
        faults.append(too_small if size <= 0 else schema.size.fault(raw, schema.missing))
    return "; ".join(dict.fromkeys(faults))


def _settle(schema: Schema, used: Values, findings: Findings) -> Schema:
    """Keep only the classes, levels, inputs and places that vary over the rows used."""
    kept: list[Field] = []
    dropped = []
    for field, column in zip(schema.inputs, used.inputs.T):
        if is_constant(column):
            dropped.append(field.name)
            note = f"The input “{field.name}” is constant over the rows used, so it is dropped."
            findings.remark(note)
        if isinstance(field, CategoryField):
            counts = Counter(field.levels[code] for code in column.astype(int).tolist())
            field = recognition.category_field(field.name, counts)
        kept.append(field)
    outcome = schema.target
    if isinstance(outcome, ClassField):
        seen = np.unique(used.target).astype(int).tolist()
        outcome = replace(outcome, levels=tuple(outcome.levels[number] for number in seen))
    schema = replace(
        schema,
        target=outcome,
        inputs=tuple(kept),
        dropped=tuple(dropped),
        relative_risk=targets.are_expected_counts(schema, used),
    )
    if schema.kind.measured:
        limits = limits_of(outcome.name, used.target[~used.censored], schema.per, used.bounds)
        schema = replace(schema, limits=limits)
    placed = schema.spatial and not is_constant(used.coordinates)
    return schema if placed else _without_places(schema)


def _require_rows(count: int, least: int, left_out: tuple[LeftOut, ...]) -> None:
    if count < least:
        raise InputError(
            f"There are too few rows: {count} can be used, and this fit needs at least {least}. "
            f"{describe_left_out(left_out)}{' ' * bool(left_out)}"
            "Use more rows, or fewer inputs."
        )


def _require_something_to_fit(schema: Schema, used: Values, left_out: tuple[LeftOut, ...]) -> None:
    if not (schema.inputs or schema.spatial):
        raise InputError(
            "There are no inputs, and no places to smooth over. Choose a field to explain the "
            "target, or give the rows a geometry or coordinates."
        )
    if schema.inputs and not schema.used_inputs:
        raise InputError(
            f"Every input is constant ({listed(schema.dropped)}). Choose a field that varies."
        )
    for field in schema.used_inputs:
        recognition.require_few_levels(field, len(used))
    columns = sum(effect.column is not None for effect in list_effects(schema))
    require_columns(columns)
    _require_rows(len(used), columns + SPARE_ROWS, left_out)


def describe_left_out(left_out: tuple[LeftOut, ...]) -> str:
    if not left_out:
        return ""
    count = "1 row is" if len(left_out) == 1 else f"{len(left_out):,} rows are"
    entries = [f"{entry.label} ({entry.reason})" for entry in left_out]
    return f"{count} left out of the fit: {listed(entries, quoted=False)}."
