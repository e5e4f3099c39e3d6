"""Long work off the main thread."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, QThread, pyqtSignal

from ...mixexp import Cancelled, Control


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
        while not self.wait(20):
            # An expression that reads another layer waits for the main thread to fetch it.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)


class LatestJob(QObject):
    """Runs one job at a time. A new one cancels the last, whose answer is never given."""

    answered = pyqtSignal(object)
    failed = pyqtSignal(object)
    progressed = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker: Worker | None = None
        self._waiting: Callable[[Control], Any] | None = None

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def ask(self, job: Callable[[Control], Any]) -> None:
        self.cancel()
        self._waiting = job
        if self._worker is None:
            self._start()

    def cancel(self) -> None:
        self._waiting = None
        if self._worker is not None:
            self._worker.cancel()

    def stop(self) -> None:
        self.cancel()
        if self._worker is not None:
            self._worker.stop()

    def _start(self) -> None:
        job, self._waiting = self._waiting, None
        if job is not None:
            self._worker = Worker(job, self)
            self._worker.finished.connect(self._finish)
            self._worker.progressed.connect(self.progressed)
            self._worker.start()

    def _finish(self) -> None:
        worker, self._worker = self._worker, None
        if worker is None:
            return
        worker.wait()
        worker.deleteLater()
        if worker.cancelled:
            self._start()
        elif worker.error is not None:
            self.failed.emit(worker.error)
        else:
            self.answered.emit(worker.value)
