"""The fit dialog's rows for the family, the engine, the experts, the gates and the priors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsDoubleSpinBox
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QWidget

from ... import mixexp
from ...mixexp.spec.priors import LARGEST, MOST_EXPERTS, SMALLEST
from ..jobs import Choices
from ..options import ADVICE, EXPOSURES, OPTIONS, PRIORS
from ..translation import tr
from .per import PerBox
from .widgets import Choice, Text, add_row, field_box, show_row

DEFAULTS = mixexp.Priors()


class ModelRows(QObject):
    """Only the rows that apply to the chosen family and engine show, and only those count."""

    def __init__(self, main: QFormLayout, advanced: QFormLayout) -> None:
        super().__init__(main)
        self._main, self._advanced = main, advanced
        self.options = {name: Choice() for name in OPTIONS}
        self.family, self.engine = self.options["family"], self.options["engine"]
        self.mixing, self.advice = self.options["mixing"], Text()
        self.spatial_field = QCheckBox(tr("Let places differ smoothly"))
        self.exposure, self.weights = field_box(), field_box()
        self.per = PerBox()
        self.overdispersion = QCheckBox(tr("Allow more scatter than chance"))
        self.priors = {name: _prior_box(getattr(DEFAULTS, name)) for name in PRIORS}
        self.priors_group = QgsCollapsibleGroupBoxBasic(tr("Priors"))
        self._priors_form = QFormLayout(self.priors_group)
        self._lay_out()
        for box in (self.family, self.engine, self.mixing):
            box.currentIndexChanged.connect(self._show_what_applies)

    def choices(self) -> dict[str, Any]:
        family = self.family.currentData()
        priors = {name: box.value() for name, box in self.priors.items()}
        return {
            **{name: box.currentData() for name, box in self.options.items()},
            "mixing": self.mixing.currentData() if self._samples else None,
            "spatial_field": self.spatial_field.isChecked(),
            "exposure": (self.exposure.currentField() or None) if family in EXPOSURES else None,
            "weights": (self.weights.currentField() or None) if family == "continuous" else None,
            "per": self.per.value() if family == "continuous" else None,
            "overdispersion": self.overdispersion.isChecked(),
            # A default is not remembered, so that a later version's takes its place.
            "priors": {name: v for name, v in priors.items() if v != getattr(DEFAULTS, name)},
        }

    def restore(self, last: Choices) -> None:
        for name, option in OPTIONS.items():
            entries = {label: value for value, label in option.entries.items()}
            self.options[name].offer(entries, getattr(last, name))
        self.spatial_field.setChecked(last.spatial_field)
        self.overdispersion.setChecked(last.overdispersion)
        for name, box in self.priors.items():
            box.setValue(last.priors.get(name, getattr(DEFAULTS, name)))
        self._show_what_applies()

    def show_fields(self, layer: QgsVectorLayer | None, last: Choices) -> None:
        for box, name in ((self.exposure, last.exposure), (self.weights, last.weights)):
            box.setLayer(layer)
            box.setField(name or "")

    def suggest(self, values: Callable[[], list[Any]], target: str, last: Choices) -> None:
        """The family that this target was last fitted with, or else one that suits its values."""
        family = last.family
        if target != last.target:
            family = mixexp.suggest_family(values() if target else [], target)
        self.family.setCurrentIndex(self.family.findData(family))
        # Another target's denominator would give a wrong fit without any error.
        self.exposure.setField((last.exposure or "") if target == last.target else "")
        self.per.set_value(None)

    def set_keywords(self, values: dict[str, Any]) -> None:
        self.family.setCurrentIndex(self.family.findData(values["family"]))
        self.exposure.setField(values["exposure"] or "")
        self.weights.setField(values["weights"] or "")
        self.per.set_value(values["per"])

    @property
    def _samples(self) -> bool:
        return self.engine.currentData() == "rjmcmc"

    def _lay_out(self) -> None:
        def add_options(form: QFormLayout, *names: str) -> None:
            for name in names:
                add_row(form, OPTIONS[name].label, self.options[name], OPTIONS[name].tip)

        advanced = self._advanced
        add_options(self._main, "family")
        add_row(self._main, tr("Exposure"), self.exposure, "")
        tip = tr("Needed only for a scenario's total over a population, which will ask otherwise")
        add_row(self._main, tr("Target is"), self.per, tip)
        add_options(advanced, "engine", "mixing")
        advanced.addRow(self.advice)
        add_row(
            advanced, tr("&Population"), self.weights, tr("Lets areas with few people be noisier")
        )
        tip = tr("Real counts usually vary more than a binomial or Poisson model allows")
        add_row(advanced, tr("Overdispersion"), self.overdispersion, tip)
        add_options(advanced, "experts", "gates", "gates_on")
        add_row(
            advanced,
            tr("Spatial field"),
            self.spatial_field,
            tr("For what the inputs leave unexplained"),
        )
        advanced.addRow(self.priors_group)
        for name, (label, tip) in PRIORS.items():
            add_row(self._priors_form, label, self.priors[name], tip)
        self.priors_group.setCollapsed(True)

    def _show_what_applies(self) -> None:
        family = self.family.currentData()
        if family in EXPOSURES:
            label, tip = EXPOSURES[family]
            self._main.labelForField(self.exposure).setText(label)
            self.exposure.setToolTip(tip)
        show_row(self._main, self.exposure, family in EXPOSURES)
        show_row(self._main, self.per, family == "continuous")
        show_row(self._advanced, self.overdispersion, family in EXPOSURES)
        show_row(self._advanced, self.weights, family == "continuous")
        for name in ("noise_shape", "noise_rate"):
            show_row(self._priors_form, self.priors[name], family == "continuous")
        for widget in (self.mixing, self.options["gates"], self.spatial_field):
            show_row(self._advanced, widget, self._samples)
        way = (self.mixing.currentData() or "blend") if self._samples else "variational"
        self.advice.setText(ADVICE[way])


class _PlainNumber(QgsDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return str(self.locale().toString(value, "f", 6).rstrip("0").rstrip(".,"))


def _prior_box(default: float) -> QWidget:
    whole = isinstance(default, int)
    box = _PlainNumber(decimals=0 if whole else 6, singleStep=1 if whole else default / 2)
    box.setRange(*((1, MOST_EXPERTS) if whole else (SMALLEST, LARGEST)))
    box.setClearValue(default)
    return box
