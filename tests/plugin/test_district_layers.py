"""A district's figure on a layer, and a layer that lacks the field that named the districts."""

import numpy as np
import processing
import pytest
from qgis.core import QgsProcessingFeedback

from spatial_whatif.ui.jobs.applying import explain
from tests.plugin.support import QUICK, column, columns, make_layer

pytestmark = pytest.mark.usefixtures("plugin")


def wards():
    """Nine blocks of the grid of 7 by 7."""
    rows, random = np.arange(49), np.random.default_rng(4)
    members = rows % 7 * 3 // 7 + 3 * (rows // 7 * 3 // 7)
    greenery, effects = random.normal(size=(2, 9))[:, members]
    values = columns()
    illness = 10 + 2 * np.array(values["poverty"]) + effects + random.normal(0, 0.1, 49)
    names = [f"Ward {number}" for number in members]
    return {**values, "illness": illness.tolist(), "greenery": greenery.tolist(), "ward": names}


@pytest.mark.parametrize(("groups", "line"), [(None, "9 blocks"), ("ward", "9 districts")])
def test_the_log_says_so_and_the_same_areas_keep_their_districts(groups, line):
    values, feedback = wards(), QgsProcessingFeedback()
    chosen = {"INPUT": make_layer(values), **QUICK, "GROUPS": groups}
    fitted = processing.run("whatif:fit", chosen, feedback=feedback)
    assert line in feedback.textLog()
    result = fitted["OUTPUT"]
    feature = next(result.getFeatures())
    assert explain(result, feature).pred_mean == pytest.approx(feature["pred_mean"])
    del values["ward"]
    later = {"MODEL": fitted["MODEL"], "INPUT": make_layer(values), "OUTPUT": "TEMPORARY_OUTPUT"}
    again = processing.run("whatif:predict", later)["OUTPUT"]
    assert column(again, "pred_mean") == pytest.approx(column(result, "pred_mean"))
