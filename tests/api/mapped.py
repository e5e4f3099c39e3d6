"""A town of kilometre squares, and layers to put on it."""

import geopandas
import numpy as np
from shapely import Point, box

from mixexp.data.mapped.recipes import split
from tests.api.samples import prepared, reader_of

CRS, EAST, NORTH = 27700, 385_000, 385_000


def grid(side=10):
    rng, count = np.random.default_rng(0), side**2
    x, y = EAST + 1000 * (np.arange(count) % side), NORTH + 1000 * (np.arange(count) // side)
    columns = {name: rng.uniform(10, 30, count) for name in "aby"}
    columns["people"] = rng.integers(100, 900, count)
    return geopandas.GeoDataFrame(columns, geometry=box(x, y, x + 1000, y + 1000), crs=CRS)


def layer(shapes, **columns):
    return geopandas.GeoDataFrame(columns, geometry=geopandas.GeoSeries(shapes, crs=CRS))


def sites(*kilometres, **columns):
    return layer([Point(EAST + 1000 * x, NORTH + 1000 * y) for x, y in kilometres], **columns)


def options(*inputs):
    names, recipes = split(inputs)
    return {"inputs": names, "recipes": recipes, "coords": None, "crs": None}


def made(areas, *recipes, inputs=("a",)):
    """As later data gets them, which must be as the fit did."""
    training = prepared(areas, **options(*inputs, *recipes), as_is=["derived_input"])
    values = reader_of(training).read(areas).values
    assert np.allclose(values.inputs[training.positions], training.values.inputs)
    return dict(zip(training.encoding.schema.names, values.inputs.T))
