"""A scenario's totals, its ranking of the areas, and its comparison with another."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...mixexp import Line, ScenarioEffect, Total
from ...mixexp.wording import chance, rounded, within
from ..jobs.applying import Answer
from ..translation import tr
from ..wording import span_text
from .goal import GoalSeek
from .widgets import ComboBox, Label, vbox

RANKED = 200  # the map's attribute table has the rest
HEADERS = [tr("90% interval"), tr("Fall")]


class Figures(QTableWidget):
    def __init__(self) -> None:
        super().__init__(showGrid=False, alternatingRowColors=True, wordWrap=False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setMinimumHeight(110)
        self.setTabKeyNavigation(False)  # or Tab would never leave the table

    def fill(self, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(0)
        self.setColumnCount(len(headers))
        self.setHorizontalHeaderLabels(headers)
        self.horizontalHeaderItem(headers.index(HEADERS[1])).setToolTip(tr("The chance of a fall"))
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells[: len(headers)]):
                item = QTableWidgetItem(text)
                if column:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(row, column, item)
        self.horizontalHeader().setMinimumSectionSize(8 * self.fontMetrics().averageCharWidth())
        self.resizeColumnsToContents()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)


class ScenarioResults(QTabWidget):
    area_chosen = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.answer: Answer | None = None
        self._ranked: list[int] = []
        self.totals, self.ranking = Figures(), Figures()
        self.better = ComboBox(tr("Order"))
        self.better.addItems([tr("Greatest fall first"), tr("Greatest rise first")])
        self.better.currentIndexChanged.connect(self._rank)
        self.ranking.itemSelectionChanged.connect(self._choose_area)
        self.area, self.goal = Label(), GoalSeek()
        self.other, self.comparison = ComboBox(tr("Scenario to compare with")), Label()
        self.figures: list[QWidget] = [self.totals, self.ranking, self.goal, self.comparison]
        self._add_page(tr("Totals"), self.totals)
        self._add_page(tr("Ranking"), self.better, self.ranking)
        self._add_page(tr("Goal-seek"), self.area, self.goal).addStretch()
        self._add_page(tr("Compare"), self.other, self.comparison).addStretch()

    def show_answer(self, answer: Answer) -> None:
        self.answer, effect = answer, answer.changes.effect
        self.comparison.setText(answer.comparison)
        overall, *groups = effect.lines()
        rows = []
        for line in [overall, *(line for line in groups if line.shown.rows or line.left_out)]:
            mean, low, high = effect.measure.figures(line.shown)
            known = not math.isnan(line.shown.mean)
            interval, fall = span_text(low, high) * known, _fall(line.shown) * known
            rows.append([line.group or tr("All areas"), mean, interval, fall, _areas(line)])
            rows[-1].append(f"±{rounded(line.shown.monte_carlo_error)}" if known else "")
        rerun = [tr("If rerun")] * bool(effect.measure.unsettled_chains)
        self.totals.fill([effect.by or "", _unit(effect), *HEADERS, tr("Areas"), *rerun], rows)
        self._rank()

    def _add_page(self, title: str, *widgets: QWidget) -> QVBoxLayout:
        page = QWidget()
        layout = vbox(*widgets, parent=page)
        layout.setContentsMargins(4, 4, 4, 4)
        self.addTab(page, title)
        return layout

    def _rank(self) -> None:
        if self.answer is None:
            return
        effect, rows = self.answer.changes.effect, []
        self._ranked = effect.ranking(not self.better.currentIndex())[:RANKED].tolist()
        for row in self._ranked:
            change, low, high, fall, share = (column[row] for column in effect.areas.values())
            change, low, high = (within(v, high - low, signed=True) for v in (change, low, high))
            mark = "⚠ " * any(flag[row] for flag in effect.flags.values())
            name, share = _name(self.answer, row), within(share, abs(share), signed=True)
            rows.append([mark + name, change, span_text(low, high), chance(fall), share])
        headers = [tr("Area"), tr("Change"), *HEADERS, _unit(effect)]
        self.ranking.fill(headers[:-1] if effect.measure.averaged else headers, rows)
        self.goal.setVisible(bool(rows))
        self.area.setText("")
        if rows:
            self._offer_goal(self.answer, self._ranked[0])

    def _choose_area(self) -> None:
        if self.answer is not None and self.ranking.selectedItems():
            row = self._ranked[self.ranking.selectedItems()[0].row()]
            self._offer_goal(self.answer, row)
            self.area_chosen.emit(self.answer.originals[row].id())

    def _offer_goal(self, answer: Answer, row: int) -> None:
        model, source = answer.changes.model, answer.changes.source
        self.area.setText(
            tr("For {area}. Choose another area under Ranking.").format(area=_name(answer, row))
        )
        table = source.table_for(model, [answer.originals[row]])
        self.goal.show_area(model, table, answer.first_input)


def _name(answer: Answer, row: int) -> str:
    feature, field = answer.originals[row], answer.changes.naming_field
    return str(feature[field]) if field else tr("Feature {number}").format(number=feature.id())


def _unit(effect: ScenarioEffect) -> str:
    if effect.measure.averaged:
        return tr("Average")
    # Another column is headed "Areas".
    return tr("In total") if effect.unit in ("", "areas") else effect.unit.capitalize()


def _areas(line: Line) -> str:
    counted = line.shown.rows
    if not line.left_out:
        return f"{counted:,}"
    return tr("{counted:,} of {chosen:,}").format(counted=counted, chosen=counted + line.left_out)


def _fall(total: Total) -> str:
    return "" if total.lo == total.hi == 0 else chance(total.p_fall)
