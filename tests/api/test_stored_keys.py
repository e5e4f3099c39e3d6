"""The keys of stored text are a file format, whatever the attributes behind them are called."""

import json
import zipfile

import pytest

import mixexp
from tests.api.format_1.make import FOLDER
from tests.api.samples import PLACES, columns

NUMBER = "name decimal decimal_known codes form"
SCALE = "centre spread"
ENCODING = {
    "encoding": "schema columns target typical_weight projection smoothing shared doubt",
    "encoding.schema": "target inputs dropped weights coords spatial crs geographic missing family "
    "exposure relative_risk per derived wholes answers groupings limits censored "
    "zeros_shown margin recipes sources revealing steady",
    "encoding.schema.target": NUMBER,
    "encoding.schema.inputs": f"{NUMBER} levels",
    "encoding.schema.weights": NUMBER,
    "encoding.schema.coords": NUMBER,
    "encoding.schema.wholes": "names total",
    "encoding.schema.answers": "as_is fix",
    "encoding.columns": SCALE,
    "encoding.target": SCALE,
    "encoding.projection": "pole centre spread mercator",
}
TOP = "format version engine family settings misfits encoding warnings basis"


def keys(stored, path="", found=None):
    """Those of each object, by its path. The objects of a list are taken together."""
    found = {} if found is None else found
    if isinstance(stored, dict):
        found[path] = " ".join(dict.fromkeys([*found.get(path, "").split(), *stored]))
        for key in stored.keys() - {"settings"}:  # those are the options' public names
            keys(stored[key], f"{path}.{key}".lstrip("."), found)
    elif isinstance(stored, list):
        for entry in stored:
            keys(entry, path, found)
    return found


def header(write, folder):
    write(folder / "model")
    with zipfile.ZipFile(folder / "model") as archive:
        return keys(json.loads(archive.read("model.json")))


@pytest.fixture(scope="module")
def table():
    data = columns()
    data.update(rest=100 - data["a"], kind=["p", "q"] * 30, y=data["y"] + 90 * (data["b"] > 0))
    data["y"][0] = None
    return mixexp.Table(data)


@pytest.fixture(scope="module")
def tree(table):
    options = {"engine": "variational", "weights": "people", "chains": 1, "preview": True}
    inputs = ["a", "rest", "b", "kind"]
    return mixexp.fit(table, "y", inputs, basis=lambda x: x["a"], **options, **PLACES)


def test_a_saved_model(tree, tmp_path):
    assert header(tree.save, tmp_path) == {
        "": f"{TOP} left_out",
        "left_out": "row reason",
        **ENCODING,
    }


def test_a_shared_model(tree, tmp_path):
    assert header(tree.share, tmp_path) == {
        "": f"{TOP} shared",
        "basis": "scales probes",
        "basis.scales": SCALE,
        "shared": "rows_used rows_left_out r_squared target_sd fingerprint spillover ranges "
        "target_limits near extent sites splits",
        "shared.ranges": "name seen possible",
        "shared.extent": "ranges size reach",
        "shared.extent.ranges": "name ends",
        "shared.splits": "question also yes",
        **ENCODING,
    }


def test_a_target_of_classes(tmp_path):
    model = mixexp.load(FOLDER / "classes.mixexp")
    assert header(model.save, tmp_path)["encoding.schema.target"] == "name levels kind"


def test_a_validation(table):
    validation = mixexp.validate(table, "y", ["a"], folds=2, preview=True)
    assert keys(json.loads(validation.to_json())) == {
        "": "format version target inputs rows folds scores gains left_out warnings preview "
        "fingerprint family method skipped",
        "scores": "scheme method rmse log_score coverage morans_i morans_p",
        "gains": "scheme squared_error squared_error_se log_score log_score_se over",
        "left_out": "row label reason",
    }


def test_a_scenario():
    scenario = mixexp.Scenario("More", [mixexp.Change("a", "add", 2)], [["a", "rest"]])
    assert keys(json.loads(scenario.to_json())) == {
        "": "format version name changes rebalance",
        "changes": "field operation value",
    }
