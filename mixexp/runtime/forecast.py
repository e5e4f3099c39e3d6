"""Progress and time left, for a run whose length is known only once it has converged."""

from __future__ import annotations

import time

from .control import Control


class Forecast:
    def __init__(self, control: Control, first: int, expected: int) -> None:
        self.expected = expected  # the sweep at which the run should end
        self._control, self._first, self._started = control, first, time.monotonic()
        self._sweep, self._fraction = float(first), 0.0

    def restart_clock(self) -> None:
        """For when the sweeps to come cost more than those so far."""
        self._first, self._started = int(self._sweep), time.monotonic()

    def report(self, stage: str, sweep: float) -> None:
        left = max(self.expected - sweep, 1.0)
        # Each sweep takes its share of what remains of the bar, so a longer forecast slows the
        # bar and never moves it back.
        gained = max(0.0, sweep - self._sweep)
        self._fraction += (1 - self._fraction) * gained / (gained + left)
        self._sweep = sweep
        done = sweep - self._first
        seconds = (time.monotonic() - self._started) * left / done if done >= 2 else None
        self._control.report(stage, self._fraction, seconds)
