"""QGIS and shapely must give the engine the same places and overlaps."""

import numpy as np
import pytest

from spatial_whatif.mixexp.control import Control
from spatial_whatif.ui.layers.read import Source
from tests.plugin.offices import sample
from tests.plugin.support import with_shapes


def square(x, y, side):
    return f"(({x} {y}, {x + side} {y}, {x + side} {y + side}, {x} {y + side}, {x} {y}))"


SHAPES = {
    f"MULTIPOLYGON({square(50, 0, 2)}, {square(0, 0, 4)})": (2, 2),  # its centroid is at sea
    f"MULTIPOLYGON({square(0, 0, 10)}, {square(11, 0, 1)})": (511.5 / 101, 500.5 / 101),
    "POLYGON((20 0, 26 0, 26 6, 20 6, 20 0), (21 1, 25 1, 25 5, 21 5, 21 1))": (23, 3),
    f"POLYGON{square(22, 2, 1)}": (22.5, 2.5),  # in the hole
    "MULTIPOINT((100 0), (104 0))": (102, 0),
    "": (np.nan, np.nan),
}


def table_of(layer, columns=()):
    source = Source(layer)
    return source.table(source.read(Control()), columns)


def pairs(polygons, rows):
    return sorted(map(tuple, polygons.covering(rows).T.tolist()))


def test_places_areas_and_overlaps():
    table = table_of(with_shapes("Unknown?crs=EPSG:27700", SHAPES))
    np.testing.assert_allclose(table.coordinates, list(SHAPES.values()))
    assert table.polygons.areas().tolist() == [20, 101, 20, 1, 0, 0]
    assert pairs(table.polygons, np.arange(6)) == [(1, 0)]
    assert table.polygons.covering(np.array([2, 3])).shape == (2, 0)


def test_shapely_agrees():
    shapely = pytest.importorskip("shapely", "2")
    from spatial_whatif.mixexp.data import shapes

    texts = [*SHAPES, "POLYGON((0 0, 6 4, 6 0, 0 2, 0 0))"]
    texts += [feature.geometry().asWkt() for feature in sample().getFeatures()][:40]
    table = table_of(with_shapes("Unknown?crs=EPSG:27700", texts))
    theirs = shapes.repaired(shapely.from_wkt([text or None for text in texts]), None)
    np.testing.assert_allclose(table.coordinates, shapes.places(theirs))
    rows = np.arange(len(texts))
    assert pairs(table.polygons, rows) == pairs(shapes.Polygons(theirs), rows)


def test_the_other_fields_are_there_to_be_read():
    table = table_of(sample(), ["PctBach"])
    assert "PctBach" not in table.others and table.others["TotPop90"]()[:2] == [15744, 6213]
