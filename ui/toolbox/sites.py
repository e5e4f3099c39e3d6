"""whatif:sites"""

from __future__ import annotations

import numpy as np
from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ...mixexp.readers import Features
from ..jobs.applying import watched
from ..layers.candidates import Candidates
from ..layers.drawing import Drawing
from ..layers.mapped import features_of, summed
from ..options import Values
from ..scenarios.plan import Plan
from ..scenarios.study import Study
from ..translation import tr
from .parameters import Run, whole_number
from .scenario import Totalling


class FindSites(Totalling):
    ID = "sites"
    TITLE = tr("Find the best site")
    HELP = tr(
        "For an input that is a distance to features, or a count of them nearby. It maps the gain "
        "from one new feature at each candidate, and chooses the best few together.\n"
        "With no layer of candidates, it tries the middle of every area. The result has gain with "
        "its 90% interval, p_chosen, which says how often each is chosen across the model's draws, "
        "and chosen, which numbers those that are."
    )
    TABLES = ("TOTALS",)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        shapes, label = [QgsProcessing.SourceType.TypeVectorAnyGeometry], tr("Candidates")
        for parameter in (
            QgsProcessingParameterString("FIELD", tr("Input that a new site alters")),
            QgsProcessingParameterFeatureSource("CANDIDATES", label, shapes, None, True),
            whole_number("COUNT", tr("Sites to choose"), 1, 1),
        ):
            self.addParameter(parameter)
        better = QgsProcessingParameterBoolean("LOWER_IS_BETTER", tr("Lower is better"), True)
        self.add_counting(tr("Best sites"), better)
        self.add_layer_output("OUTPUT", tr("Sites"))
        self.add_layer_output("TOTALS", tr("Totals"))
        self.add_totals()

    def lower_is_better(self, run: Run) -> bool:
        return run.flag("LOWER_IS_BETTER")

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        self._candidates = None
        if run.parameters.get("CANDIDATES") is not None and run.parameters["CANDIDATES"] != "":
            candidates, self._candidates = self.open_source("CANDIDATES", run)
            self.also_reads([candidates], run)

    def apply(self, study: Study, run: Run) -> Values:
        model, counting = study.model, self.counting(study, run)
        source, table = (
            self._candidates or study.source,
            study.table([counting.weights, counting.by]),
        )
        if self._candidates is None:
            read, places = study.features, table.coordinates
            points = [
                {"type": "Point", "coordinates": xy.tolist()} if np.isfinite(xy).all() else None
                for xy in (() if places is None else places)
            ]
            amounts = {name: [usual] * len(read) for name, usual in summed(model).items()}
            for name, column in amounts.items():
                text = tr("Each new site has the median “{name}” of those that exist: {amount:g}.")
                run.feedback.pushInfo(text.format(name=name, amount=column[0]))
            features = Features.of(points, amounts, table.to_degrees or np.asarray)
        else:
            read = source.read(study.control)
            features = features_of(source, read, summed(model))
        name = study.source.column_for(run.text("FIELD"), model.inputs)
        title = run.text("NAME") or self.parameterDefinition("NAME").defaultValue()
        found = model.best_sites(
            table,
            name,
            features,
            run.integer("COUNT"),
            weights=counting.weights,
            per=counting.per,
            by=counting.by,
            time=counting.time,
            lower_is_better=self.lower_is_better(run),
            name=title,
            **watched(study.control.part(0, 0.95)),
        )
        plan = Plan(title, drawn=[Drawing(name, features.take(found.chosen).to_geojson())])
        return {
            **self.totals(study, run, found.effect, found.sentence, plan, "TOTALS"),
            "OUTPUT": self.write_result(Candidates(source, read, model, found), self.model_file),
        }
