"""whatif:trust and whatif:backtest"""

from __future__ import annotations

from dataclasses import astuple

from matplotlib.figure import Figure
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ...mixexp import InputError, Trust
from ...mixexp.plots.trust import backtest_figure, trust_figure
from ..jobs.applying import watched
from ..options import Values
from ..scenarios.store import write_check
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .parameters import Run
from .stored import WithScenario

PICTURE_FILTER = "PNG (*.png)"
RATIOS = {
    "RATIO": tr("Real changes, as a share of those predicted"),
    "RATIO_LO": tr("Lower end of its 90% interval"),
    "RATIO_HI": tr("Upper end of its 90% interval"),
}


class CheckTrust(WithScenario):
    ID = "trust"
    TITLE = tr("Check how far a scenario can be trusted")
    HELP = tr(
        "Says in a few lines whether the association holds between close neighbours, how strong a "
        "missing factor would have to be to undo the total, and what other reasonable models "
        "give. A model of several times gets a back-test in place of the first two.\n"
        "The table and the chart have the total by each route. The result is kept with the "
        "project, and the report includes it."
    )
    TABLES = ("OUTPUT",)
    _trust: Trust | None = None

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_scenario(optional=False)
        self.add_class()
        self.add_layer_output("OUTPUT", tr("Totals"))
        self.add_file_output("CHART", tr("Chart"), PICTURE_FILTER)
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))
        self.addOutput(QgsProcessingOutputBoolean("NEIGHBOURS_DIFFER", tr("Neighbours differ")))

    def apply(self, study: Study, run: Run) -> Values:
        plan, counting = self.scenario(study)
        if plan is None:
            raise InputError(tr("Name a scenario, or its file."))
        effect = study.what_if(plan, counting, study.control.part(0, 0.05).progress)
        trust = self._trust = study.model.trust(effect, **watched(study.control.part(0.05, 0.95)))
        for line in (effect.sentence, *trust.lines):
            run.feedback.pushInfo(line)
        kinds = {"model": "U", "change": "f", "change_lo": "f", "change_hi": "f", "unit": "U"}
        rows = [(*astuple(each), trust.label) for each in trust.answers]
        return {
            "OUTPUT": self.write_table("OUTPUT", kinds, rows),
            "CHART": _draw(self, trust_figure(trust, trust.name)),
            "VERDICT": "\n".join(trust.lines),
            "NEIGHBOURS_DIFFER": trust.neighbours_differ,
        }

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._trust is not None and context.project() is not None:
            write_check(context.project(), self._trust)
        return super().postProcessAlgorithm(context, feedback)


class RunBacktest(ApplyingAlgorithm):
    ID = "backtest"
    TITLE = tr("Back-test a model of several times")
    HELP = tr(
        "Fits the earlier times, feeds in how the inputs really changed by the last, and compares "
        "the predicted changes with the real ones. With two times, that tests the model of one."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        self.add_file_output("CHART", tr("Chart"), PICTURE_FILTER)
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))
        for name, label in RATIOS.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def apply(self, study: Study, run: Run) -> Values:
        test = study.model.backtest(**watched(study.control.part(0, 0.95)))
        run.feedback.pushInfo(test.sentence)
        ratios = dict(zip(RATIOS, (test.ratio, test.lo, test.hi)))
        return {"CHART": _draw(self, backtest_figure(test)), "VERDICT": test.sentence, **ratios}


def _draw(algorithm: ApplyingAlgorithm, figure: Figure) -> str:
    with algorithm.writer.file(algorithm.files["CHART"]) as staged:
        figure.savefig(staged, format="png", dpi=200)
    return str(algorithm.files["CHART"].file)
