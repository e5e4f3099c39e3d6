"""whatif:brief"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingParameterString

from ...mixexp import InputError
from ..jobs.briefing import write_brief
from ..options import Values
from ..scenarios.study import Study
from ..translation import tr
from .parameters import Run
from .stored import WithScenario


class Brief(WithScenario):
    ID = "brief"
    TITLE = tr("Write a one-page brief")
    HELP = tr(
        "Writes a scenario or a plan as one page of PDF: the question, the map, the total with its "
        "interval, the top places, and a line on trust.\n"
        "For a page that you can edit first, press One page in the Scenarios panel."
    )

    def flags(self) -> Any:
        return super().flags() | QgsProcessingAlgorithm.Flag.FlagNoThreading  # layouts need that

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_scenario(optional=False)
        self.addParameter(
            QgsProcessingParameterString("CREDIT", tr("Source of the data"), optional=True)
        )
        self.add_class()
        self.add_file_output("OUTPUT", tr("Brief"), "PDF (*.pdf)")

    def apply(self, study: Study, run: Run) -> Values:
        plan, counting = self.scenario(study)
        if plan is None:
            raise InputError(tr("Name a scenario, or its file."))
        effect = study.what_if(plan, counting, study.control.part(0, 0.8).progress)
        with self.writer.file(self.files["OUTPUT"]) as staged:
            write_brief(
                study.changes(effect, plan), run.text("CREDIT") or self.source.credit, staged
            )
        return {"OUTPUT": str(self.files["OUTPUT"].file)}
