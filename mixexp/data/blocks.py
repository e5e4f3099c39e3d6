"""Which districts a fit gives an effect of their own: those named, and those that inputs show."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..protocol import LEAST_IN_SHARED, Array
from ..spec.settings import Settings
from . import cells, recognition
from .checks import text
from .checks.joins import Layout
from .fields import CategoryField
from .findings import Findings, Remark
from .groups import BLANK, Found, Grouping, Named, distinct_rows, small_last
from .schema import Schema
from .table import Categories, Table, listed

# Two inputs are of the same districts if together they make no more than this many times as many.
# Rounding merges some districts. Crossed ones make about three times as many, and nested ones more.
ALIKE = 2
MARGIN = 1.25  # how much further than its fitted rows a district reaches, at least


def find(
    schema: Schema, table: Table, used: Array, settings: Settings, findings: Findings
) -> tuple[Grouping, ...]:
    values = schema.read(table)[used]
    groupings: list[Grouping] = []
    given = None
    if settings.groups is not None:
        named, given = _named(settings.groups, schema, table, used, findings)
        groupings.append(named)
    if schema.time:  # each area's own effect takes up whatever lasts in its district
        return tuple(groupings)
    made = {each.name for each in schema.made}  # a count comes in patches that are no districts
    numbers = {name: c for name, c in schema.numbers(values).items() if name not in made}
    layout = Layout(values.coordinates, np.column_stack([values.target, values.inputs]))
    for names, mapped in _district_inputs(layout, numbers, given):
        found = _found(names, np.column_stack([numbers[n] for n in names]), layout, mapped)
        verb = "is" if len(names) == 1 else "are"
        note = Remark(
            f"{listed(names)} {verb} constant within each of {len(found.figures):,} blocks of "
            "rows, as a district's figure is, so each block gets an effect of its own."
        )
        if findings.certain("district_input", note):
            groupings.append(found)
    return tuple(groupings)


def _named(
    name: str, schema: Schema, table: Table, used: Array, findings: Findings
) -> tuple[Named, Array]:
    """With the district of each row used."""
    if name == schema.target.name:
        raise InputError(f"The target “{name}” also names the districts. Choose another field.")
    if any(f.name == name and isinstance(f, CategoryField) for f in schema.used_inputs):
        raise InputError(
            f"“{name}” names the districts and is also an input, and either gives each its own "
            "level. Remove it from the inputs, or leave the districts unset."
        )
    text.require_decoded(name, table, findings)
    column = table.column(name)
    kept = Table({name: Categories(column[row] for row in used.tolist())})
    counts = _one_spelling(
        name, recognition.count_names(name, kept.column(name), schema.missing), findings
    )
    blanks = len(used) - sum(counts.values())
    _require_districts(name, counts)
    if blanks:
        rows = "1 row has" if blanks == 1 else f"{blanks:,} rows have"
        findings.remark(f"{rows} no value in “{name}”. Such rows are taken as one more district.")
    named = Named(name, tuple(sorted({*counts, *[BLANK] * bool(blanks)})))
    districts = named.read(kept, schema.missing, {}, np.empty(0))
    areas = schema.read(table).groups[used, -2] if schema.time else None
    order = small_last(districts, len(named.levels), areas)
    findings.remark(f"Each of the {len(order):,} districts in “{name}” gets an effect of its own.")
    return replace(named, levels=tuple(named.levels[n] for n in order)), districts


def _one_spelling(name: str, counts: Counter[str], findings: Findings) -> Counter[str]:
    words = Counter({level: n for level, n in counts.items() if not cells.marks_of(level)})
    said = len(findings.notes)
    merged = text.settle_levels(name, words, findings)
    # They quote names that a shared model may have to leave out, so they are not remarks.
    findings.notes[said:] = map(str, findings.notes[said:])
    return counts - words + merged


def _require_districts(name: str, counts: Counter[str]) -> None:
    if len(counts) < 2:
        fault = f"has only the value {listed(list(counts))}" if counts else "has no values"
    elif max(counts.values()) == 1:
        fault = "is different in every row"
    else:
        return
    raise InputError(
        f"“{name}” {fault}, so it does not divide the rows into districts. Choose a field that "
        "the rows of a district share, or leave the districts unset."
    )


def _district_inputs(
    layout: Layout, numbers: dict[str, Array], given: Array | None
) -> list[tuple[list[str], bool]]:
    """Each set of inputs with the same blocks, and whether those are patches of the map."""
    joined = []
    for name, column in numbers.items():
        mapped = layout.in_patches(column)
        if mapped or layout.in_scattered_blocks(column):
            joined.append((name, layout.patches(column) if mapped else column, mapped))
    # The order of the inputs must not matter.
    joined.sort(key=lambda each: (-_count(each[1]), each[0]))
    sets: list[tuple[list[str], Array, bool]] = []
    for name, blocks, mapped in joined:
        if given is not None and _alike(given, blocks):
            continue
        same = next((names for names, first, _ in sets if _alike(first, blocks)), None)
        if same is None:
            sets.append(([name], blocks, mapped))
        else:
            same.append(name)
    return [(sorted(names), mapped) for names, _, mapped in sets]


def _count(*labels: Array) -> int:
    return len(distinct_rows(np.column_stack(labels))[0])


def _alike(first: Array, second: Array) -> bool:
    return _count(first, second) <= ALIKE * min(_count(first), _count(second))


def _found(names: list[str], figures: Array, layout: Layout, mapped: bool) -> Found:
    distinct, kinds = distinct_rows(figures)
    if not mapped:
        return Found(tuple(names), _tuples(distinct[small_last(kinds, len(distinct))]), ())
    # Rounding gives two districts one figure, and the map tells them apart. A centre is kept only
    # for a patch that a shared model may show, or else for all the rows that have the figure.
    places, patches = layout.places, layout.patches(kinds)
    large = np.bincount(patches)[patches] >= LEAST_IN_SHARED
    split = np.bincount(kinds, large)[kinds] > 0
    rows = np.flatnonzero(large | ~split)
    pairs, members = distinct_rows(np.column_stack([kinds, patches * split])[rows])
    sizes = np.bincount(members)
    centres = np.column_stack([np.bincount(members, axis) / sizes for axis in places[rows].T])

    def with_radii(radii: Array, order: Array | slice = slice(None)) -> Found:
        circles = np.column_stack([centres, radii])
        return Found(tuple(names), _tuples(distinct[pairs[order, 0]]), _tuples(circles[order]))

    everywhere = np.full(len(centres), 2 * np.ptp(places, axis=0).max())
    districts = with_radii(everywhere).find(figures, places).astype(int)
    # New rows fill the gaps between districts too.
    apart = distinct_rows(centres)[0]
    radii = np.full(len(centres), np.median(KDTree(apart).query(apart, 2)[0][:, 1]))
    np.maximum.at(radii, districts, np.linalg.norm(places - centres[districts], axis=1))
    # Rounded, since the farthest is some row's own distance.
    radii = 2 ** (np.ceil(2 * np.log2(MARGIN * radii)) / 2)
    return with_radii(radii, small_last(districts, len(centres)))


def _tuples(values: Array) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, values.tolist()))
