"""The ZIP in qgis_process, timed from the command to the written file."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from scripts import package, profile, qgis_install

from . import layers
from .report import Record

MEUSE = ("dist", "soil", "ffreq")


def measure(name: str, seeds: Sequence[int]) -> list[Record]:
    """A fit for each seed, or none where QGIS is not installed."""
    if (qgis := qgis_install.present()) is None:
        return []
    described = layers.description(name)
    fit = [f"TARGET={described['target']}", *(f"INPUTS={each}" for each in described["inputs"])]
    with _running(qgis) as (home, run):
        source = layers.DATA / f"{name}.gpkg"
        if not source.exists():
            source = home / source.name
            layers.frame_of(name).to_file(source)
        fit.append(f"INPUT={source}")
        return [run("fit", *fit, f"SEED={seed}", f"OUTPUT={home}/{seed}.gpkg") for seed in seeds]


def measure_surface() -> Record:
    """Meuse's zinc on a grid of 2.2 m, of which a million cells have inputs."""
    if (qgis := qgis_install.present()) is None or not (layers.DATA / "meuse_dist.tif").exists():
        return {}
    with _running(qgis) as (home, run):
        model = f"MODEL={home}/zinc.mixexp"
        fit = [f"INPUT={layers.DATA}/meuse.gpkg", "TARGET=zinc", "FAMILY=4", "MAX_SWEEPS=500"]
        fit += [*(f"INPUTS={name}" for name in MEUSE), "CATEGORIES=soil", "CATEGORIES=ffreq"]
        run("fit", *fit, model, f"OUTPUT={home}/zinc.gpkg")
        grid = [f"RASTERS={layers.DATA}/meuse_{name}.tif" for name in MEUSE]
        grid += [f"FIELDS={';'.join(MEUSE)}", "CELL_SIZE=2.2", "THRESHOLD=500"]
        return run("surface", model, *grid, f"OUTPUT={home}/zinc.tif")


@contextmanager
def _running(qgis: qgis_install.Qgis) -> Iterator[tuple[Path, Callable[..., Record]]]:
    with TemporaryDirectory() as folder:
        home = Path(folder)
        profile.create(home, package.build_zip(home))
        env = {**qgis.env, "QGIS_CUSTOM_CONFIG_PATH": folder, "QT_QPA_PLATFORM": "offscreen"}

        def timed(*arguments: str) -> tuple[Record, str]:
            start, out, errors = perf_counter(), home / "out", home / "errors"
            with out.open("w") as stdout, errors.open("w") as stderr:
                command = [str(qgis.process), *arguments]
                process = subprocess.Popen(command, env=env, stdout=stdout, stderr=stderr)
                _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                raise RuntimeError(f"qgis_process failed:\n{out.read_text()}{errors.read_text()}")
            costs = {"seconds": perf_counter() - start, "gigabytes": usage.ru_maxrss / 1e6}
            return costs, out.read_text()

        timed("help", "whatif:fit")  # a new profile's first start sets it up
        starting = timed("help", "whatif:fit")[0]["seconds"]

        def run(algorithm: str, *parameters: str) -> Record:
            costs, printed = timed("--json", "run", f"whatif:{algorithm}", "--", *parameters)
            answer = json.loads(printed)
            found = {key.lower(): value for key, value in answer["results"].items()}
            found = {key: found[key] for key in ("converged", "cells") if key in found}
            return {
                **costs,
                **found,
                "starting_seconds": starting,
                "version": answer["qgis_version"],
            }

        yield home, run
