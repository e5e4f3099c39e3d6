"""Read the rows that a fitted model is asked about, in the way that the fit read its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..protocol import Array
from . import bounds, cells, censoring, margins, panel, screening
from .alignment import row_order
from .checks import far, text
from .checks.values import remove_codes, remove_wild, remove_zero_rows
from .encoding import Encoding
from .extent import Extent
from .fields import CategoryField, NumberField
from .findings import Answers, Findings
from .frames import field_names, one_row, raw_column, read_columns, with_geometry
from .ground import Ground, completed, note_ignored
from .groups import BLANK, by_place, describe_new, distinct_rows
from .mapped.recipes import Neighbours
from .names import describe_stand_ins, stand_ins
from .recognition import recognise_numbers, words
from .schema import Schema, Values
from .table import Table, listed
from .times import texts_of

MOSTLY = 0.8  # of the areas. A few always come and go


@dataclass(frozen=True)
class Reading:
    table: Table
    values: Values
    far: Array  # (row,): whether an input or the place is far from anything fitted
    ground: Ground


@dataclass(frozen=True)
class Counting:
    """How the rows enter a total."""

    weights: Array  # (row,): NaN for a row that cannot be counted, and 0 for a copy
    copies: Array  # (row,): of another time, or of an area that another row is counted for
    reasons: dict[int, str]  # for each weight of NaN


class Reader:
    """For one question. What it finds on the way gathers in `findings`."""

    def __init__(
        self, encoding: Encoding, extent: Extent, answers: Answers, fitted: Values | None = None
    ) -> None:
        """A shared model has no `fitted` rows."""
        self._fitted = fitted
        self.schema, self._encoding, self._extent = encoding.schema, encoding, extent
        self.findings = Findings(answers.over(self.schema.answers))
        self.given: dict[str, Any] = {}  # columns that the question made, as if the data had them
        self.time: Any = None  # that the question is about, once that is known

    def read(self, data: Any, *, changed: bool = False) -> Reading:
        """`changed` data is a scenario's, whose inputs were moved on purpose."""
        self.findings.note(describe_stand_ins(_stand_ins(self.schema, data)))
        reading = self._read(_table(self.schema, data), changed)
        if not changed:
            note_ignored(self.schema, data, reading.values, self.findings)
        return reading

    def row(self, data: Any, row: int) -> Reading:
        """One row, which has to be predictable. Others are read only if it needs neighbours."""
        schema, others = self.schema, _stand_ins(self.schema, data)
        held = [others.get(name, name) for name in _wanted(schema, data)]
        table = _table(schema, one_row(data, held, row))
        averages = [each.name for each in schema.made if isinstance(each, Neighbours)]
        if not set(averages) <= set(table.given):
            whole = self.read(data).table
            found = {name: whole.column(name)[row : row + 1] for name in averages}
            table = replace(table, columns={**table.columns, **found}, given=averages)
        self.findings.note(describe_stand_ins(others))
        reading = self._read(table, False)
        faults = schema.faults(reading.table, reading.values, 0)
        if faults:
            label = reading.table.label(0)
            raise InputError(f"There is no prediction for {label}: {'; '.join(faults)}.")
        return reading

    def _read(self, table: Table, changed: bool) -> Reading:
        findings, encoding, extent = self.findings, self._encoding, self._extent
        schema, table = self._settled(table)
        values = schema.read(table)
        schema.require_degrees(values.coordinates, table.label)
        for note in _unread(schema, table, values):
            findings.note(note)
        for name, column in schema.columns(values):
            self._clean(name, column, table)
        if not changed:
            remove_zero_rows(schema, values, table, findings, extent.ranges)
        values = censoring.with_bounds(schema, table, values, findings)
        if schema.size:
            far.require_like_sizes(schema.size.name, values.sizes, extent, findings)
        table, values, ground = completed(self.schema, table, values, findings)
        if self._fitted is not None and not table.given and ground.weights and not changed:
            own, fitted = (len(distinct_rows(v.coordinates)[0]) for v in (values, self._fitted))
            if own < 0.9 * fitted:
                findings.note(
                    f"Neighbours are found among only the {own:,} places given, and the fit had "
                    f"{fitted:,}. For a part of that map, give it all and choose the areas."
                )
        strays = far.far_inputs(encoding, extent, values, findings, changed=changed)
        strays |= far.far_places(encoding, extent, values, table, findings)
        if not changed:
            strays |= far.broken_wholes(self.schema, values, table, findings)
            values = self._in_districts(values)
        if (time := self.schema.time) and not changed:
            values = panel.with_usual(encoding, values, self._fitted)
            unseen = ~np.isin(values.moments[:, 0], time.moments) & values.predictable
            strays |= unseen
            if unseen.any():
                findings.note(
                    f"The fit did not see the time of {table.rows(unseen)}, which is taken as the "
                    "nearest that it saw. What all areas shared in between is unknown, which "
                    "widens the intervals."
                )
        return Reading(table, values, strays & values.predictable, ground)

    def observed(self, data: Any) -> Array:
        schema, available = self.schema, _available(self.schema, data)
        names = [f.name for f in (schema.target, schema.exposure) if f and f.name in available]
        # Without the target, any one field tells how many rows there are.
        schema, table = self._settled(read_fields(schema, data, names or available[:1]))
        nothing = np.empty((len(table), 0))
        sizes, target = schema.read_outcome(table)
        for field, column in ((schema.size, sizes), (schema.target, target)):
            if isinstance(field, NumberField):
                self._clean(field.name, column, table)
        exact = Values(nothing, nothing, sizes, target)
        return schema.observed(censoring.with_target_bounds(schema, table, exact))

    def numbers(self, data: Any, name: str, role: str) -> Array:
        """A numeric field, read as the fit read it if it did."""
        if name in self.given:
            return np.array(self.given[name])
        schema, table = self.schema, read_fields(self.schema, data, [name])
        table = text.without_flags(table, [name], self.findings, sure=True)
        fitted = [f for f in (schema.size, *schema.fields) if isinstance(f, NumberField)]
        field = next((f for f in fitted if f.name == name), None)
        if field is None:
            default = NumberField(name, fitted[0].decimal if fitted else ".", False)
            field = recognise_numbers(default, role, table.column(name), schema.missing)
        marks = {f.decimal: f.name for f in fitted if f.decimal_known}
        ends = self._extent.ranges.get(name) or text.UNSEEN
        field = text.settle_number(field, table, marks, self.findings, ends)
        column = field.read(table.column(name), schema.missing)
        self._clean(name, column, table)
        return column

    def levels(self, data: Any, name: str, like: CategoryField) -> Array:
        """A field's values as positions among the levels of an input."""
        return like.read(read_fields(self.schema, data, [name]).column(name), self.schema.missing)

    def names(self, data: Any, name: str) -> list[str]:
        """A field that groups the rows, with one spelling for each group."""
        if name in self.given:
            return list(self.given[name])
        table = read_columns(data, [name])
        text.require_decoded(name, table, self.findings)
        names = read_names(table, name)
        long = Counter(name for name in names if len(name) > 2)
        kept = {cells.folded(n): n for n in text.settle_levels(name, long, self.findings)}
        merged = len(kept) < len(long) and "category_twins" not in self.findings.answers.as_is
        return [kept.get(cells.folded(n), n) for n in names] if merged else names

    def now(self, reading: Reading, chosen: Array) -> Array:
        """The rows of the one time that totals are for: by default the latest of those chosen."""
        times, moments = self.schema.time, reading.values.moments
        if times is None:
            if self.time is not None:
                raise InputError("This model is of one time, so leave time unset.")
            return np.ones(len(chosen), bool)
        table, moments = reading.table, moments[:, 0]
        held = table.columns.get(times.name, [times.levels[-1]] * len(table))
        if self.time is None:
            known = chosen & reading.values.predictable
            rows = np.flatnonzero(known if known.any() else chosen & np.isfinite(moments))
            self.time = held[rows[moments[rows].argmax()]] if len(rows) else times.levels[-1]
        [self.time] = texts_of([self.time])
        now = moments == times.moment(self.time)
        if chosen.any() and not (now & chosen).any():
            there = list(filter(None, dict.fromkeys(np.array(texts_of(held))[chosen].tolist())))
            raise InputError(
                f"No chosen row is of the time “{self.time}”. Their times are {listed(there, 12)}."
            )
        areas = reading.values.groups[:, -2]
        present, every = (len(np.unique(areas[chosen & rows])) for rows in (now, ~np.isnan(areas)))
        if present < MOSTLY * every:
            self.findings.note(
                f"Only {present:,} of the {every:,} areas are there at {self.time}, and the rest "
                "are not counted."
            )
        return np.asarray(now)

    def count(self, data: Any, reading: Reading, weights: str | None, chosen: Array) -> Counting:
        """Without weights, each area counts as 1."""
        table, values = reading.table, reading.values
        if table.coordinates is None:
            table = with_geometry(table, data)  # the shapes show overlaps to any model
        sizes = np.ones(len(chosen)) if weights is None else self.numbers(data, weights, "weight")
        areas = screening.areas_of(self.schema, table, values, self.findings, weights, sizes)
        chosen = chosen & (now := self.now(reading, chosen))
        copies, reasons = screening.sift(areas, values.predictable & (sizes >= 0), chosen)
        copies, sizes = copies | ~now, np.where(now, sizes, 0)
        for name, column in self.schema.numbers(values).items():
            # One such row's change can outweigh all the others'.
            wild = chosen & (far.ranges_outside(column, self._extent.ranges[name]) > far.WILD)
            if wild.any() and self.findings.certain("wild_value"):
                reason = f"“{name}” is too far from anything fitted"
                reasons.update(dict.fromkeys(np.flatnonzero(wild).tolist(), reason))
        sizes[list(reasons)] = np.nan
        if weights is not None:
            # A size that the fit saw is no stray, however it looks among the chosen rows.
            seen = sizes <= (self._extent.ranges.get(weights) or (0, -1))[1]
            if not seen[sizes >= 0].all():
                remove_wild(weights, sizes, (sizes >= 0) & ~copies, table, self.findings)
        name, seen = self.schema.target.name, chosen & (sizes >= 0) & ~np.isnan(values.exact)
        fitted = self._extent.ranges.get(name) if self.schema.kind.measured else None
        if fitted and (far.ranges_outside(values.target[seen], fitted) > 1).any():
            # It would be in the observed average.
            remove_wild(name, values.target, seen, table, self.findings)
        for row in np.flatnonzero(~(sizes >= 0)).tolist():
            fault = "is negative" if sizes[row] < 0 else "has no value"
            reasons.setdefault(row, f"“{weights}” {fault}")
        return Counting(np.where(sizes >= 0, sizes * ~copies, np.nan), copies, reasons)

    def _in_districts(self, values: Values) -> Values:
        groups = values.groups
        if self._fitted is not None:
            placed = self.schema.groupings[: -1 if self.schema.time else None]
            fitted = self._fitted.groups, self._fitted.coordinates
            groups = by_place(placed, groups, values.coordinates, fitted)
        self.findings.note(describe_new(groups[values.predictable], bool(self.schema.time)))
        return replace(values, groups=groups)

    def _settled(self, table: Table) -> tuple[Schema, Table]:
        """The schema is that of the fields which the data holds."""
        held = [f for f in self.schema.unmade.fields if f.name in table.columns]
        for field in held:
            if isinstance(field, CategoryField):
                text.require_decoded(field.name, table, self.findings)
        numbers = [field for field in held if isinstance(field, NumberField)]
        if self.schema.margin:
            table = margins.unsigned(table, self.schema.margin.name)
        table = text.without_flags(table, (f.name for f in numbers), self.findings, sure=True)
        marks = text.marks_shown(table, numbers)

        def settle(field: NumberField) -> NumberField:
            if field not in numbers:
                return field
            fitted = self._extent.ranges.get(field.name) or text.UNSEEN
            return text.settle_number(field, table, marks, self.findings, fitted)

        return self.schema.unmade.with_numbers(settle), table

    def _clean(self, name: str, column: Array, table: Table) -> None:
        fitted = self._extent.ranges.get(name)
        caps = self.schema.caps if name == self.schema.target.name else []
        remove_codes(name, column, table, self.findings, fitted, caps)
        if fitted and "wild_value" in self.findings.answers.fix:
            column[far.ranges_outside(column, fitted) > 1] = np.nan


def read_fields(schema: Schema, data: Any, names: Sequence[str]) -> Table:
    """As `read_columns`, finding the model's own fields under a Shapefile's names too."""
    return read_columns(data, names, _stand_ins(schema, data))


def read_names(data: Any, name: str) -> list[str]:
    return [cells.name(value) or BLANK for value in read_columns(data, [name]).column(name)]


def read_mask(where: Any, data: Any, count: int) -> Array:
    """A missing value is false. Positions are refused, since [0, 1] could be either."""
    if where is None:
        return np.ones(count, bool)
    entries = raw_column("where", where) if np.ndim(where) == 1 else None
    if entries is None or len(entries) != count or not all(map(_is_answer, entries)):
        raise InputError(f"Set where to one true or false for each of the {count:,} rows.")
    mask = np.array([isinstance(e, cells.BOOLEAN_TYPES) and e for e in entries], bool)
    return mask[row_order(where, data, count, "The mask given as where")]


def _names(schema: Schema) -> list[str]:
    return [*schema.unmade.columns_read, *(field.name for field in schema.coords)]


def _stand_ins(schema: Schema, data: Any) -> dict[str, str]:
    return stand_ins(_names(schema), field_names(data))


def _available(schema: Schema, data: Any) -> list[str]:
    return [*field_names(data), *_stand_ins(schema, data)]


def _wanted(schema: Schema, data: Any) -> list[str]:
    available = _available(schema, data)
    optional = [name for name in _names(schema) if name not in schema.dropped]
    needed = [field.name for field in schema.unmade.used_inputs]
    needed += data.given if isinstance(data, Table) else []
    return list(dict.fromkeys([*needed, *(name for name in optional if name in available)]))


def _table(schema: Schema, data: Any) -> Table:
    table = read_fields(schema, data, _wanted(schema, data))
    if not schema.spatial or schema.has_coords(list(table.columns)):
        return table
    table = with_geometry(table, data, schema.crs)
    if table.coordinates is None:
        fields = f" or the fields {listed([f.name for f in schema.coords])}" * bool(schema.coords)
        raise InputError(f"The model is spatial, so give it data with a geometry{fields}.")
    if table.geographic and not schema.geographic and schema.crs is not None:
        raise InputError("The coordinates are in degrees. Transform them to the model's CRS.")
    codes = {crs for crs in (table.crs, schema.crs) if crs and crs.startswith("EPSG:")}
    if len(codes) > 1:
        raise InputError(f"The coordinates are in {table.crs}. Transform them to {schema.crs}.")
    return table


def _unread(schema: Schema, table: Table, values: Values) -> Iterator[str]:
    from_geometry = schema.spatial and not schema.has_coords(list(table.columns))
    if from_geometry and (table.crs is None) != (schema.crs is None):
        lacking = "data" if table.crs is None else "model"
        yield f"The {lacking} has no CRS, so the data and the model are taken to share one."
    for field, column in schema.used(values):
        raw = table.column(field.name)
        unread = {cells.name(raw[row]) for row in np.flatnonzero(np.isnan(column))}
        new = sorted(set(filter(None, unread)) - set(schema.missing))
        if isinstance(field, CategoryField):
            fault = f"The fit did not see {listed(new)} in “{field.name}”"
        else:
            new = [w for w in words(new) if not (cells.is_withheld(w) or bounds.parse(w))]
            fault = f"“{field.name}” should hold numbers but holds {listed(new)}"
        if new:
            yield f"{fault}, so those rows have no prediction."


def _is_answer(entry: Any) -> bool:
    return entry is None or isinstance(entry, cells.BOOLEAN_TYPES) or entry != entry
