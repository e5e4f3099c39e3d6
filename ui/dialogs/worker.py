"""Long work off the main thread."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import QObject, QThread, pyqtSignal

from ...mixexp.control import Control
from ...mixexp.errors import Cancelled


class Worker(QThread):
    """Runs a job that touches no layer or widget. Read `value` or `error` once it has finished."""

    progressed = pyqtSignal(object)

    def __init__(self, job: Callable[[Control], Any], parent: QObject) -> None:
        super().__init__(parent)
        self.value: Any = None
        self.error: Exception | None = None
        self._job = job
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def run(self) -> None:
        try:
            self.value = self._job(Control(self.progressed.emit, self._cancelled.is_set))
        except Cancelled:
            self._cancelled.set()
        except Exception as error:  # one that escaped a QThread would abort QGIS
            self.error = error

    def cancel(self) -> None:
        self._cancelled.set()

    def stop(self) -> None:
        """Return only when the thread has ended: destroying a running one aborts QGIS."""
        self.cancel()
        self.wait()
