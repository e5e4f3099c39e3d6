"""The dock that keeps a layer's scenarios, and works the current one out as it is edited."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from qgis.core import QgsApplication, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QDialogButtonBox,
    QProgressBar,
    QPushButton,
    QTabBar,
    QToolButton,
    QWidget,
)

from ... import mixexp
from ...mixexp import Control, Progress
from ...mixexp.readers import NO_ANSWERS, Answers
from ...mixexp.wording import NO_INPUTS
from ..branding import NAME
from ..jobs.applying import Answer, run_scenario
from ..jobs.briefing import add_brief
from ..layers.link import is_prediction, model_of
from ..layers.read import Source
from ..options import Values
from ..scenarios import live_map
from ..scenarios.picks import pick
from ..scenarios.plan import Book, Counting, Plan
from ..scenarios.store import read_book, upgrade_book, write_book
from ..scenarios.study import kept
from ..scenarios.watch import LayerWatcher
from ..translation import tr
from .answers import StopBox, answered
from .export import ask_where_to_save
from .scenario_form import ScenarioForm
from .scenario_results import ScenarioResults
from .widgets import INFO, Banner, ComboBox, add_button, hbox, scrolling, vbox
from .worker import LatestJob

PAUSE = 250  # milliseconds without an edit before the work starts
SLOW = 1.0  # seconds of work before its progress shows
BUDGET_HINT = tr("Choose an input, and type its farthest move and the budget.")
ABOUT_THE_TOTAL = ("impossible_total",)
ABOUT_THE_COUNTING = (*ABOUT_THE_TOTAL, "percentage", "other_weights", "input_percentage")


class ScenarioDock(QgsDockWidget):
    algorithm_wanted = pyqtSignal(str, QgsVectorLayer, dict)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("Scenarios – {plugin}").format(plugin=NAME), iface.mainWindow())
        self.setObjectName("SpatialWhatIfScenarios")
        self._iface, self._project = iface, QgsProject.instance()
        self.layer: QgsVectorLayer | None = None
        self.book = Book()
        self.layers = ComboBox(tr("Result layer"))
        self.pages = QTabBar(expanding=True)
        for title in (tr("What if…"), tr("Where should a budget go?")):
            self.pages.addTab(title)
        self.progress = QProgressBar(visible=False)
        self.names = ComboBox(tr("Scenario"), editable=True)
        self.names.setToolTip(tr("Type to rename. Scenarios are saved with the project"))
        self.new_button = _tool("mActionAdd.svg", tr("New scenario, starting from this one"))
        self.delete_button = _tool("mActionDeleteSelected.svg", tr("Delete this scenario"))
        self.form, self.results = ScenarioForm(iface.mapCanvas()), ScenarioResults()
        self.sentence, self.notes = Banner(), Banner()
        self.question, buttons = StopBox(), QDialogButtonBox()
        forget = partial(self._set_answers, NO_ANSWERS)
        self.forget_button = add_button(buttons, tr("Ask again"), forget)
        self.forget_button.setToolTip(tr("Forget your answers to the questions about this layer"))
        self.keep_button = QPushButton(tr("Keep as a scenario"), visible=False, autoDefault=False)
        self.keep_button.clicked.connect(self._keep_plan)
        self.export_button = add_button(buttons, tr("Totals…"), self._export)
        self.export_button.setToolTip(tr("Export the totals as a CSV table"))
        self.brief_button = add_button(buttons, tr("One page…"), self._brief)
        self.brief_button.setToolTip(tr("A print layout that you can edit, and export as PDF"))
        self.report_button = add_button(
            buttons, tr("Report…"), lambda: self.algorithm_wanted.emit("report", self.layer, {})
        )
        self._lay_out(buttons)

        self.job = LatestJob(self)
        self.job.answered.connect(self._show_answer)
        self.job.failed.connect(self._show_failure)
        self.job.progressed.connect(self._show_progress)
        self.pause = QTimer(self, singleShot=True, interval=PAUSE, timeout=self._work_out)
        self.watch = LayerWatcher(self)
        self.watch.changed.connect(self._schedule)
        self.layers.activated.connect(
            lambda: self.choose(self._project.mapLayer(self.layers.currentData()))
        )
        self.pages.currentChanged.connect(lambda: self._open(self.book.current))
        self.results.map.activated.connect(self._map)
        self.results.map_button.clicked.connect(self._summarise)
        self.names.activated.connect(self._open)
        self.names.lineEdit().textEdited.connect(self._keep)
        self.new_button.clicked.connect(self._add)
        self.delete_button.clicked.connect(self._delete)
        self.question.chosen.connect(self._take_choice)
        self.form.edited.connect(self._keep)
        self.form.picking_started.connect(self._start_picking)
        self.results.other.activated.connect(self._schedule)
        self.results.area_chosen.connect(self._flash)
        self.form.drawing.sites_wanted.connect(self._find_sites)
        for button in (self.form.pick_button, self.form.drawing.draw_button):
            self.closed.connect(partial(button.setChecked, False))
        self._project.layersWillBeRemoved.connect(self._release_if_among)
        self._project.layersAdded.connect(self._list_layers)
        self._project.layersRemoved.connect(self._list_layers)

    @property
    def busy(self) -> bool:
        return self.pause.isActive() or self.job.busy

    @property
    def plan(self) -> Plan:
        """The one that shows."""
        book = self.book
        return book.planning if self.pages.currentIndex() else book.plans[book.current]

    def choose(self, layer: QgsMapLayer | None) -> None:
        self._release()
        try:
            if layer is None:
                raise mixexp.InputError(tr("Fit a model first. Its scenarios will be kept here."))
            model = model_of(layer)
            if not model.inputs:
                raise mixexp.InputError(NO_INPUTS)
            upgrade_book(self._project, layer.id())
            self.book = read_book(self._project, layer.id()) or _first_book(layer, model)
        except (mixexp.InputError, OSError) as error:
            self.sentence.say(str(error))
        else:
            self.layer, self._model = layer, Source(layer).aliased(model)
            self.book.counting = self.book.counting.suited_to(model)
            self._editor.show()
            self.report_button.setEnabled(True)
            self._show_plan()
        self._list_layers()

    def remove(self) -> None:
        self._project.layersWillBeRemoved.disconnect(self._release_if_among)
        self._project.layersAdded.disconnect(self._list_layers)
        self._project.layersRemoved.disconnect(self._list_layers)
        self._release()
        self.form.drawing.remove()

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        self._editor, self._naming, page, whole = QWidget(), QWidget(), QWidget(), QWidget()
        hbox((self.names, 1), self.new_button, self.delete_button, parent=self._naming)
        vbox(self.pages, self._naming, self.form, parent=self._editor)
        parts = self.layers, self._editor, self.question, self.sentence, self.notes
        vbox(*parts, (self.results, 1), parent=page, margins=True).addStretch()
        scroll_area = scrolling(page)
        scroll_area.setMinimumWidth(58 * self.fontMetrics().averageCharWidth())
        # The buttons stay in view, however far the rest scrolls.
        vbox(
            (scroll_area, 1), self.progress, self.keep_button, buttons, parent=whole
        ).setContentsMargins(0, 0, 4, 4)
        self.setWidget(whole)

    def _release(self) -> None:
        self.pause.stop()
        self.job.cancel()
        self.form.release()
        self.results.trust.release()
        self.watch.stop()
        self.layer = None
        self._editor.hide()
        self.forget_button.hide()
        self.report_button.setEnabled(False)
        self._hide_answer()
        self.sentence.say(tr("Choose a result layer, or fit a model."), INFO)

    def _release_if_among(self, layer_ids: list[str]) -> None:
        if self.layer is not None and self.layer.id() in layer_ids:
            self._release()

    def _list_layers(self) -> None:
        found = filter(is_prediction, self._project.mapLayers().values())
        self.layers.clear()
        for layer in found:
            self.layers.addItem(layer.name(), layer.id())
        chosen = -1 if self.layer is None else self.layers.findData(self.layer.id())
        self.layers.setCurrentIndex(chosen)
        self.layers.setVisible(self.layers.count() > (self.layer is not None))

    def _show_plan(self) -> None:
        book = self.book
        self.names.offer({plan.name: index for index, plan in enumerate(book.plans)}, book.current)
        self.form.show_plan(self.layer, self._model, self.plan, book.counting)
        self._naming.setVisible(self.plan.budget is None)
        others = [plan.name for index, plan in enumerate(book.plans) if index != book.current]
        other = self.results.other
        other.offer(
            {tr("Against {name}").format(name=name): name for name in others}, other.currentData()
        )
        other.setVisible(bool(others))
        self._schedule()

    def _open(self, index: int) -> None:
        self.book.current = index
        self._withdraw(ABOUT_THE_TOTAL)
        self._save()
        self._show_plan()

    def _add(self) -> None:
        book = self.book
        book.plans.append(replace(book.plans[book.current], name=_unused_name(book.plans)))
        self._open(len(book.plans) - 1)
        self.names.setFocus()
        self.names.lineEdit().selectAll()

    def _delete(self) -> None:
        book = self.book
        del book.plans[book.current]
        book.plans = book.plans or [Plan(_unused_name([]))]
        self._open(max(book.current - 1, 0))

    def _keep(self) -> None:
        if self.layer is None:
            return
        book, name = self.book, self.names.currentText().strip()
        if not name or self.plan.budget or name in [plan.name for plan in book.plans]:
            name = self.plan.name
        plan, counting = self.form.plan(name), self.form.counting()
        # Leave to go on was given for one question, and must not excuse the next.
        if counting.weights != book.counting.weights or counting.per != book.counting.per:
            self._withdraw(ABOUT_THE_COUNTING)
        elif replace(self.plan, name=name) != plan:
            self._withdraw(ABOUT_THE_TOTAL)
        if not plan.inputs <= self.plan.inputs:
            self._withdraw(("input_percentage",))
        book.counting = counting
        if not counting.by and book.planning.budget:  # its floor and cap were for those groups
            book.planning = replace(
                book.planning, budget=replace(book.planning.budget, floor="", cap="")
            )
        if plan.budget:
            book.planning = plan
        else:
            book.plans[book.current] = plan
            # Renaming the item would also reset the text that is being typed.
            editor = self.names.lineEdit()
            typed, cursor = editor.text(), editor.cursorPosition()
            self.names.setItemText(book.current, name)
            editor.setText(typed)
            editor.setCursorPosition(cursor)
        self._save()
        self._schedule()

    def _keep_plan(self) -> None:
        answer, book = self.results.answer, self.book
        if answer is not None and (found := answer.changes.allocation):
            named = replace(self.plan, name=_unused_name(book.plans, tr("Plan {number}")))
            book.plans = [
                plan for plan in book.plans if plan.stated or plan.expression or plan.picks
            ]
            book.plans.append(kept(found, named, answer.originals, partial(pick, self.layer)))
            book.current = len(book.plans) - 1
            self.pages.setCurrentIndex(0)

    def _take_choice(self, choice: mixexp.Choice) -> None:
        if "per" in choice.keywords:
            self.form.per.setValue(choice.keywords["per"])
        if "weights" in choice.keywords:
            self.form.weights.setField(choice.keywords["weights"] or "")
        self._set_answers(answered(self.book.answers, choice))

    def _withdraw(self, names: tuple[str, ...]) -> None:
        kept = tuple(name for name in self.book.answers.as_is if name not in names)
        self.book.answers = replace(self.book.answers, as_is=kept)

    def _set_answers(self, answers: Answers) -> None:
        self.book.answers = answers
        self._save()
        self._schedule()

    def _save(self) -> None:
        if self.layer is not None:
            write_book(self._project, self.layer.id(), self.book)

    def _schedule(self) -> None:
        self.job.cancel()
        self.question.ask(None)
        self.forget_button.setVisible(self.book.answers != NO_ANSWERS)
        self._show_fresh(False)
        self.pause.start()

    def _show_fresh(self, fresh: bool) -> None:
        buttons = self.export_button, self.brief_button, self.keep_button
        for widget in (self.sentence, self.notes, *buttons, *self.results.figures):
            widget.setEnabled(fresh)
        self.progress.hide()

    def _show_progress(self, progress: Progress) -> None:
        self.progress.setValue(round(100 * progress.fraction))
        self.progress.setVisible(self.job.busy and time.monotonic() > self._began + SLOW)

    def _work_out(self) -> None:
        budget, self._began = self.plan.budget, time.monotonic()
        if self.plan.stated or (budget and budget.amount and budget.limit):
            self.job.ask(self._question())
        else:
            self.watch.stop()
            self._hide_answer()
            live_map.blank(self._project)
            self.sentence.say(
                BUDGET_HINT if budget else tr("Choose an input and type how it changes."), INFO
            )

    def _question(self) -> Callable[[Control], Answer]:
        book, model = self.book, self._model
        plan, counting = self.plan, book.counting
        other = next((p for p in book.plans if p.name == self.results.other.currentData()), None)
        self.watch.start(
            self.layer, [text for each in (plan, other) if each for text in each.expressions]
        )
        source = Source(self.layer, answers=book.answers)
        return lambda control: run_scenario(source, model, plan, other, counting, control)

    def _show_answer(self, answer: Answer) -> None:
        effect = answer.changes.effect
        self._show_fresh(True)
        found = answer.changes.allocation
        self.sentence.say(found.sentence if found else effect.sentence, INFO)
        self.notes.say(" ".join(effect.further_notes))
        self.keep_button.setVisible(bool(found and found.spent))
        self.results.show_answer(answer)
        self.results.trust.offer(answer.changes.model, effect)
        self.results.show()
        self._map()

    def _map(self) -> None:
        answer = self.results.answer
        if answer is not None and self.layer is not None and self.layer.isSpatial():
            style = self.results.map.currentData()
            live_map.show(self._project, answer.changes, answer.mapped, style)

    def _show_failure(self, error: Exception) -> None:
        self._hide_answer()
        live_map.blank(self._project)
        if isinstance(error, mixexp.Stop):
            self.sentence.say("")
            self.question.ask(error)
        else:
            self.sentence.fail(error)

    def _hide_answer(self) -> None:
        self.question.ask(None)
        self.results.answer = None
        self.results.hide()
        self.notes.hide()
        self.sentence.setEnabled(True)
        self.export_button.setEnabled(False)
        self.brief_button.setEnabled(False)
        self.keep_button.hide()
        self.progress.hide()

    def _start_picking(self) -> None:
        self._iface.setActiveLayer(self.layer)
        self._iface.actionSelectRectangle().trigger()

    def _flash(self, feature_id: int) -> None:
        self._iface.mapCanvas().flashFeatureIds(self.layer, [feature_id])

    def _answer_now(self) -> Answer | None:
        """Worked out afresh, because another program can change a table without QGIS knowing."""
        if self.layer is None or self.plan.budget:  # a plan would hold QGIS up for too long
            return self.results.answer
        self.pause.stop()
        self.job.cancel()
        try:
            answer = self._question()(Control())
        except (mixexp.InputError, OSError) as error:
            self._show_failure(error)
            return None
        self._show_answer(answer)
        return answer

    def _export(self) -> None:
        answer = self.results.answer
        if answer is None:
            return
        try:
            path = ask_where_to_save(self, answer.changes.effect.name, "csv", tr("CSV table"))
            if path is not None and (answer := self._answer_now()) is not None:
                answer.changes.effect.to_csv(path)
        except mixexp.InputError as error:
            self.notes.fail(error)

    def _brief(self) -> None:
        try:
            if (answer := self.results.answer) is not None:
                self._iface.openLayoutDesigner(add_brief(self._project, answer.changes))
        except (mixexp.InputError, OSError) as error:
            self.notes.fail(error)

    def _summarise(self) -> None:
        given = {"GROUP_BY": self.book.counting.by, "SCENARIO": self.plan.name}
        self.algorithm_wanted.emit("summarise", self.layer, given)

    def _find_sites(self, name: str) -> None:
        counting = self.book.counting
        given = {"FIELD": Source(self.layer).field_for(name), "WEIGHTS": counting.weights}
        more: Values = {
            "PER": counting.per,
            "LOWER_IS_BETTER": counting.lower_is_better is not False,
        }
        more.update(CLASS=counting.label, TIME=counting.time)
        self.algorithm_wanted.emit("sites", self.layer, {**given, **more})


def _first_book(layer: QgsVectorLayer, model: mixexp.Model) -> Book:
    sizes = model.weights or model.exposure
    weights = Source(layer).field_for(sizes) if sizes else None
    return Book(Counting(weights), [Plan(_unused_name([]))])


def _unused_name(plans: list[Plan], form: str = tr("Scenario {number}")) -> str:
    names = (form.format(number=number) for number in itertools.count(1))
    return next(name for name in names if name not in [plan.name for plan in plans])


def _tool(icon: str, tip: str) -> QToolButton:
    return QToolButton(icon=QgsApplication.getThemeIcon(icon), toolTip=tip, autoRaise=True)
