from spatial_whatif.mixexp.runtime.control import Control
from spatial_whatif.ui.layers.read import Source
from tests.plugin.offices import sample
from tests.plugin.support import with_shapes
from tests.shapes import PLACES, verify


def table_of(layer, columns=()):
    source = Source(layer)
    return source.table(source.read(Control()), columns)


def test_places_areas_and_overlaps():
    verify(table_of(with_shapes("MultiPolygon?crs=EPSG:27700", PLACES)))


def test_the_other_fields_are_there_to_be_read():
    table = table_of(sample(), ["PctBach"])
    assert "PctBach" not in table.others and table.others["TotPop90"]()[:2] == [15744, 6213]
