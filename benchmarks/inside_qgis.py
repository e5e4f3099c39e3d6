"""A fit by the ZIP in qgis_process, timed from the command to the written layer."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from scripts import package, profile, qgis_install

from . import layers
from .report import Record


def measure(name: str, seeds: Sequence[int]) -> list[Record]:
    """A record for each seed, or none where QGIS is not installed."""
    qgis = qgis_install.present()
    if qgis is None:
        return []
    described = layers.description(name)
    fit = ["--json", "run", "whatif:fit", "--"]
    fit += [f"TARGET={described['target']}", *(f"INPUTS={each}" for each in described["inputs"])]
    with TemporaryDirectory() as home:
        source = layers.DATA / f"{name}.gpkg"
        if not source.exists():
            source = Path(home) / source.name
            layers.frame_of(name).to_file(source)
        fit.append(f"INPUT={source}")
        profile.create(Path(home), package.build_zip(Path(home)))
        env = {**qgis.env, "QGIS_CUSTOM_CONFIG_PATH": home, "QT_QPA_PLATFORM": "offscreen"}

        def timed(*arguments: str) -> tuple[float, str]:
            start = perf_counter()
            ended = subprocess.run(
                [str(qgis.process), *arguments], env=env, capture_output=True, text=True
            )
            if ended.returncode:
                raise RuntimeError(f"qgis_process failed:\n{ended.stdout}{ended.stderr}")
            return perf_counter() - start, ended.stdout

        timed("help", "whatif:fit")  # a new profile's first start sets it up
        starting, _ = timed("help", "whatif:fit")
        runs = [timed(*fit, f"SEED={seed}", f"OUTPUT={home}/{seed}.gpkg") for seed in seeds]
    return [
        {
            "seconds": seconds,
            "starting_seconds": starting,
            "converged": json.loads(printed)["results"]["CONVERGED"],
            "version": json.loads(printed)["qgis_version"],
        }
        for seconds, printed in runs
    ]
