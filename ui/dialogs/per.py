"""The fit dialog's question of what a continuous target is."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QSpinBox, QWidget

from ..translation import tr
from .widgets import ComboBox, hbox

RATE = -1
KINDS = {
    tr("Not said"): 0,
    tr("A percentage"): 100,
    tr("A rate per…"): RATE,
    tr("A plain amount"): 1,
}


class PerBox(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.kind = ComboBox()
        self.kind.offer(KINDS, 0)
        self.base = QSpinBox(minimum=1, maximum=10**9, value=1000, accessibleName=tr("Rate per"))
        self.base.setGroupSeparatorShown(True)
        hbox((self.kind, 1), self.base, parent=self)
        self.base.hide()
        self.setFocusProxy(self.kind)
        self.kind.currentIndexChanged.connect(self._show_base)
        self.base.valueChanged.connect(self.changed)

    def value(self) -> float | None:
        kind = self.kind.currentData()
        return float(self.base.value() if kind == RATE else kind) or None

    def set_value(self, per: float | None) -> None:
        kind = round(per or 0)
        if kind not in KINDS.values():
            self.base.setValue(kind)
            kind = RATE
        self.kind.select(kind)

    def _show_base(self) -> None:
        self.base.setVisible(self.kind.currentData() == RATE)
        self.changed.emit()
