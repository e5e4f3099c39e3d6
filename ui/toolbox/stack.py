"""whatif:stack"""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ...mixexp import Control
from ..jobs.stacking import stack
from ..layers.read import Source
from ..options import Values, split_texts
from ..translation import tr
from .parameters import Run
from .writing import WritingAlgorithm


class Stack(WritingAlgorithm):
    ID = "stack"
    TITLE = tr("Stack years")
    HELP = tr(
        "Makes a layer with a feature for each area at each time, which a fit can follow over "
        "time.\n"
        "Give one wide layer, with fields such as rate_2011 and rate_2021, or HR60 and HR70. It "
        "gains the fields area and time. Or give a layer for each time, with its year in its "
        "name. They gain the field time, and need a field of their own that names the areas.\n"
        "List the times if they cannot be told from the names."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_input_layer()
        any_table, label = QgsProcessing.SourceType.TypeVector, tr("Layers of the other times")
        for parameter in (
            QgsProcessingParameterMultipleLayers("OTHERS", label, any_table, optional=True),
            QgsProcessingParameterString("TIMES", tr("Times, as “2011; 2021”"), optional=True),
        ):
            self.addParameter(parameter)
        self.add_layer_output("OUTPUT", tr("Stacked"))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        others = [each for each in run.layers("OTHERS") if each.id() != self.source.layer_id]
        self._others = list(map(Source, others))
        self.also_reads(others, run)

    def work(self, run: Run, control: Control) -> Values:
        self.resolve_outputs(run)
        for source in self._others:
            source.answers = self.source.answers
        times = split_texts(run.text("TIMES").replace(",", ";"))
        rows = stack([self.source, *self._others], times, control, run.feedback.pushInfo)
        with self.writing():
            return {"OUTPUT": self.write_rows("OUTPUT", rows)}
