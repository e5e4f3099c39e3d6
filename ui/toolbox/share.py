"""whatif:share"""

from __future__ import annotations

from ... import mixexp
from ...mixexp import Control
from ..layers.files import MODEL_FILTER
from ..options import Values
from ..translation import tr
from .parameters import Run, input_file
from .writing import WritingAlgorithm


class Share(WritingAlgorithm):
    ID = "share"
    TITLE = tr("Export a model for sharing")
    HELP = tr(
        "A model's own file holds the rows that it was fitted to. This writes a copy without them, "
        "which gives the same predictions and totals but cannot be continued.\n"
        "The copy still shows the fields' names, every category, and summaries such as means and "
        "ranges. The manual's page on the model file lists them all."
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.addParameter(input_file("MODEL", tr("Model"), MODEL_FILTER))
        self.add_file_output("OUTPUT", tr("Model for sharing"), MODEL_FILTER)

    def work(self, run: Run, control: Control) -> Values:
        model = mixexp.load(run.file("MODEL"))
        self.resolve_outputs(run)
        model.share(self.files["OUTPUT"].file)
        return {"OUTPUT": str(self.files["OUTPUT"])}
