"""A progress bar of one line, for a terminal or a notebook."""

from __future__ import annotations

import time
from typing import TextIO

CELLS = 24
PAUSE_SECONDS = 0.2  # between redraws, so that a notebook is not flooded


class ProgressBar:
    """Plain ASCII, which every console can show."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._line, self._drawn = stream, "", float("-inf")

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure is None:
            self._draw("Done", 1.0, None)
        if self._line:
            self._stream.write("\n")

    def show(self, stage: str, fraction: float, seconds_left: float | None) -> None:
        if time.monotonic() - self._drawn >= PAUSE_SECONDS:
            self._draw(stage, fraction, seconds_left)

    def _draw(self, stage: str, fraction: float, seconds_left: float | None) -> None:
        line = f"[{'#' * int(CELLS * fraction):.<{CELLS}}] {int(100 * fraction):3}% {stage}"
        if seconds_left:
            minutes, seconds = divmod(round(seconds_left), 60)
            line += f", about {minutes}:{seconds:02} left"
        self._stream.write("\r" + line.ljust(len(self._line)))
        self._stream.flush()
        self._line, self._drawn = line, time.monotonic()
