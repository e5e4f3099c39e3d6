"""How a caller watches, stops and places long work. None of it changes a result."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Optional, TextIO, Union

from ..errors import Cancelled, InputError
from ..protocol import Array, Draws

CELLS = 24
PAUSE_SECONDS = 0.2  # between redraws, so that a notebook is not flooded


@dataclass(frozen=True)
class Progress:
    stage: str  # a few plain words, such as "Warming up"
    fraction: float  # from 0 to 1; it never falls
    seconds_left: float | None  # None until there is an estimate
    # In a fit that has begun to draw: from data to its rough `pred_mean`. Free until it is called.
    provisional: Callable[[Any], dict[str, Array]] | None = field(default=None, repr=False)


def _decline(draws: Callable[[], Draws]) -> None:
    """Not a lambda, since a Control may be sent to another process."""


@dataclass(frozen=True)
class Control:
    progress: Callable[[Progress], None] | None = None
    cancelled: Callable[[], bool] | None = None
    executor: Executor | None = None
    # An engine gives it a way to make a few draws from where it has got to.
    offer: Callable[[Callable[[], Draws]], None] = _decline

    def report(self, stage: str, fraction: float, seconds_left: float | None = None) -> None:
        self.check()
        if self.progress is not None:
            self.progress(Progress(stage, fraction, seconds_left))

    def part(self, start: float, end: float) -> Control:
        """For a step that takes the progress from `start` to `end`."""

        def relay(step: Progress) -> None:
            # A step's last word is "Done", but the job is not.
            if self.progress is not None and step.fraction < 1:
                self.progress(replace(step, fraction=start + (end - start) * step.fraction))

        return Control(relay, self.cancelled)

    def check(self) -> None:
        if self.cancelled is not None and self.cancelled():
            raise Cancelled("Cancelled.")


Watcher = Union[Callable[[Progress], None], bool, None]  # True for a bar on standard error
Stopper = Optional[Callable[[], bool]]


@contextmanager
def watching(
    progress: Watcher, cancelled: Stopper, executor: Executor | None = None
) -> Iterator[Control]:
    """The Control for one call of the public API."""
    if progress is True:
        with ProgressBar(sys.stderr) as bar:
            yield Control(bar.show, cancelled, executor)
    elif callable(progress) or not progress:
        yield Control(progress or None, cancelled, executor)
    else:
        raise InputError(f"Set progress to True or to a function, not {progress!r}.")


class ProgressBar:
    """One line of plain ASCII, which every terminal or notebook can show."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._line, self._drawn = stream, "", float("-inf")

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure is None:
            self._draw("Done", 1.0, None)
        if self._line:
            self._stream.write("\n")

    def show(self, progress: Progress) -> None:
        if time.monotonic() - self._drawn >= PAUSE_SECONDS:
            self._draw(progress.stage, progress.fraction, progress.seconds_left)

    def _draw(self, stage: str, fraction: float, seconds_left: float | None) -> None:
        line = f"[{'#' * int(CELLS * fraction):.<{CELLS}}] {int(100 * fraction):3}% {stage}"
        if seconds_left:
            minutes, seconds = divmod(round(seconds_left), 60)
            line += f", about {minutes}:{seconds:02} left"
        self._stream.write("\r" + line.ljust(len(self._line)))
        self._stream.flush()
        self._line, self._drawn = line, time.monotonic()
