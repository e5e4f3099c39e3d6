"""Numbers as sentences show them: no more figures than the model can tell apart."""

from __future__ import annotations

import math


def rounded(value: float, figures: int = 2) -> str:
    shown = float(f"{value:.{figures}g}") + 0
    # Rates per person are often this small, and their readers do not expect exponents.
    text = f"{shown:.15f}".rstrip("0") if 1e-9 <= abs(shown) < 1e-4 else f"{shown:,.10g}"
    return text.replace("-", "−")


def within(value: float, width: float, *, signed: bool = False) -> str:
    """To the second figure of `width`, which is that of the value's interval or range."""
    if not math.isfinite(value):
        return "unknown"
    if not 0 < width < math.inf:
        return rounded(value, 3)
    decimals = 1 - math.floor(math.log10(width))
    shown = round(value, decimals) + 0
    sign = "+" if signed and shown else ""
    return f"{shown:{sign},.{max(decimals, 0)}f}".replace("-", "−")


def chance(probability: float) -> str:
    """A finite number of draws cannot show that anything is certain."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"


def per(base: int) -> str:
    """What follows a rate that was multiplied by `base`."""
    return f" per {base:,}" * (base != 1)


def counted(count: int, noun: str = "area") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def far_caveat(far: int, rows: int) -> str:
    """For a result about `rows` areas."""
    which = "This area is" if rows == 1 else f"{counted(far)} {'is' if far == 1 else 'are'}"
    return f"{which} far from anything fitted, so the model is guessing there" * bool(far)


def caveats(*parts: str) -> str:
    return ". ".join(filter(None, parts))


def with_caveat(sentence: str, caveat: str) -> str:
    return f"{sentence} ({caveat}.)" if caveat else sentence
