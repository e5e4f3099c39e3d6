"""One area's boxplots as a picture or a table."""

from __future__ import annotations

import csv
import math
from pathlib import Path

from ...mixexp.analysis.area import Area
from ...mixexp.plots.boxplots import area_figure, scaled_quantiles

FORMATS = {"png": "PNG image", "svg": "SVG drawing", "csv": "CSV table"}
HEADER = (
    "area", "target", "observed", "pred_mean", "pred_lo", "pred_hi", "input", "scale",
    "q10", "q25", "median", "q75", "q90", "probability_positive", "caveat",
)  # fmt: skip


def export_area(area: Area, title: str, path: Path, kind: str, *, per_sd: bool) -> None:
    if kind != "csv":
        area_figure(area, title, per_sd=per_sd).savefig(path, format=kind, dpi=200)
        return
    common = (title, area.target, area.observed, area.pred_mean, area.pred_lo, area.pred_hi)
    slope = "per standard deviation" if per_sd else "per unit"
    # The byte-order mark makes Excel read accented names properly.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for index, quantiles in enumerate(scaled_quantiles(area, per_sd)):
            scale = "between levels" if area.is_contrast[index] else slope
            effect = (area.effects[index], scale, *quantiles, area.probability_positive[index])
            writer.writerow(map(_cell, (*common, *effect, area.caveat)))


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"{value:.10g}" if math.isfinite(value) else ""
    # A spreadsheet would run these as formulas.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
