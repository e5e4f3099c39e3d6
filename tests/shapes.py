"""Shapes on whose places, areas and overlaps QGIS and shapely must agree."""

import numpy as np


def _square(x, y, side):
    return f"(({x} {y}, {x + side} {y}, {x + side} {y + side}, {x} {y + side}, {x} {y}))"


RING = "((20 0, 26 0, 26 6, 20 6, 20 0), (21 1, 25 1, 25 5, 21 5, 21 1))"
PLACES = {
    f"MULTIPOLYGON({_square(50, 0, 2)}, {_square(0, 0, 4)})": (2, 2),  # its centroid is at sea
    f"MULTIPOLYGON({_square(0, 0, 10)}, {_square(11, 0, 1)})": (511.5 / 101, 500.5 / 101),
    f"MULTIPOLYGON({RING})": (23, 3),
    f"MULTIPOLYGON({_square(22, 2, 1)})": (22.5, 2.5),  # in the hole
    "MULTIPOLYGON(((60 0, 66 4, 66 0, 60 2, 60 0)))": (60 + 58 / 15, 74 / 45),  # a bow tie
    "": (np.nan, np.nan),
}


def verify(table):
    np.testing.assert_allclose(table.coordinates, list(PLACES.values()))
    np.testing.assert_allclose(table.polygons.areas(), [20, 101, 20, 1, 10, 0])
    assert table.polygons.covering(np.arange(6)).tolist() == [[1], [0]]
    assert table.polygons.covering(np.array([2, 3])).shape == (2, 0)
