"""A plan's gain against its budget."""

from __future__ import annotations

from matplotlib.figure import Figure

from ..results.scenarios.allocate import Allocation
from .theme import LIGHT, Theme, wrapped


def budget_figure(plan: Allocation, title: str = "", *, theme: Theme = LIGHT) -> Figure:
    figure = Figure(figsize=(6, 3.6))
    draw_budget(figure, plan, theme=theme)
    theme.entitle(figure, title)
    return figure


def draw_budget(figure: Figure, plan: Allocation, *, theme: Theme) -> None:
    axes, curve, effect = theme.only_axes(figure), plan.curve, plan.effect
    theme.style_axes(axes)
    axes.grid(axis="y", color=theme.faint)
    band = curve["budget"], curve["gain_lo"], curve["gain_hi"]
    axes.fill_between(*band, color=theme.negative, alpha=0.25, linewidth=0, label="90% interval")
    axes.plot(curve["budget"], curve["gain"], color=theme.negative, linewidth=2, gid="curve")
    gain = effect.total.mean * (-1 if effect.lower_is_better else 1)
    axes.plot(plan.spent, gain, "o", color=theme.text, label="This plan")
    axes.legend(frameon=False, fontsize=8, labelcolor=theme.text)
    axes.set_xlabel("Budget", **theme.plain())
    unit = effect.unit or f"{effect.measure.target}, summed"
    axes.set_ylabel(wrapped(f"Gain in {unit}", 24), **theme.plain())
