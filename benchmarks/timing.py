"""One timed fit. Peak memory is the whole process's, so each needs a process of its own."""

from __future__ import annotations

import resource
import sys
from dataclasses import asdict
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mixexp.plots.boxplots import area_figure

from . import layers, methods
from .accuracy import predict_fold
from .report import Record

CLICKS = 11


def measure(name: str, method: str, folder: Path) -> Record:
    layer = layers.read(name)
    module = methods.load(method)
    # A peer's derivatives are its fitted coefficients, so asking for them is asking for the fit.
    fit = module.fit if method in methods.OURS else module.derivatives
    wall, cpu = perf_counter(), process_time()
    fitted = fit(layer)
    record: Record = {
        "rows": len(layer.target),
        "seconds": perf_counter() - wall,
        "cpu_seconds": process_time() - cpu,
        "peak_gb": _peak_bytes() / 1e9,
    }
    if method == "ours":
        record.update(_describe(fitted, layer, folder / f"{name}.mixexp"))
    if method == "variational":
        record["converged"] = fitted.diagnostics.converged
        record["log_scores"] = {each: _log_score(name, each) for each in (method, "ols")}
    return record


def _describe(model: Any, layer: layers.Layer, path: Path) -> Record:
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)
    data = layer.columns()
    rows = np.linspace(0, len(layer.target) - 1, CLICKS, dtype=int)
    clicks = [_click(model, data, int(row)) for row in rows]
    diagnostics = model.diagnostics
    return {
        "converged": diagnostics.converged,
        "sweeps": diagnostics.sweeps,
        "predictions": asdict(diagnostics.predictions),
        "derivatives": asdict(diagnostics.derivatives),
        "r_squared": model.r_squared,
        "file_mb": path.stat().st_size / 1e6,
        "first_click_seconds": clicks[0],
        "click_seconds": median(clicks),
    }


def _log_score(name: str, method: str) -> float:
    """On one held-out fold, in the units of the accuracy study."""
    densities = predict_fold(name, method, 0).log_density
    return float(densities.mean() + np.log(layers.read(name).target.std()))


def _click(model: Any, data: dict[str, layers.Array], row: int) -> float:
    start = perf_counter()
    FigureCanvasAgg(area_figure(model.explain(data, row))).draw()
    return perf_counter() - start


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
