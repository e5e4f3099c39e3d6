"""The windows and widgets that need only Qt, used with a real model under PyQt6."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from qgis.PyQt.QtCore import QT_VERSION_STR, Qt, QTimer
from qgis.PyQt.QtGui import QColor, QPalette
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QLineEdit, QMainWindow

from spatial_whatif import mixexp
from spatial_whatif.ui.dialogs.area import AreaDialog
from spatial_whatif.ui.dialogs.diagnostics import DiagnosticsDialog
from spatial_whatif.ui.dialogs.scenario_form import ChangeList
from spatial_whatif.ui.dialogs.scenario_results import Answer, ScenarioResults
from spatial_whatif.ui.dialogs.widgets import theme_of
from spatial_whatif.ui.dialogs.worker import Worker

POVERTY, GREENERY, NOISE = np.random.default_rng(0).normal(size=(3, 40))
DATA = {"illness": 10 + 2 * POVERTY - GREENERY + NOISE / 10, "poverty": POVERTY, "green": GREENERY}


def row(number):
    return {name: values[number : number + 1] for name, values in DATA.items()}


def wait_until(condition):
    deadline = time.monotonic() + 300  # only so that a hang ends
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(10)


def is_drawn(chart):
    QApplication.processEvents()
    image = chart.grab().toImage()
    rows, columns = range(0, image.height(), 7), range(0, image.width(), 7)
    return len({image.pixel(x, y) for x in columns for y in rows}) > 20


@pytest.fixture(scope="module")
def model():
    return mixexp.fit(DATA, "illness", ["poverty", "green"], chains=2, preview=True)


@pytest.fixture
def window(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    window = QMainWindow()
    window.show()
    assert QT_VERSION_STR.startswith("6.")
    yield window
    QApplication.closeAllWindows()
    assert not errors


@pytest.fixture
def dialog(window, model):
    dialog = AreaDialog(window)
    dialog.show_area("Area 3", model.explain(DATA, row=3), (model, row(3)))
    return dialog


def test_an_area_has_boxplots_a_response_curve_goal_seek_and_a_density(dialog, model):
    assert is_drawn(dialog.chart) and dialog.sentence.text() == model.explain(DATA, row=3).sentence
    QTest.keyClick(dialog.scale, Qt.Key.Key_Down)
    assert "standard deviation" in dialog.chart.figure.axes[0].get_xlabel()
    dialog.pages.setCurrentWidget(dialog.response)
    assert is_drawn(dialog.response.chart)
    goal = dialog.response.goal
    QTest.keyClicks(goal.goal, "9")
    wait_until(goal.answer.text)
    assert goal.answer.text() == model.goal_seek(row(3), "poverty", 9).sentence
    dialog.pages.setCurrentWidget(dialog.density)
    assert is_drawn(dialog.density.chart)
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert not dialog.isVisible()


def test_an_area_is_exported_through_the_file_dialog(dialog, tmp_path):
    def choose():
        chooser = QApplication.activeModalWidget()
        QTimer.singleShot(0, chooser.close)
        name = chooser.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(tmp_path / "area"))
        QTest.keyClick(name, Qt.Key.Key_Return)

    QTimer.singleShot(0, choose)
    dialog.export_button.menu().actions()[0].trigger()
    assert (tmp_path / "area.png").read_bytes().startswith(b"\x89PNG")


def test_diagnostics_are_drawn_in_the_windows_theme(window, model):
    dialog = DiagnosticsDialog(window)
    dialog.setPalette(QPalette(QColor("#202020")))
    dialog.show_model(model, SimpleNamespace(id=lambda: "1", name=lambda: "areas"))
    dialog.show()
    assert dialog.verdict.text() == model.diagnostics.verdict
    assert is_drawn(dialog.chart) and theme_of(dialog).background == "#202020"


def test_changes_are_added_typed_and_removed(window, model):
    changes = ChangeList()
    window.setCentralWidget(changes)
    changes.show_changes(model, list(DATA), [["green", "multiply", "2"]], planned=False)
    QTest.mouseClick(changes.add_button, Qt.MouseButton.LeftButton)
    QTest.keyClicks(changes.rows[1].value, "-1")
    QTest.mouseClick(changes.rows[0].remove_button, Qt.MouseButton.LeftButton)
    assert changes.changes() == [["poverty", "add", "-1"]]


class Feature(int):
    def id(self):
        return int(self)


def test_a_scenario_is_totalled_and_ranked(window, model):
    effect = model.what_if(DATA, {**DATA, "poverty": POVERTY - 1})
    source = SimpleNamespace(part_for=lambda _, features: row(features[0]))
    changes = SimpleNamespace(effect=effect, model=model, source=source, allocation=None)
    results, chosen = ScenarioResults(), []
    window.setCentralWidget(results)
    results.area_chosen.connect(chosen.append)
    features, names = list(map(Feature, range(40))), list(map(str, range(40)))
    results.show_answer(Answer(changes, features, [], "", "poverty", names))
    assert results.totals.item(0, 0).text() == "All areas" and results.ranking.rowCount() == 40
    results.ranking.selectRow(1)
    assert chosen == [effect.ranking()[1]]


def test_a_worker_reports_progress_and_can_be_stopped(window):
    def job(control):
        watch = {"progress": control.progress, "cancelled": control.cancelled}
        return mixexp.fit(DATA, "illness", ["poverty"], **watch)

    worker, reports = Worker(job, window), []
    worker.progressed.connect(reports.append)
    worker.start()
    wait_until(lambda: reports)
    worker.stop()
    assert worker.cancelled and worker.isFinished() and worker.error is None
