"""Sentences that the dialog and the Processing log share."""

from __future__ import annotations

from collections.abc import Iterable

from ..mixexp.control import Progress
from ..mixexp.data.training import LeftOut


def left_out_lines(rows: Iterable[LeftOut]) -> list[str]:
    return [f"Left out {row.label}: {row.reason}" for row in rows]


def progress_text(progress: Progress) -> str:
    seconds = progress.seconds_left
    if seconds is None:
        return f"{progress.stage}…"
    left = f"{round(seconds / 60)} min" if seconds > 90 else f"{5 * max(1, round(seconds / 5))} s"
    return f"{progress.stage}: about {left} left"
