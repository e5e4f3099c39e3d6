"""The fit dialog: starts a job, shows its progress, and adds its result to the project."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QDialog,
    QFileDialog,
    QProgressBar,
    QPushButton,
    QWidget,
)

from ... import mixexp
from ...mixexp import Choice, Control, Progress, Stop
from ...mixexp.readers import NO_ANSWERS, Answers
from ..branding import NAME
from ..jobs import fitting
from ..jobs.saving import UNSAVED, add_to_project, require_room_in, save_in
from ..jobs.sketching import Sketcher
from ..layers.files import MODEL_FILTER
from ..layers.link import model_of
from ..layers.read import Source
from ..layers.result import Result
from ..translation import tr
from ..wording import progress_text
from .answers import StopBox, answered
from .data_summary import SummaryBox
from .fit_form import FitForm
from .outcome import Outcome
from .provisional_map import ProvisionalMap
from .widgets import Banner, Label, add_button, close_box, hbox, scrolling, vbox
from .worker import Worker

Job = Callable[[Control, Sketcher], Result]
BUSY = tr("A fit is running. Wait for it to end, or cancel it.")


class FitDialog(QDialog):
    fitted = pyqtSignal(QgsVectorLayer)
    failed = pyqtSignal(str)

    def __init__(
        self, parent: QWidget, canvas: QgsMapCanvas, active_layer: QgsMapLayer | None
    ) -> None:
        super().__init__(parent, windowTitle=tr("Fit a Model – {plugin}").format(plugin=NAME))
        self.worker: Worker | None = None
        self.provisional: ProvisionalMap | None = None
        self._canvas = canvas
        self.form = FitForm(active_layer)
        self.form.saved_model.clicked.connect(self._continue_saved_model)
        self.form.advanced.collapsedStateChanged.connect(self._make_room)
        self.summary = SummaryBox(self.form)
        self.question = StopBox()
        self._respond: Callable[[Choice], None] = self.form.answers.give
        self.question.chosen.connect(self._answer)
        self.summary.stopped.connect(self._ask_about_form)
        self.form.edited.connect(lambda: self.question.ask(None))
        self.message = Banner()
        self.unsaved = Banner()
        self.save_button = QPushButton(tr("Save the &finished fit…"), autoDefault=False)
        self.save_button.clicked.connect(self._save_again)
        self.outcome = Outcome()
        self.outcome.continue_wanted.connect(self.continue_layer)
        self.outcome.neighbours_wanted.connect(self._fit_with_neighbours)
        self.form.layer.layerChanged.connect(self._forget_outcome)
        self.status = Label()
        self.progress = QProgressBar()
        buttons = close_box(self)
        self.run_button = add_button(buttons, tr("&Run"), self._fit)
        self.cancel_button = QPushButton(tr("Cancel"), autoDefault=False)
        self.cancel_button.clicked.connect(self._cancel)
        before = (scrolling(self.form), 1), self.form.answers, self.summary, self.question
        after = self.message, self.unsaved, self.save_button, self.outcome, self.status
        running = hbox(self.progress, self.cancel_button)
        vbox(*before, *after, running, buttons, parent=self, margins=True)
        self.run_button.setDefault(True)  # once the button has its dialog
        self.form.target.setFocus()
        self._show_running(False)
        self.resize(max(500, 68 * self.fontMetrics().averageCharWidth()), 640)

    def continue_layer(self, layer: QgsVectorLayer) -> None:
        layer_id = layer.id()  # the layer may be gone by the time a stop is answered

        def load() -> tuple[Source, mixexp.Model]:
            found = QgsProject.instance().mapLayer(layer_id)
            if found is None:
                raise mixexp.InputError(tr("The layer has been removed from the project."))
            return Source(found), model_of(found)

        self._continue(load)

    def vary(self, layer: QgsVectorLayer) -> bool:
        """Show the settings that made a result layer, and say whether that could be done."""
        try:
            if self.worker is not None:
                raise mixexp.InputError(BUSY)
            self.form.show_fit(layer)
        except (mixexp.InputError, OSError) as error:
            self.message.fail(error)
            return False
        return True

    def refresh(self) -> None:
        """Pick up what has changed while the dialog was closed."""
        self.form.refresh()
        self._offer_unsaved(self.worker is None)

    def stop(self) -> None:
        """Abandon any fit, and wait for its thread."""
        self.summary.dismiss()
        self.summary.job.stop()
        worker, self.worker = self.worker, None
        if worker is not None:
            worker.stop()
        self._drop_provisional()

    def _drop_provisional(self) -> None:
        """Only once the thread has ended, since that sends it sketches."""
        provisional, self.provisional = self.provisional, None
        if provisional is not None:
            provisional.remove()
            provisional.deleteLater()

    def _forget_outcome(self) -> None:
        """It was about another layer."""
        self.outcome.hide()
        self.message.say("")
        self.question.ask(None)

    def _make_room(self, collapsed: bool) -> None:
        if not collapsed:
            tallest = self.screen().availableGeometry().bottom() - self.geometry().top()
            self.resize(self.width(), max(self.height(), min(780, tallest)))

    def _fit(self) -> None:
        def prepare() -> Job:
            source, choices = self.form.source(), self.form.choices()
            self.form.remember()
            name = self.form.name.text().strip()

            def job(control: Control, sketcher: Sketcher) -> Result:
                result = fitting.fit(source, choices, control, sketcher=sketcher)
                result.named = name
                return result

            return job

        self._start(prepare, self.form.answers.give)

    def _fit_with_neighbours(self, layer: QgsVectorLayer) -> None:
        if self.vary(layer):
            self.form.add_neighbours(map(Source(layer).field_for, model_of(layer).spillover))
            self._fit()

    def _ask_about_form(self, stop: Stop) -> None:
        if self.worker is None:
            self._respond = self.form.answers.give
            self.message.say("")
            self.question.ask(stop)

    def _answer(self, choice: Choice) -> None:
        self.message.say("")
        self._respond(choice)

    def _continue_saved_model(self) -> None:
        folder = str(self.form.results_folder())
        path, _ = QFileDialog.getOpenFileName(
            self, tr("Continue a Saved Model"), folder, MODEL_FILTER
        )
        if path:
            self._continue(lambda: (self.form.source(), mixexp.load(path)))

    def _continue(
        self, load: Callable[[], tuple[Source, mixexp.Model]], answers: Answers = NO_ANSWERS
    ) -> None:
        def prepare() -> Job:
            (source, model), max_sweeps = load(), self.form.values()["max_sweeps"]
            source.answers = answers  # the model holds those of its fit
            return partial(fitting.resume, source, model, max_sweeps)

        self._start(prepare, lambda choice: self._continue(load, answered(answers, choice)))

    def _save_again(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self, tr("Save the Fit In"))
        if chosen:
            self._start(lambda: lambda *_: UNSAVED.pop(), self._respond, Path(chosen))

    def _offer_unsaved(self, idle: bool) -> None:
        target = UNSAVED[-1].model.target if idle and UNSAVED else ""
        kept = tr("The fit of “{target}” has not been saved. It is kept until QGIS closes.").format(
            target=target
        )
        self.unsaved.say(kept if target else "")
        self.save_button.setVisible(bool(target))

    def _start(
        self,
        prepare: Callable[[], Job],
        respond: Callable[[Choice], None],
        folder: Path | None = None,
    ) -> None:
        """`respond` takes the answer if the job stops."""
        if self.worker is not None:
            self.message.say(BUSY)
            return
        try:
            job, place = prepare(), folder or self.form.results_folder()
            require_room_in(place, self.form.target.currentField())
        except (mixexp.InputError, OSError) as error:
            self.outcome.hide()
            self.message.fail(error)
            return
        self._respond = respond
        self.question.ask(None)
        self.provisional = ProvisionalMap(self._canvas)
        sketcher = self.provisional.sketcher
        self.worker = Worker(lambda control: save_in(place, job(control, sketcher)), self)
        self.worker.progressed.connect(self._show_progress)
        self.worker.finished.connect(self._finish)
        self.message.say("")
        self.outcome.hide()
        self._show_running(True)
        self.cancel_button.setFocus()
        self.worker.start()

    def _cancel(self) -> None:
        if self.worker is not None:
            self.worker.cancel()
            self.status.setText(tr("Cancelling…"))

    def _show_progress(self, progress: Progress) -> None:
        if self.worker is not None and not self.worker.cancelled:
            self.progress.setValue(round(100 * progress.fraction))
            self.status.setText(progress_text(progress))

    def _show_running(self, running: bool) -> None:
        self.progress.setValue(0)
        for widget in (self.status, self.progress, self.cancel_button):
            widget.setVisible(running)
        for widget in (self.form, self.form.answers, self.run_button):
            widget.setEnabled(not running)
        self._offer_unsaved(not running)

    def _finish(self) -> None:
        worker, self.worker = self.worker, None
        if worker is None:  # stopped, with this signal already on its way
            return
        worker.wait()
        worker.deleteLater()
        self._drop_provisional()
        self._show_running(False)
        self.summary.dismiss()  # the outcome has the same notes
        self.message.say("")
        if isinstance(worker.error, Stop):
            self.message.say(tr("Nothing was fitted. Choose an answer above, or correct the data."))
            self.question.ask(worker.error)
            self.failed.emit(worker.error.problem)
        elif worker.error is not None:
            self.message.fail(worker.error)
            self.failed.emit(self.message.text())
        elif worker.value is None:
            self.message.say(tr("Cancelled. Nothing was saved."))
        else:
            result, table, model_file = worker.value
            layer, warning = add_to_project(result, table, model_file)
            self.outcome.show_result(result, layer, table.file, warning)
            self.form.name.clear()  # the next fit is another
            self.fitted.emit(layer)
