"""whatif:scenario"""

from __future__ import annotations

from dataclasses import astuple, replace
from typing import Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExpression,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ...mixexp import InputError, Model, ScenarioEffect
from ..options import Values
from ..scenarios.plan import Book, Counting, Plan
from ..scenarios.store import book_text
from ..scenarios.study import Study
from ..translation import tr
from .applying import ApplyingAlgorithm
from .mapped import HEADERS, INCOMPLETE, TypedChanges
from .parameters import Run, field, number
from .stored import stored_book

SCENARIO_FILTER = "JSON (*.json)"
BETTER = {tr("Not said"): None, tr("Lower"): True, tr("Higher"): False}
TOTALS = {
    "TOTAL": tr("Total change, or with no population the average"),
    "TOTAL_LO": tr("Lower end of its 90% interval"),
    "TOTAL_HI": tr("Upper end of its 90% interval"),
    "P_FALL": tr("Probability of a fall"),
}
WORDS = {
    "SENTENCE": tr("The total in words"),
    "UNIT": tr("What the total is of"),
    "NOTES": tr("What qualifies it"),
}
COUNTS = {"LEFT_OUT": tr("Areas left out of it"), "FLAGGED": tr("Flagged areas in it")}


class Totalling(ApplyingAlgorithm):
    """What a scenario and a plan share."""

    def add_counting(self, name: str, better: QgsProcessingParameterDefinition) -> None:
        for parameter in (
            field(
                "WEIGHTS", tr("Population (by default the fit's, or its exposure)"), optional=True
            ),
            number("PER", tr("The target is per (100 for %; by default the fit's)")),
            better,
            field("GROUP_BY", tr("Totals by"), optional=True),
            QgsProcessingParameterString("NAME", tr("Name"), name, optional=True),
        ):
            self.addParameter(parameter)
        self.add_class()
        self.add_time()

    def add_areas(self) -> None:
        label = tr("Areas to change")
        self.addParameter(QgsProcessingParameterExpression("WHERE", label, None, "INPUT", True))
        label = tr("Rebalance inputs that add up to 100 or to 1")
        self.add_advanced(QgsProcessingParameterBoolean("REBALANCE", label, True))
        label = tr("Other inputs that give way to each other")
        self.add_advanced(field("SHARES", label, allowMultiple=True, optional=True))

    def add_totals(self) -> None:
        self.add_file_output(
            "SCENARIO", tr("Scenario's file, for a report or a brief"), SCENARIO_FILTER
        )
        for name, label in {**TOTALS, **COUNTS}.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))
        for name, label in WORDS.items():
            self.addOutput(QgsProcessingOutputString(name, label))

    def counting(self, study: Study, run: Run) -> Counting:
        weights, by = run.text("WEIGHTS") or study.model.weights, run.text("GROUP_BY") or None
        label, time = run.text("CLASS") or None, run.text("TIME") or None
        return Counting(weights, run.number("PER"), by, label, self.lower_is_better(run), time)

    def lower_is_better(self, run: Run) -> bool | None:
        return list(BETTER.values())[run.enum("BETTER")]

    def plan(self, run: Run, **stated: Any) -> Plan:
        return Plan(
            name=run.text("NAME") or self.parameterDefinition("NAME").defaultValue(),
            # parameterAsExpression gives a blank for a faulty one, which would mean all areas.
            expression=run.text("WHERE"),
            rebalance=run.flag("REBALANCE"),
            shares=run.fields("SHARES"),
            **stated,
        )

    def totals(
        self, study: Study, run: Run, effect: ScenarioEffect, sentence: str, plan: Plan, table: str
    ) -> Values:
        """Writes them to the output `table`, and the scenario to its file."""
        for note in effect.notes:
            run.feedback.pushWarning(note)
        run.feedback.pushInfo(sentence)
        book = Book(self.counting(study, run), [plan], 0, self.source.answers)
        with self.writer.file(self.files["SCENARIO"]) as staged:
            staged.write_text(book_text(book), "utf-8")
        line, words = effect.lines()[0], [effect.measure.label, " ".join(effect.notes)]
        return {
            table: self.write_table(table, effect.COLUMNS, effect.table_rows()),
            "SCENARIO": str(self.files["SCENARIO"].file),
            **dict(zip(TOTALS, astuple(line.shown))),
            **dict(zip(COUNTS, (line.left_out, line.flagged))),
            **dict(zip(WORDS, [sentence, *words])),
        }


class RunScenario(Totalling):
    ID = "scenario"
    TITLE = tr("Work out a scenario")
    HELP = tr(
        "Says what the model would expect if some inputs were different, going by how similar "
        "areas differ.\n"
        "Each change is an input, an operation and a value, such as: pct_unemployed, add, -2. The "
        "operations are add, multiply, set, at_most, at_least, copy and add_values (of another "
        "field), add_people (shared among the areas by population) and expression. For an input "
        "made from features, add_features and remove_features take a layer's name or file.\n"
        "A total is the sum of population × change / per. For a total in people, choose a "
        "population. Per is 100 for a percentage, N for a rate per N and 1 for a plain amount; "
        "leave it unset if the fit was told. With no population the result is the average change. "
        "With an exposure, leave both alone: the total is in cases. For 0/1 or a class it is a "
        "number of areas, or of people if you choose a population.\n"
        "The totals table has a row for all areas and one for each group, with a 90% interval. The "
        "areas layer maps each area's change, and flags those that the change takes outside what "
        "the model has seen."
    )
    RESULT, TABLES = "AREAS", ("OUTPUT",)

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.add_layer_and_model()
        changes = QgsProcessingParameterMatrix(
            "CHANGES", tr("Changes"), 1, False, HEADERS, None, True
        )
        self.addParameter(changes)
        label = tr("Or a stored scenario: its name in the panel, or its file")
        self.addParameter(QgsProcessingParameterString("STORED", label, optional=True))
        self.add_areas()
        better = QgsProcessingParameterEnum("BETTER", tr("Better is"), list(BETTER), False, 0)
        self.add_counting(tr("Scenario"), better)
        self.add_layer_output("OUTPUT", tr("Totals"))
        self.add_layer_output("AREAS", tr("Areas"))
        self.add_totals()

    def prepare_run(self, layer: QgsVectorLayer | None, run: Run) -> None:
        super().prepare_run(layer, run)
        self._typed = TypedChanges(run)
        self.also_reads(self._typed.layers, run)
        self._book = stored_book(run.text("STORED"), [self.source.layer_id], run)
        self.source.answers = self.source.answers.over(self._book.answers)
        if bool(self._typed.rows or self._typed.layers) == bool(self._book.plans):
            both = tr("Give either changes or a stored scenario.")
            raise InputError(both if self._book.plans else INCOMPLETE)
        if self._book.plans and run.text("WHERE"):
            raise InputError(tr("A stored scenario has its own areas. Leave WHERE empty."))

    def for_class(self, model: Model, label: str, run: Run) -> Model:
        return super().for_class(model, label or self._book.counting.label or "", run)

    def counting(self, study: Study, run: Run) -> Counting:
        given, stored = super().counting(study, run), self._book.counting
        if self._book.plans and not run.text("WEIGHTS"):
            given = replace(given, weights=stored.weights)
        return Counting(*(b if a is None else a for a, b in zip(astuple(given), astuple(stored))))

    def apply(self, study: Study, run: Run) -> Values:
        drawn = list(self._typed.drawings(study.model, study.control))
        drawn = [
            replace(d, input=study.source.column_for(d.input, study.model.inputs)) for d in drawn
        ]
        plan = next(iter(self._book.plans), self.plan(run, changes=self._typed.rows, drawn=drawn))
        effect = study.what_if(
            plan, self.counting(study, run), study.control.part(0, 0.95).progress
        )
        return {
            **self.totals(study, run, effect, effect.sentence, study.lasting(plan), "OUTPUT"),
            "AREAS": self.write_result(study.changes(effect, plan), self.model_file),
        }
