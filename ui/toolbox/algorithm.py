"""What every algorithm shares: its identity, its input layer, progress, cancelling and errors."""

from __future__ import annotations

import threading
import time
from dataclasses import asdict
from typing import Any, ClassVar

from qgis.core import (
    QgsExpressionContextUtils,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...mixexp import Cancelled, Control, InputError, Progress, Stop
from ..branding import icon
from ..layers.link import link_of
from ..layers.read import Source
from ..options import Values, offered
from ..translation import tr
from ..wording import progress_text
from .parameters import Run, answer_parameters, definition, from_parameter, given_answers, stop_text

LOG_EVERY = 10  # seconds; each progress text becomes a line of the log
UNLOADED = tr(
    "The plugin has been unloaded or upgraded. Close this window, make sure that the plugin is "
    "enabled, and open the algorithm again."
)


class Algorithm(QgsProcessingAlgorithm):
    """Subclasses set the three texts, and implement `initAlgorithm` and `work`."""

    ID: ClassVar[str]
    TITLE: ClassVar[str]
    HELP: ClassVar[str]
    unloaded = threading.Event()  # the provider gives its algorithms one of its own
    source: Source
    lists: Values  # the options given to this run, to whose lists a stop's choice adds

    def work(self, run: Run, control: Control) -> Values:
        """Runs in a worker thread, where `self.source` stands for the input layer."""
        raise NotImplementedError

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        """Runs before `work`, on the main thread, where the project's layers may be touched."""

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def shortHelpString(self) -> str:
        return self.HELP

    def icon(self) -> QIcon:
        return icon("fit")

    def createInstance(self) -> Algorithm:
        copy = type(self)()
        copy.unloaded = self.unloaded
        return copy

    def flags(self) -> Any:
        flags, flag = super().flags(), QgsProcessingAlgorithm.Flag
        if self.unloaded.is_set():
            return flags | flag.FlagHideFromToolbox | flag.FlagHideFromModeler
        return flags

    def add_input_layer(self) -> None:
        any_table = [QgsProcessing.SourceType.TypeVector]
        self.addParameter(QgsProcessingParameterFeatureSource("INPUT", tr("Layer"), any_table))
        self.add_answers()

    def add_answers(self) -> None:
        for parameter in answer_parameters():
            self.add_advanced(parameter)

    def add_options(self, *names: str, but: str = "") -> None:
        """Those of a fit: by default all. The findings come with the input layer."""
        self._options = [
            option
            for name, option in offered().items()
            if option.kind != "findings" and name != but and (name in names or not names)
        ]
        for option in self._options:
            (self.add_advanced if option.advanced else self.addParameter)(definition(option))

    def options(self, run: Run) -> Values:
        # Processing's own lists offer "Field3" for a column whose name is further down.
        heading = self.source.sheet.heading
        values = {option.name: from_parameter(option, run, heading) for option in self._options}
        self.lists.update(values)
        return values

    def add_advanced(self, parameter: QgsProcessingParameterDefinition) -> None:
        parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)

    def prepareAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        if self.unloaded.is_set():
            raise QgsProcessingException(UNLOADED)
        run, self._refusal = Run(self, parameters, context, feedback), ""
        try:
            layer = None
            if self.parameterDefinition("INPUT"):
                layer, self.source = self.open_source("INPUT", run)
            self.prepare_run(layer, run)
        except InputError as error:  # if it were raised here, a script would not be told why
            self._refusal = str(error)
        return True

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._refusal:
            raise QgsProcessingException(self._refusal)
        run = Run(self, parameters, context, feedback)
        try:
            if self.parameterDefinition("INPUT"):
                self.source.answers = given_answers(run).over(self.source.answers)
                self.lists = asdict(self.source.answers)
            return self.work(run, _control(feedback, self.unloaded))
        except Cancelled:
            message = tr("Cancelled. Nothing was saved, and no earlier file was changed.")
            if not self.unloaded.is_set():
                feedback.pushWarning(message)
                return {}
            message += f" {UNLOADED}"
        except Stop as stop:
            message = stop_text(stop, self.lists)
        except (InputError, OSError) as error:
            message = str(error)
        # Raised outside the handler so that QGIS has no chained traceback to print.
        raise QgsProcessingException(message)

    def open_source(self, name: str, run: Run) -> tuple[QgsVectorLayer, Source]:
        parameters, context = run.parameters, run.context
        chosen = self.parameterAsSource(parameters, name, context)
        if chosen is None:
            raise InputError(self.invalidSourceError(parameters, name))
        value = parameters[name]
        whole = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        layer = self.parameterAsVectorLayer({name: whole}, name, context)
        if context.temporaryLayerStore().mapLayer(layer.id()) and not link_of(layer):
            # Processing opens a file without its style, where a result keeps its link.
            layer.loadDefaultStyle()
        variables = self.createExpressionContext(parameters, context)
        variables.appendScope(QgsExpressionContextUtils.layerScope(layer))
        selection = whole is not value and value.selectedFeaturesOnly
        return layer, Source(layer, chosen, selection=selection, context=variables)


def _control(feedback: QgsProcessingFeedback, unloaded: threading.Event) -> Control:
    logged: dict[str, float] = {}

    def show(progress: Progress) -> None:
        feedback.setProgress(100 * progress.fraction)
        now = time.monotonic()
        if progress.stage not in logged or now - max(logged.values()) > LOG_EVERY:
            logged[progress.stage] = now
            feedback.setProgressText(progress_text(progress))

    return Control(show, lambda: unloaded.is_set() or feedback.isCanceled())
