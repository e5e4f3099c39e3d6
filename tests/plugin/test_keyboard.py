import re
from collections import Counter

import pytest
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QTabBar,
)

from tests.plugin.support import choose, fill, finish, wait_until

FIELDS = (QComboBox, QAbstractSpinBox, QLineEdit)


def activate(window):
    window.window().activateWindow()
    wait_until(lambda: QApplication.activeWindow() is window.window())


def tab_stops(window, first):
    activate(window)
    first.setFocus()
    stops = []
    while (widget := QApplication.focusWidget()) not in stops:
        stops.append(widget)
        QTest.keyClick(widget, Qt.Key.Key_Tab)
    assert widget is stops[0], f"Tab cannot leave {widget}"
    return [stop for stop in stops if window.isAncestorOf(stop)]


def check(window, first, page=None):
    """Tab reads down the page and reaches every field; fields are named; shortcuts differ."""
    page = page or window
    stops = tab_stops(window, first)
    for button in window.findChildren(QPushButton):
        assert button in stops or not (button.isVisible() and button.isEnabled()), button.text()
    stops = [stop for stop in stops if page.isAncestorOf(stop)]
    tops = [(stop.mapTo(page, QPoint()).y(), stop) for stop in stops]
    assert [(a, b) for (above, a), (below, b) in zip(tops, tops[1:]) if below < above - 8] == []
    buddies = [label.buddy() for label in window.findChildren(QLabel) if label.buddy()]
    for field in window.findChildren(FIELDS):
        if field.isVisible() and field.isEnabled() and not isinstance(field.parent(), FIELDS):
            assert field in stops or not page.isAncestorOf(field), field
            assert field.accessibleName() or any(b.isAncestorOf(field) for b in buddies), field
    shown = [w for w in window.findChildren((QLabel, QAbstractButton, QTabBar)) if w.isVisible()]
    texts = [w.text() for w in shown if not isinstance(w, QTabBar)]
    texts += [w.tabText(n) for w in shown if isinstance(w, QTabBar) for n in range(w.count())]
    keys = Counter(re.findall(r"&(\w)", " ".join(texts).lower()))
    assert [key for key, count in keys.items() if count > 1] == []


@pytest.mark.parametrize("family", ["continuous", "count"])
def test_the_fit_dialog(desktop, result, family):
    dialog = desktop.fit_dialog
    choose(dialog.form.rows["family"].widget, family)
    dialog.form.advanced.setCollapsed(False)
    dialog.form.priors.setCollapsed(False)
    dialog.save_button.show()
    wait_until(lambda: not dialog.summary.busy)
    check(dialog, dialog.form.layer, dialog.form)


def test_enter_runs_the_fit_and_space_then_cancels_it(desktop, areas):
    dialog = fill(desktop, areas, max_sweeps=0)
    activate(dialog)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    assert dialog.worker is not None and dialog.isVisible()
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
    assert finish(dialog) is None and "Cancelled" in dialog.message.text()


def test_the_area_window_the_diagnostics_and_the_scenarios(desktop, result):
    desktop.tool.show_feature(result, result.getFeature(9))
    window = desktop.tool.dialog
    for page in range(3):
        window.pages.setCurrentIndex(page)
        check(window, window.pages.tabBar())
    QTest.keyClick(window.response.goal.goal, Qt.Key.Key_Return)
    assert window.isVisible()
    QTest.keyClick(window.pages, Qt.Key.Key_Escape)
    assert not window.isVisible()
    desktop.open_diagnostics(result)
    check(desktop.diagnostics, desktop.diagnostics.pages.tabBar())
    dock = desktop.open_scenarios()
    dock.form.changes.add_button.click()
    QTest.keyClicks(dock.form.changes.rows[0].value.lineEdit(), "-1")
    wait_until(lambda: not dock.busy)
    check(dock, dock.pages, dock.findChild(QScrollArea).widget())
