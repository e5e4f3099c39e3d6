"""Sentences that the dialog and the Processing log share."""

from __future__ import annotations

from collections.abc import Iterable

from ..mixexp import Model, Progress
from ..mixexp.readers import LeftOut
from ..mixexp.wording import per, rounded, within
from .translation import tr

FIGURES = ("before", "after", "change", "change_lo", "change_hi")


def change_text(name: str, figures: Iterable[float], base: int) -> str:
    """What a scenario does at one place. `figures` are those of FIGURES, per `base`."""
    before, after, change, low, high = figures
    text = tr(
        "{name}. Here it goes from {before} to {after}: {change} (90% interval: {low} to {high})."
    )
    ends = {"change": change, "low": low, "high": high}
    return text.format(
        name=name,
        before=within(before, high - low),
        after=within(after, high - low) + per(base),
        **{key: within(value, high - low, signed=True) for key, value in ends.items()},
    )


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


def flag_of(model: Model) -> str:
    """Why its results should not be relied on, in a word or two; empty if they can be."""
    diagnostics, words = model.diagnostics, []
    if not diagnostics.converged:
        words.append(tr("preview") if diagnostics.preview else tr("not converged"))
    if "sum" in diagnostics.misfits:
        words.append(tr("poor fit"))
    if diagnostics.approximate:
        words.append(tr("approximate"))
    return ", ".join(words)
