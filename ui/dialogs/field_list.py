"""A layer's fields as a list to tick."""

from __future__ import annotations

from collections.abc import Collection

from qgis.core import QgsFields, QgsVectorLayer
from qgis.gui import QgsFilterLineEdit
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QLabel, QListWidget, QListWidgetItem, QShortcut, QWidget

from ..translation import tr
from .widgets import hbox, vbox

TICKED, CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked
NAME = Qt.ItemDataRole.UserRole


class FieldList(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.search = QgsFilterLineEdit()
        self.search.setShowSearchIcon(True)
        self.search.setPlaceholderText(tr("Find a field"))
        self.search.setAccessibleName(tr("Find a field"))
        self.search.textChanged.connect(self._filter)
        self.list = QListWidget()
        self.list.setMinimumHeight(120)
        # The whole row is the tick box, so Qt's own handling of the box is off.
        self.list.itemClicked.connect(_toggle)
        space = QShortcut(QKeySequence("Space"), self.list)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(lambda: _toggle(self.list.currentItem()))
        self.count = QLabel()
        self.list.itemChanged.connect(self._count)
        vbox(hbox(self.search, self.count), self.list, parent=self)

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        ticked = self.ticked()
        self.list.clear()
        fields = layer.fields() if layer is not None else QgsFields()
        for index, field in enumerate(fields):
            item = QListWidgetItem(fields.iconForField(index), field.displayNameWithAlias())
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setData(NAME, field.name())
            item.setCheckState(TICKED if field.name() in ticked else CLEAR)
            self.list.addItem(item)
        self._filter()
        self._count()

    def ticked(self) -> list[str]:
        return [item.data(NAME) for item in self._items() if item.checkState() == TICKED]

    def tick(self, names: Collection[str]) -> None:
        for item in self._items():
            item.setCheckState(TICKED if item.data(NAME) in names else CLEAR)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(row) for row in range(self.list.count())]

    def _filter(self) -> None:
        for item in self._items():
            item.setHidden(self.search.text().casefold() not in item.text().casefold())
        # Space acts on the current row, which must be one that can be seen.
        self.list.setCurrentItem(next((i for i in self._items() if not i.isHidden()), None))

    def _count(self) -> None:
        self.count.setText(tr("{count} ticked").format(count=len(self.ticked())))
        self.changed.emit()


def _toggle(item: QListWidgetItem | None) -> None:
    if item is not None and not item.isHidden():
        item.setCheckState(CLEAR if item.checkState() == TICKED else TICKED)
