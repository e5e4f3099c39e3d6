"""How a caller watches, stops and places long work. None of it changes a result."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from .errors import Cancelled


@dataclass(frozen=True)
class Progress:
    stage: str  # a few plain words, such as "Warming up"
    fraction: float  # from 0 to 1; it never falls
    seconds_left: float | None  # None until there is an estimate


@dataclass(frozen=True)
class Control:
    progress: Callable[[Progress], None] | None = None
    cancelled: Callable[[], bool] | None = None
    executor: Executor | None = None

    def report(self, stage: str, fraction: float, seconds_left: float | None = None) -> None:
        self.check()
        if self.progress is not None:
            self.progress(Progress(stage, fraction, seconds_left))

    def check(self) -> None:
        if self.cancelled is not None and self.cancelled():
            raise Cancelled("Cancelled.")
