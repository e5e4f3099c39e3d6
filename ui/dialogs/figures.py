"""A table of figures that sorts by their values, and not by their text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

Cell = tuple[str, Any]  # what shows, and what it is sorted by
ROWS_IN_VIEW = 4  # at least. It grows with the panel


class Figures(QTableWidget):
    def __init__(self, pinned: int = 0) -> None:
        """The first `pinned` rows stay at the top."""
        super().__init__(showGrid=False, alternatingRowColors=True, wordWrap=False)
        self._pinned, self._by, self._down = pinned, -1, False
        self._rows: Sequence[Sequence[Cell]] = []
        self._order: list[int] = []
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)  # or Tab would never leave the table
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)

    def sizeHint(self) -> QSize:
        """So that the panel does not scroll to make room for empty rows."""
        return self.minimumSize()

    def fill(self, headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        self.setRowCount(0)
        self.setColumnCount(len(headers))
        self.setHorizontalHeaderLabels(headers)
        self._rows = rows
        self._show()
        self.resizeColumnsToContents()
        header = self.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        names = min(self.sizeHintForColumn(0), 14 * self.fontMetrics().averageCharWidth())
        others = sum(map(self.columnWidth, range(1, len(headers))))
        self.setMinimumWidth(names + others + self.verticalScrollBar().sizeHint().width() + 4)
        body = min(len(rows), ROWS_IN_VIEW) * self.verticalHeader().defaultSectionSize()
        self.setMinimumHeight(header.sizeHint().height() + body + 4)

    def sort_by(self, column: int) -> None:
        self._by, self._down = column, column == self._by and not self._down
        order = Qt.SortOrder.DescendingOrder if self._down else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().setSortIndicator(column, order)
        self.clearSelection()
        self._show()

    def chosen(self) -> int | None:
        """The selected row's position among those given."""
        return next((self._order[item.row()] for item in self.selectedItems()), None)

    def _show(self) -> None:
        self._order = list(range(len(self._rows)))
        if 0 <= self._by < self.columnCount():
            keys = {row: self._rows[row][self._by][1] for row in self._order[self._pinned :]}
            known = [row for row, key in keys.items() if key == key]
            known.sort(key=keys.__getitem__, reverse=self._down)
            self._order[self._pinned :] = [
                *known,
                *(row for row, key in keys.items() if key != key),
            ]
        self.setRowCount(len(self._rows))
        for place, row in enumerate(self._order):
            for column, (text, _) in enumerate(self._rows[row][: self.columnCount()]):
                item = QTableWidgetItem(text)
                if column:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(place, column, item)
