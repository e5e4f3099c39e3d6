"""Sentences that the dialog and the Processing log share."""

from __future__ import annotations

from ..mixexp.control import Progress


def progress_text(progress: Progress) -> str:
    seconds = progress.seconds_left
    if seconds is None:
        return f"{progress.stage}…"
    left = f"{round(seconds / 60)} min" if seconds > 90 else f"{5 * max(1, round(seconds / 5))} s"
    return f"{progress.stage}: about {left} left"
