"""One timed fit. Peak memory is that of whole processes, so each needs one of its own.

The engine is imported late, so that it counts towards no peer's memory and can be the release's.
"""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any

import numpy as np

from . import layers, methods
from .report import Record

CLICKS = 11


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, Record]:
    """The time includes starting any workers. Memory is the sum of each process's own peak."""
    wall, cpu = perf_counter(), process_time()
    result = work(*arguments, **options)
    wall, cpu = perf_counter() - wall, process_time() - cpu
    children = _children()
    return result, {
        "seconds": wall,
        "cpu_seconds": cpu + sum(seconds for seconds, _ in children),
        "peak_gb": (_peak_bytes() + sum(peak for _, peak in children)) / 1e9,
        "processes": 1 + len(children),
    }


def timed_fit(name: str, method: str, **options: Any) -> tuple[Any, Record]:
    layer = layers.read(name)
    module = methods.load(method)
    # A peer's derivatives are its fitted coefficients, so asking for them is asking for the fit.
    fit = module.fit if method in methods.OURS else module.derivatives
    fitted, record = timed(fit, layer, **options)
    return fitted, {"rows": len(layer.target), **record}


def measure(name: str, method: str, folder: Path, seed: int | None = None) -> Record:
    fitted, record = timed_fit(name, method, **({} if seed is None else {"seed": seed}))
    if method == "ours":
        record.update(describe(fitted, layers.read(name), folder / f"{name}.mixexp"))
    return record


def describe(model: Any, layer: layers.Layer, path: Path) -> Record:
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


def _click(model: Any, data: dict[str, layers.Array], row: int) -> float:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from mixexp.plots.boxplots import area_figure

    start = perf_counter()
    FigureCanvasAgg(area_figure(model.explain(data, row))).draw()
    return perf_counter() - start


def _children() -> list[tuple[float, int]]:
    """The CPU seconds and peak bytes of each living child. Only Linux tells them."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has ended
            stat = (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()
            if int(stat[1]) == os.getpid():
                peak = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
                ticks = int(stat[11]) + int(stat[12])
                found.append((ticks / os.sysconf("SC_CLK_TCK"), 1024 * int(peak)))
    return found


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
