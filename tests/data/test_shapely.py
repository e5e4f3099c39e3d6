import geopandas

from mixexp.data.frames import with_geometry
from mixexp.data.table import Table
from tests.shapes import PLACES, verify


def test_places_areas_and_overlaps_are_those_that_qgis_gives():
    shapes = geopandas.GeoSeries.from_wkt([text or None for text in PLACES], crs=27700)
    verify(with_geometry(Table({}), shapes.to_frame("geometry")))
