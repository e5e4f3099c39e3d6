"""whatif:summarise"""

from __future__ import annotations

from dataclasses import replace

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterField,
    QgsProcessingParameterVectorLayer,
    QgsVectorLayer,
)

from ..jobs.summarising import summarise
from ..layers.read import Source
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .parameters import Run, field
from .stored import WithScenario


class Summarise(WithScenario):
    ID = "summarise"
    TITLE = tr("Summarise by ward or borough")
    HELP = tr(
        "Gives a layer with one feature for each group of areas, and its observed, predicted and "
        "estimated values, with 90% intervals. With a scenario it also has each group's change.\n"
        "Choose a field to group by, or a layer of boundaries, in any CRS. An area belongs to the "
        "boundary that holds a point on its surface.\n"
        "The averages are weighted by the population, or by default as the fit was. Click a group "
        "with Explain an Area for its boxplots."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        polygons = [QgsProcessing.SourceType.TypeVectorPolygon]
        naming = {"parentLayerParameterName": "BOUNDARIES", "optional": True}
        for parameter in (
            field("GROUP_BY", tr("Group by this field"), optional=True),
            QgsProcessingParameterVectorLayer(
                "BOUNDARIES", tr("Or by these boundaries"), polygons, None, True
            ),
            QgsProcessingParameterField("NAMES", tr("Names of the boundaries"), **naming),
            field(
                "WEIGHTS", tr("Population (by default the scenario's, or the fit's)"), optional=True
            ),
        ):
            self.addParameter(parameter)
        self.add_scenario(optional=True)
        self.add_class()
        self.add_time()
        self.add_layer_output("OUTPUT", tr("Groups"))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        outlines = self.parameterAsVectorLayer(run.parameters, "BOUNDARIES", run.context)
        self._boundaries = None if outlines is None else Source(outlines)
        self.also_reads([] if outlines is None else [outlines], run)

    def apply(self, study: Study, run: Run) -> Values:
        plan, counting = self.scenario(study)
        weights, time = run.text("WEIGHTS") or counting.weights, run.text("TIME") or counting.time
        counting = replace(counting, weights=weights, time=time, by=run.text("GROUP_BY") or None)
        warn = run.feedback.pushWarning
        result = summarise(study, counting, self._boundaries, run.text("NAMES"), plan, warn)
        return {"OUTPUT": self.write_result(result, self.model_file)}
