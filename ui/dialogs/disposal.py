"""Deleting windows that may be waiting for the answer to a question."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QThread, QTimer
from qgis.PyQt.QtWidgets import QDialog, QMenu, QWidget


def dispose_of(windows: Sequence[QWidget]) -> None:
    for window in windows:
        children = window.findChildren((QDialog, QMenu))
        questions = [c for c in children if c.isVisible() and (isinstance(c, QMenu) or c.isModal())]
        for question in reversed(questions):
            question.close()
        window.hide()
        if questions:
            _delete_below(window, QThread.currentThread().loopLevel())
        else:
            window.deleteLater()


def _delete_below(window: QWidget, level: int) -> None:
    """The code that asked is still waiting in its own event loop, and needs its window."""

    def look() -> None:
        if QThread.currentThread().loopLevel() < level:
            window.deleteLater()

    QTimer(window, timeout=look).start(50)
