"""whatif:compare"""

from __future__ import annotations

from qgis.core import QgsProcessing, QgsProcessingParameterMultipleLayers, QgsVectorLayer

from ...mixexp import Control, InputError
from ..jobs.comparing import KINDS, compare, fits_among
from ..layers.link import is_prediction, link_of
from ..options import Values
from ..outputs.reads import model_read_by
from ..scenarios.store import read_validations
from ..translation import tr
from .parameters import Run
from .writing import WritingAlgorithm


class CompareFits(WritingAlgorithm):
    ID = "compare"
    TITLE = tr("Compare fits")
    HELP = tr(
        "Scores each fit on how well it predicts each row without that row (PSIS-LOO; higher is "
        "better), and gives its difference from the best fit of the same target and rows, with "
        "standard errors. Where that method is unreliable, it makes short fits without those rows."
    )
    TABLES = ("OUTPUT",)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        label, kind = tr("Result layers (by default all)"), QgsProcessing.SourceType.TypeVector
        self.addParameter(QgsProcessingParameterMultipleLayers("FITS", label, kind, optional=True))
        self.add_layer_output("OUTPUT", tr("Fits"))

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        project, layers = run.context.project(), run.layers("FITS")
        for each in layers:
            if run.context.temporaryLayerStore().mapLayer(each.id()) and not link_of(each):
                each.loadDefaultStyle()  # where a result keeps its link
            if not is_prediction(each):
                raise InputError(
                    tr("“{name}” is not the result of a fit.").format(name=each.name())
                )
        if project is not None and not layers:
            layers = list(filter(is_prediction, project.mapLayers().values()))
        self._fits = fits_among(layers)
        self._validations = read_validations(project) if project else []
        self.also_reads(layers, run)
        self._reads += [read for each in layers for read in model_read_by(each)]

    def work(self, run: Run, control: Control) -> Values:
        self.resolve_outputs(run)
        rows = compare(self._fits, self._validations, {}, run.feedback.pushWarning, control)
        for row in rows:
            run.feedback.pushInfo("{name}: {verdict}.".format(**row))
        with self.writing():
            return {"OUTPUT": self.write_table("OUTPUT", KINDS, [[*r.values()] for r in rows])}
