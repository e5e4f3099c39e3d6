"""A scenario's totals, its ranking of the areas and its comparison with another; or a plan's."""

from __future__ import annotations

import math

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QTabWidget, QVBoxLayout, QWidget

from ...mixexp import Line, ScenarioEffect
from ...mixexp.plots.budget import draw_budget
from ...mixexp.wording import chance, per, rounded, within
from ..jobs.applying import Answer
from ..layers.result import PLAN_MAPS
from ..translation import tr
from ..wording import span_text
from .figures import Cell, Figures
from .goal import GoalSeek
from .trust import TrustPage
from .widgets import Chart, ComboBox, Label, vbox

RANKED = 200  # the map's attribute table has the rest
INTERVAL = tr("90%\ninterval")


class ScenarioResults(QTabWidget):
    area_chosen = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.answer: Answer | None = None
        self._ranked: list[int] = []
        self.totals, self.ranking = Figures(pinned=1), Figures()
        self.ranking.itemSelectionChanged.connect(self._choose_area)
        self.map_button = QPushButton(tr("Map these groups…"), autoDefault=False)
        self.area, self.goal = Label(), GoalSeek()
        self.other, self.comparison = ComboBox(tr("Scenario to compare with")), Label()
        self.curve, self.map = Chart(), ComboBox(tr("What the map shows"))
        self.curve.setMinimumHeight(150)
        self.map.offer({tr("Map: {what}").format(what=name): name for name in PLAN_MAPS}, "")
        self.trust = TrustPage()
        self.figures: list[QWidget] = [
            self.totals,
            self.ranking,
            self.goal,
            self.comparison,
            self.curve,
            self.trust.button,
        ]
        self.levels = Label()
        self._add_page(tr("Totals"), self.totals, self.levels, self.map_button)
        self._add_page(tr("Ranking"), self.map, self.ranking)
        self._add_page(tr("Goal-seek"), self.area, self.goal).addStretch()
        self._add_page(tr("Compare"), self.other, self.comparison).addStretch()
        self._add_page(tr("Other budgets"), self.curve)
        self._add_page(tr("Trust"), self.trust)
        self.currentChanged.connect(self._fit_page)
        self._fit_page()

    def show_answer(self, answer: Answer) -> None:
        self.answer, effect, plan = answer, answer.changes.effect, answer.changes.allocation
        for page, shown in ((2, not plan), (3, not plan), (4, bool(plan))):
            self.setTabVisible(page, shown)
        self.map.setVisible(bool(plan))
        self.map_button.setVisible(bool(effect.by) and not plan)
        if plan:
            self.curve.show_drawing(draw_budget, plan)
        self.levels.setText(effect.before_and_after)
        self.comparison.setText(answer.comparison)
        overall, *groups = effect.lines()
        shown_lines = [
            overall,
            *effect.split(),
            *(line for line in groups if line.shown.rows or line.left_out),
        ]
        rerun = [tr("If rerun")] * bool(effect.measure.unsettled_chains)
        headers = [
            effect.by or "",
            _unit(effect),
            INTERVAL,
            _chance_of(effect),
            tr("Areas"),
            *rerun,
        ]
        self.totals.fill(headers, [_total_cells(effect, line) for line in shown_lines])
        self._rank(answer)

    def _add_page(self, title: str, *widgets: QWidget) -> QVBoxLayout:
        page = QWidget()
        layout = vbox(*widgets, parent=page)
        layout.setContentsMargins(4, 4, 4, 4)
        self.addTab(page, title)
        return layout

    def _fit_page(self) -> None:
        """Qt would make every page as tall as the tallest."""
        self.trust.setVisible(self.currentWidget() is self.trust.parentWidget())

    def _rank(self, answer: Answer) -> None:
        effect, plan, names = answer.changes.effect, answer.changes.allocation, answer.names
        self._ranked = effect.ranking(effect.falls_first)[:RANKED].tolist()
        rows, flagged, base = [], effect.flagged, effect.measure.base
        for row in self._ranked:
            change, low, high, fall, share, *_ = (column[row] for column in effect.areas.values())
            texts = [
                within(base * v, base * (high - low), signed=True) for v in (change, low, high)
            ]
            cells: list[Cell] = [
                (texts[0], change),
                (span_text(*texts[1:]), low),
                _chance(effect, fall),
            ]
            if plan:
                move, spend, often = plan.moves[row], plan.spend[row], plan.p_chosen[row]
                cells = [(rounded(move), move), (rounded(spend, 3), spend), (chance(often), often)]
            last = within(share, abs(share), signed=True), share
            rows.append([("⚠ " * bool(flagged[row]) + names[row], names[row]), *cells, last])
        headers = [tr("Change") + per(base).replace(" ", "\n", 1), INTERVAL, _chance_of(effect)]
        if plan:
            headers = [tr("Move"), tr("Spend"), tr("How often\nchosen")]
        self.ranking.fill(
            [tr("Area"), *headers, *[_unit(effect)] * (not effect.measure.averaged)], rows
        )
        self.goal.setVisible(bool(rows))
        self.area.setText("")
        if rows:
            self._offer_goal(answer, self._ranked[0])

    def _choose_area(self) -> None:
        if self.answer is not None and (number := self.ranking.chosen()) is not None:
            row = self._ranked[number]
            self._offer_goal(self.answer, row)
            self.area_chosen.emit(self.answer.originals[row].id())

    def _offer_goal(self, answer: Answer, row: int) -> None:
        model, source = answer.changes.model, answer.changes.source
        text = tr("For {area}. Choose another area under Ranking.")
        self.area.setText(text.format(area=answer.names[row]))
        table = source.part_for(model, [answer.originals[row]])
        self.goal.show_area(model, table, answer.first_input)


def _total_cells(effect: ScenarioEffect, line: Line) -> list[Cell]:
    total, known = line.shown, not math.isnan(line.shown.mean)
    mean, low, high = effect.measure.figures(total)
    error = total.monte_carlo_error
    return [
        (line.group or tr("All areas"), line.group),
        (mean, total.mean),
        (span_text(low, high) * known, total.lo),
        _chance(effect, total.p_fall) if known and (total.lo or total.hi) else ("", math.nan),
        (_areas(line), total.rows),
        (f"±{rounded(error)}" if known else "", error),
    ]


def _chance_of(effect: ScenarioEffect) -> str:
    return tr("Chance\nof a fall") if effect.falls_first else tr("Chance\nof a rise")


def _chance(effect: ScenarioEffect, fall: float) -> Cell:
    share = fall if effect.falls_first else 1 - fall
    return chance(share), share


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
