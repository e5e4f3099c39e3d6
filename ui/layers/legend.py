"""How a map's legend states its classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.PyQt.QtCore import QLocale

from ..translation import tr
from ..wording import span_text
from .values import Array

BASES = (1, 1000, 100_000, *(10**power for power in range(6, 19, 3)))
LEAST_READABLE = 0.02


@dataclass(frozen=True)
class Legend:
    flag: str = ""  # marks every entry, where a printed map and a renamed layer still show it
    rates: bool = False  # whether small numbers may be put as so many per 1,000 or more
    prefix: str = ""  # says what the ranges are of, where the layer's name does not

    def label(self, text: str) -> str:
        # A print layout would run a user's "[% … %]" as an expression. The joiner does not show.
        text = text.replace("[%", "[\N{WORD JOINER}%")
        return f"{text} ({self.flag})" if self.flag else text

    def ranges(self, edges: Array, decimals: int) -> list[str]:
        """A label for each pair of neighbouring edges."""
        base, typical = 1, np.median(np.abs(edges))
        if self.rates and typical < LEAST_READABLE:
            base = next((base for base in BASES if typical * base >= 1), BASES[-1])
        locale, decimals = QLocale(), max(decimals - round(np.log10(base)), 0)
        ends = [locale.toString(edge * base, "f", decimals) for edge in edges.tolist()]
        spans = list(map(span_text, ends, ends[1:]))
        if base > 1:
            many = locale.toString(float(base), "f", 0)
            spans = [tr("{span} per {many}").format(span=span, many=many) for span in spans]
        return [self.label(self.prefix + span) for span in spans]
