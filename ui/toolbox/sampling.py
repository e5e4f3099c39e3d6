"""What the algorithms that end in a new model share: their outputs and their verdict."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ...mixexp import Control, InputError
from ..jobs.saving import rescue
from ..layers.files import MODEL_FILTER
from ..layers.result import Result
from ..options import Values
from ..translation import tr
from .parameters import Run
from .writing import WritingAlgorithm


class SamplingAlgorithm(WritingAlgorithm):
    def sample(self, run: Run, control: Control) -> Result:
        raise NotImplementedError

    def add_outputs(self) -> None:
        self.add_layer_output("OUTPUT", tr("Predictions"))
        label = tr("Model (by default beside the predictions)")
        self.add_file_output(self.MODEL_OUTPUT, label, MODEL_FILTER)
        self.addOutput(QgsProcessingOutputBoolean("CONVERGED", tr("Converged")))
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Verdict")))
        self.addOutput(QgsProcessingOutputNumber("R_SQUARED", tr("In-sample R²")))

    def work(self, run: Run, control: Control) -> Values:
        self.resolve_outputs(run)
        result = self.sample(run, control)
        _log(result, run)
        model = self.files[self.MODEL_OUTPUT]
        try:
            with self.writing():
                with self.writer.file(model) as staged:
                    result.model.save(staged)
                destination = self.write_result(result, model.file)
        except Exception as error:  # whatever the cause, the fit must not be lost
            raise InputError(f"{error} {rescue(result)}") from error
        return {
            "OUTPUT": destination,
            self.MODEL_OUTPUT: str(model),
            "CONVERGED": bool(result.model.diagnostics.converged),
            "VERDICT": result.model.diagnostics.verdict,
            "R_SQUARED": float(result.model.r_squared),
        }


def _log(result: Result, run: Run) -> None:
    run.feedback.pushInfo(result.summary)
    for line in tree.lines if (tree := result.model.best_tree) else ():
        run.feedback.pushInfo(line)
    if result.spillover:
        text = tr("To include it, fit again with NEIGHBOURS={names}.")
        names = ";".join(result.model.spillover)
        run.feedback.pushInfo(f"{result.spillover} {text.format(names=names)}")
    verdict = result.model.diagnostics.verdict
    if result.model.diagnostics.sound:
        run.feedback.pushInfo(verdict)
    elif result.model.diagnostics.converged:
        run.feedback.pushWarning(verdict)
    else:
        text = tr("To continue, run “Continue a fit” (whatif:continue).")
        run.feedback.pushWarning("\n".join(filter(None, [verdict, result.to_check, text])))
