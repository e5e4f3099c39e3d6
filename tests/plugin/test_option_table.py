"""The dialog, Processing, the prefill and what is remembered all follow the option table."""

import json
import shutil
import sys
from dataclasses import replace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import processing
import pytest
from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from spatial_whatif import mixexp
from spatial_whatif.mixexp.engines import ENGINES
from spatial_whatif.ui.dialogs.fit_form import SETTING
from spatial_whatif.ui.layers.link import model_of
from spatial_whatif.ui.options import keywords
from spatial_whatif.ui.toolbox.parameters import prefilled
from tests.plugin.support import (
    QUICK,
    census,
    choose,
    columns,
    fill,
    finish,
    make_layer,
    press_preview,
    wait_until,
)

ROOT = Path(__file__).parents[2]
ROWS = """
    patience: int = option("integer", 3, tr("Patience"), tr("How long to wait"), applies=measured)
    damping: float | None = option("number", None, tr("Damping"), tr("How much to hold back"))
    colour: str = option(
        "choice", "red", tr("Colour"), tr("Of the experts"),
        choices={"red": tr("Red"), "blue": tr("Blue")},
    )
"""
# As 93b2f81 stored them.
RELEASED = {
    **{"target": "illness", "inputs": ["poverty", "people"], "weights": "people", "seed": 7},
    **{"chains": 2, "spatial_field": False, "max_sweeps": 0, "preview": True, "decimal": ","},
    **{"missing": ["-9"], "family": "continuous", "exposure": None, "overdispersion": True},
    **{"experts": "quadratic", "gates": "logistic", "gates_on": "inputs", "engine": "rjmcmc"},
    **{"priors": {"max_experts": 3.0, "spread": 0.5}, "categories": ["people"], "mixing": "switch"},
}


class Shouting(QTranslator):
    def translate(self, context, text, *_):
        return text.upper() if text in ("Patience", "How long to wait", "Blue") else None

    def isEmpty(self):
        return False


@pytest.fixture
def with_rows(host, project, tmp_path_factory):
    """A copy of the plugin in which nothing differs but three rows of the table."""
    root, name = tmp_path_factory.mktemp("plugin"), "with_rows"
    for folder in ("mixexp", "ui"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("__init__.py", "plugin.py"):
        shutil.copy(ROOT / file, root)
    table, last = root / "mixexp" / "spec" / "settings.py", "\n    def __post_init__"
    table.write_text(table.read_text("utf-8").replace(last, ROWS + last), "utf-8")
    spec = spec_from_file_location(name, root / "__init__.py")
    spec.loader.exec_module(sys.modules.setdefault(name, module_from_spec(spec)))
    translator = Shouting()
    QCoreApplication.installTranslator(translator)
    plugin = sys.modules[name].classFactory(host)
    plugin.initGui()
    yield plugin
    plugin.unload()
    wait_until(lambda: True)
    QCoreApplication.removeTranslator(translator)
    for module in [module for module in sys.modules if module.split(".")[0] == name]:
        del sys.modules[module]


def parameter(algorithm, name):
    registry = QgsApplication.processingRegistry()
    return registry.algorithmById(f"whatif:{algorithm}").parameterDefinition(name)


def test_a_new_row_appears_everywhere_translated(with_rows, areas):
    dialog = fill(with_rows.desktop, areas)
    form, wanted = dialog.form, {"patience": 5, "damping": 0.25, "colour": "blue"}
    form.advanced.setCollapsed(False)
    box = form.rows["patience"].widget
    assert form.advanced.layout().labelForField(box).text() == "PATIENCE"
    assert box.toolTip() == "HOW LONG TO WAIT" and box.isVisible()
    choose(form.rows["family"].widget, "count")
    assert not box.isVisible()
    choose(form.rows["family"].widget, "continuous")
    box.setValue(5)
    form.rows["damping"].widget.setValue(0.25)
    form.rows["colour"].widget.setCurrentText("BLUE")
    press_preview(dialog)
    prefill = sys.modules["with_rows.ui.toolbox.parameters"]
    result, given = finish(dialog), {"PATIENCE": 5, "DAMPING": 0.25, "COLOUR": 1}
    assert wanted.items() <= prefill.model_of(result).options.items()
    assert given.items() <= prefill.prefilled("validate", result).items()
    for algorithm in ("fit", "validate"):
        assert parameter(algorithm, "PATIENCE").description() == "PATIENCE"
        assert parameter(algorithm, "COLOUR").options() == ["Red", "BLUE"]
    result = processing.run("whatif:fit", {**QUICK, "INPUT": areas, **given})["OUTPUT"]
    assert wanted.items() <= prefill.model_of(result).options.items()
    with_rows.unload()
    with_rows.initGui()
    assert wanted.items() <= with_rows.desktop.open_fit().form.values().items()


@pytest.fixture
def toy(monkeypatch):
    method = mixexp.Method("toy", "switch", "A toy", "Never choose it.", "fitted for fun")
    engine = replace(ENGINES["variational"], label="Toy", methods=(method,))
    fixed = {**engine.fixed, "gates_on": "inputs"}
    monkeypatch.setitem(ENGINES, "toy", replace(engine, fixed=fixed))


def test_a_new_engine_is_offered_with_its_advice_and_its_own_rows(toy, desktop, areas):
    dialog = fill(desktop, areas)
    form = dialog.form
    form.advanced.setCollapsed(False)
    form.rows["engine"].widget.setCurrentText("Toy")
    assert form.advice.text() == "A toy. Never choose it."
    assert form.rows["experts"].widget.isVisible() and not form.rows["gates_on"].widget.isVisible()
    press_preview(dialog)
    assert prefilled("validate", finish(dialog))["ENGINE"] == 5
    assert parameter("fit", "ENGINE").options()[5] == "Toy"
    assert "Never choose it" in parameter("fit", "ENGINE").help()
    result = processing.run("whatif:fit", {**QUICK, "INPUT": areas, "ENGINE": 5})["OUTPUT"]
    assert model_of(result).option == "toy"


def test_the_summary_respects_the_engine(desktop, project):
    dialog = fill(desktop, project.addMapLayer(make_layer(census())), "people")
    choose(dialog.form.rows["family"].widget, "count")
    wait_until(lambda: not dialog.summary.busy)
    choose(dialog.form.rows["engine"].widget, "variational")
    wait_until(lambda: not dialog.summary.busy)
    assert "cannot fit counts" in dialog.summary.toPlainText()


def test_validation_opens_with_the_fits_decimal_mark(plugin):
    values = {**columns(), "greenery": [f"{3 + n % 5},{100 + 17 * n}" for n in range(49)]}
    fitted = processing.run("whatif:fit", {**QUICK, "INPUT": make_layer(values), "DECIMAL": 2})
    assert prefilled("validate", fitted["OUTPUT"])["DECIMAL"] == 2


def test_choices_that_the_release_remembered_come_back(desktop, project):
    project.addMapLayer(make_layer(census()))
    QgsSettings().setValue(
        SETTING, json.dumps({"layer": "areas", "folder": "", "choices": RELEASED})
    )
    priors = mixexp.Priors(**RELEASED["priors"])
    expected = {**RELEASED, "max_sweeps": None, "per": None, "priors": priors, "preview": False}
    later = dict.fromkeys(["margin", "censored", "groups", "area", "time"])
    assert keywords(desktop.open_fit().form.choices()) == {**expected, **later}
