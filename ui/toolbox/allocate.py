"""whatif:allocate"""

from __future__ import annotations

from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterExpression,
)

from ...mixexp import InputError
from ..options import Values
from ..scenarios.plan import Budget, Plan
from ..scenarios.study import Study
from ..translation import tr
from .parameters import Run, field, number
from .scenario import Totalling

FIGURES = {
    "SPENT": tr("The budget that is used"),
    "OVER_EVEN": tr("The gain over an even spread"),
    "OVER_WORST": tr("The gain over taking the worst areas first"),
}


class Allocate(Totalling):
    ID = "allocate"
    TITLE = tr("Find where a budget does most good")
    HELP = tr(
        "Shares a budget among the areas, to move one input where most gain is expected. "
        "With a goal in place of a budget, it finds the least budget expected to reach it.\n"
        "The cost is that of moving the input by one unit in an area, and the limit is the "
        "farthest move, whose sign gives the direction. Each is a number, a field or an "
        "expression. For a budget in people, such as jobs, tick that box and choose a population.\n"
        "No input is taken beyond the range that the model has seen. The result has each area's "
        "move and spend, and p_chosen, which says how often it is chosen across the model's draws."
    )
    TABLES = ("TOTALS",)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        def amount(
            name: str, label: str, optional: bool = True
        ) -> QgsProcessingParameterExpression:
            return QgsProcessingParameterExpression(name, label, None, "INPUT", optional)

        self.add_layer_and_model()
        for parameter in (
            field("FIELD", tr("Input to move")),
            amount("LIMIT", tr("Farthest move in an area, such as -5"), optional=False),
            number("BUDGET", tr("Budget")),
            QgsProcessingParameterBoolean("IN_PEOPLE", tr("The budget is in people"), False),
            amount("COST", tr("Cost of one unit, or of one person (by default 1)")),
        ):
            self.addParameter(parameter)
        better = QgsProcessingParameterBoolean("LOWER_IS_BETTER", tr("Lower is better"), True)
        self.add_areas()
        self.add_counting(tr("Plan"), better)
        for parameter in (
            number("GOAL", tr("Goal: the size of the total, in place of a budget")),
            amount("FLOOR", tr("Least spending in each group")),
            amount("CAP", tr("Most spending in each group")),
            QgsProcessingParameterBoolean("WHOLE", tr("Whole areas only"), False),
        ):
            self.add_advanced(parameter)
        self.add_layer_output("OUTPUT", tr("Plan"))
        self.add_layer_output("TOTALS", tr("Totals"))
        self.add_totals()
        for name, label in FIGURES.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))
        self.addOutput(QgsProcessingOutputBoolean("DISTINCT", tr("The areas can be told apart")))

    def lower_is_better(self, run: Run) -> bool:
        return run.flag("LOWER_IS_BETTER")

    def apply(self, study: Study, run: Run) -> Values:
        budget, goal = run.number("BUDGET"), run.number("GOAL")
        if (budget is None) == (goal is None):
            raise InputError(tr("Give either a budget to spend or a goal to reach."))
        name = study.source.column_for(run.text("FIELD"), study.model.inputs)
        stated = Budget(
            name,
            repr(budget or goal or 0),
            limit=run.text("LIMIT"),
            cost=run.text("COST"),
            floor=run.text("FLOOR"),
            cap=run.text("CAP"),
            goal=goal is not None,
            in_people=run.flag("IN_PEOPLE"),
            whole=run.flag("WHOLE"),
        )
        plan = self.plan(run, budget=stated)
        counting = self.counting(study, run)
        found = study.allocate(plan, counting, study.control.part(0, 0.95).progress)
        kept: Plan = study.kept(found, plan)
        return {
            **self.totals(study, run, found.effect, found.sentence, kept, "TOTALS"),
            "OUTPUT": self.write_result(study.changes(found, plan), self.model_file),
            **dict(zip(FIGURES, (found.spent, found.over_even.mean, found.over_worst.mean))),
            "DISTINCT": found.distinct,
        }
