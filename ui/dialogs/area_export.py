"""One area's boxplots, response curve or distribution as a picture or a table."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from ... import mixexp
from ...mixexp import Area, Density, Ratios, Response
from ...mixexp.files.spreadsheet import write_csv
from ...mixexp.plots.boxplots import area_figure, scaled_quantiles
from ...mixexp.plots.contributions import Parts, contributions_figure
from ...mixexp.plots.density import density_figure
from ...mixexp.plots.ratios import ratios_figure
from ...mixexp.plots.response import response_figure
from ...mixexp.plots.trust import path_figure
from ..translation import tr

FORMATS = {"png": tr("PNG image"), "svg": tr("SVG drawing"), "csv": tr("CSV table")}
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
    own, rows = asdict(area.own) if area.own else {}, []
    for index, quantiles in enumerate(scaled_quantiles(area, per_sd)):
        scale = "between levels" if area.is_contrast[index] else slope
        effect = (area.effects[index], scale, *quantiles, area.probability_positive[index])
        rows.append((*common, *effect))
    rows = rows or [(*common, *[""] * (len(HEADER) - len(common) - 1))]  # a model with no inputs
    write_csv(path, (*HEADER, *own), [(*row, area.caveat, *own.values()) for row in rows])


def export_ratios(area: Area, ratios: Ratios, title: str, path: Path, kind: str) -> None:
    if kind != "csv":
        ratios_figure(area, title).savefig(path, format=kind, dpi=200)
        return
    header = ("area", "target", "measure", "input", "step", "median", "lo", "hi", "caveat")
    effects = zip(area.effects, ratios.steps, ratios.median, ratios.lo, ratios.hi)
    write_csv(path, header, [(title, area.target, ratios.name, *e, area.caveat) for e in effects])


def export_density(density: Density, title: str, path: Path, kind: str) -> None:
    if kind != "csv":
        density_figure(density, title).savefig(path, format=kind, dpi=200)
        return
    height = "probability" if density.counted else "density"
    inside = [any(low <= x <= high for low, high in density.pieces) for x in density.values]
    points = zip(density.values, density.heights, map(int, inside))
    rows = [(title, density.target, *point, density.caveat) for point in points]
    write_csv(path, ("area", "target", "value", height, "in_region", "caveat"), rows)


def export_response(curve: Response, title: str, path: Path, kind: str) -> None:
    if kind != "csv":
        response_figure(curve, title).savefig(path, format=kind, dpi=200)
        return
    header = ("area", "target", "input", "value", "pred_mean", "pred_lo", "pred_hi", "caveat")
    points = zip(curve.levels or curve.values.tolist(), curve.mean, curve.lo, curve.hi)
    write_csv(path, header, [(title, curve.target, curve.input, *p, curve.caveat) for p in points])


def export_parts(parts: Parts, caveat: str, title: str, path: Path, kind: str) -> None:
    if kind != "csv":
        heading = f"{title} ({caveat})" if caveat else title
        contributions_figure(parts, heading).savefig(path, format=kind, dpi=200)
        return
    rows = [(title, parts[0], *part, caveat) for part in parts[1].items()]
    write_csv(path, ("area", "target", "part", "value", "caveat"), rows)


def export_path(history: mixexp.Path, title: str, path: Path, kind: str) -> None:
    if kind != "csv":
        path_figure(history, title).savefig(path, format=kind, dpi=200)
        return
    header = ("area", "target", "time", "observed", "pred_mean", "pred_lo", "pred_hi", "caveat")
    points = zip(history.times, history.observed, history.mean, history.lo, history.hi)
    write_csv(path, header, [(title, history.target, *p, history.caveat) for p in points])
