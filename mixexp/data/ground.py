"""Work out the inputs from the map, once the rows' own fields have been read and cleaned."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_matrix, identity

from ..errors import InputError
from ..protocol import Array
from . import screening
from .fields import NumberField
from .findings import Findings, keeping
from .frames import degrees_from, field_names, read_columns
from .mapped.earth import in_space
from .mapped.features import SAME_PLACE
from .mapped.neighbours import Neighbourhood
from .mapped.recipes import Neighbours, OfFeatures, Recipe, Sampled
from .schema import Schema, Values
from .table import Table

FAR = 5  # widths of the map
FEW = 20  # features may be at rows' places by design, such as a clinic at a town's centre


@dataclass(frozen=True)
class Ground:
    """What a scenario needs to work them out again."""

    points: Array  # (row, 3) as `in_space` gives them, or the coordinates if there is no CRS
    weights: dict[str, csr_matrix] = field(default_factory=dict)  # of each neighbours' average

    def spread(self, schema: Schema, before: Values, after: Values) -> Values:
        """With each neighbours' average moved along with what it averages."""
        inputs = after.inputs.copy()
        for each in schema.made:
            if isinstance(each, Neighbours):
                old, new = (
                    schema.column(v, each.input) for v in (before, replace(after, inputs=inputs))
                )
                moves = self.weights[each.name] @ np.nan_to_num(new - old)
                inputs[:, schema.position(each.name)] += moves
        return replace(after, inputs=inputs)


def completed(
    schema: Schema, table: Table, own: Values, findings: Findings
) -> tuple[Table, Values, Ground]:
    """`own` are the values under `schema.unmade`."""
    if not schema.made:
        return table, own, Ground(own.coordinates)
    if not schema.spatial:
        raise InputError(
            f"“{schema.made[0].name}” is worked out from the map, so the rows need places that "
            "differ. Give them a geometry or coordinates."
        )
    read = np.isin(schema.names, schema.unmade.names)
    inputs = np.zeros((len(own), len(read)))
    inputs[:, read], sources = np.hsplit(own.inputs, [read.sum()])
    values = replace(own, inputs=inputs, sources=sources)
    ground = Ground(_points(schema, table, own))
    hoods: dict[int | None, Neighbourhood] = {}
    columns = dict(table.columns)
    for each in schema.made:
        if each.name in table.given:
            column = NumberField(each.name, ".", True).read(table.column(each.name), ())
            if isinstance(each, Neighbours):  # with none to ask, they change as the row does
                ground.weights[each.name] = identity(len(own), format="csr")
        elif isinstance(each, OfFeatures):
            column = each.values(ground.points)
        elif isinstance(each, Neighbours):
            if each.count not in hoods:
                hoods[each.count] = _neighbourhood(each, schema, table, own, ground, findings)
            averaged = schema.column(values, each.input)
            column = hoods[each.count].averages(averaged)
            ground.weights[each.name] = hoods[each.count].weights(averaged)
        inputs[:, schema.position(each.name)] = columns[each.name] = column
    return replace(table, columns=columns), values, ground


def check_features(schema: Schema, values: Values, ground: Ground, findings: Findings) -> Schema:
    """For a fit."""
    points, revealing = ground.points[values.predictable], []
    for each in (each for each in schema.made if isinstance(each, OfFeatures) and len(points)):
        drawn, gaps = each.features.drawn.sum(), each.proximity.distances(points)
        if lost := len(each.features) - drawn:
            findings.remark(f"“{each.name}” leaves out the features with no shape: {lost:,}.")
        if gaps.min() > FAR * max(float(np.linalg.norm(np.ptp(points, axis=0))), 1):
            findings.unclear(
                "far_features",
                f"No feature of “{each.name}” is within {gaps.min():,.0f} km of any row. One of "
                "the two layers may have the wrong CRS.",
                keeping("They are really there", "far_features"),
            )
        met = len(np.unique(points[gaps <= SAME_PLACE], axis=0))
        if max(len(points) / 10, FEW) <= met <= 2 * drawn:
            revealing.append(each.name)
    return replace(schema, revealing=tuple(revealing))


def note_ignored(schema: Schema, data: object, values: Values, findings: Findings) -> None:
    """A field with the name of such an input might be expected to stand for it."""
    held = [] if isinstance(data, Table) or not schema.made else field_names(data)
    for name in (each.name for each in schema.made if each.name in held):
        theirs = NumberField(name, ".", True).read(read_columns(data, [name]).column(name), ())
        if (abs(theirs - schema.column(values, name)) > 0.01 * (1 + abs(theirs))).any():
            findings.note(f"“{name}” is worked out from the map, so the field is not used.")


def shareable(schema: Schema) -> tuple[Recipe, ...]:
    """The recipes, with no path."""
    for name in schema.revealing:
        raise InputError(
            f"This model cannot be shared: it needs the features of “{name}”, and those are at the "
            "places of the fitted rows. Fit it again without that input."
        )
    return tuple(
        replace(each, raster=re.split(r"[/\\]", each.raster)[-1])
        if isinstance(each, Sampled)
        else each
        for each in schema.recipes
    )


def _points(schema: Schema, table: Table, own: Values) -> Array:
    if schema.crs is not None:
        placed = np.isfinite(own.coordinates).all(axis=1)
        degrees = np.full((len(own), 2), np.nan)
        degrees[placed] = (table.to_degrees or degrees_from(schema.crs))(own.coordinates[placed])
        if np.isfinite(points := in_space(degrees)).any() or not placed.any():
            return points
    for each in schema.made:
        if isinstance(each, OfFeatures):
            raise InputError(
                f"“{each.name}” needs true distances, and the rows have no CRS that gives them. "
                "Set their CRS."
            )
    return own.coordinates


def _neighbourhood(
    recipe: Neighbours,
    schema: Schema,
    table: Table,
    own: Values,
    ground: Ground,
    findings: Findings,
) -> Neighbourhood:
    near: int | Array | None = recipe.count
    if near is None:
        if table.polygons is None or not table.polygons.areas().any():
            raise InputError(
                f"“{recipe.name}” is over the areas that share a border, and these rows are not "
                "polygons. Use polygons, or fit it with a count of nearest neighbours."
            )
        near = table.polygons.bordering()
    # A row that is a total of the others is nobody's neighbour.
    size, every = schema.size.name if schema.size else None, np.ones(len(own), bool)
    areas = screening.areas_of(schema.unmade, table, own, findings, size, own.sizes)
    copies, reasons = screening.sift(areas, every, every)
    usable = ~np.isin(np.arange(len(own)), list(reasons))
    points = ground.points
    if schema.time:  # a neighbour is of the same time, so the times are set far apart
        times = np.unique(own.moments, return_inverse=True)[1].ravel()
        points = np.column_stack([points, times * 10 * np.nanmax(abs(points), initial=1)])
        near = near if isinstance(near, int) else near[:, times[near[0]] == times[near[1]]]
    found = Neighbourhood.of(points, usable, near)
    if (islands := found.islands & usable & ~copies & (found.links.nnz > 0)).any():
        findings.note(f"With no shared border, the nearest area is used: {table.rows(islands)}.")
    return found
