"""Sentences that the dialog and the Processing log share."""

from __future__ import annotations

from collections.abc import Iterable

from ..mixexp import Progress
from ..mixexp.readers import LeftOut
from ..mixexp.wording import rounded
from .translation import tr


def areas_text(count: int, *, selected: bool = False) -> str:
    if count == 1:
        return tr("1 selected area") if selected else tr("1 area")
    text = tr("{count:,} selected areas") if selected else tr("{count:,} areas")
    return text.format(count=count)


def span_text(low: str, high: str) -> str:
    return tr("{low} to {high}").format(low=low, high=high)


def range_text(low: float, high: float) -> str:
    return span_text(rounded(low, 3), rounded(high, 3))


def left_out_lines(rows: Iterable[LeftOut]) -> list[str]:
    return [
        tr("Left out {label}: {reason}").format(label=row.label, reason=row.reason) for row in rows
    ]


def progress_text(progress: Progress) -> str:
    seconds = progress.seconds_left
    if seconds is None:
        return f"{progress.stage}…"
    if seconds > 90:
        minutes = round(seconds / 60)
        return tr("{stage}: about {minutes} min left").format(stage=progress.stage, minutes=minutes)
    seconds = 5 * max(1, round(seconds / 5))
    return tr("{stage}: about {seconds} s left").format(stage=progress.stage, seconds=seconds)
