"""The command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import layers, methods
from .layers import ROOT

STUDIES = (
    "accuracy",
    "derivatives",
    "families",
    "speed",
    "large",
    "growth",
    "scenarios",
    "plans",
    "sites",
    "years",
    "trees",
    "convergence",
    "noise",
    "positive",
    "districts",
    "calibration",
    "estimates",
)

SWEEPS_VARIABLE = "BENCH_SWEEPS"  # takes `sweeps` to the processes that fit


@dataclass(frozen=True)
class Options:
    studies: Sequence[str] = STUDIES
    methods: Sequence[str] = methods.NAMES
    layers: Sequence[str] = layers.NAMES
    jobs: int = 1
    maps: int = 32
    sweeps: int | None = None
    output: Path = ROOT / "build" / "bench"


def parse(arguments: list[str] | None = None) -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Run the benchmarks beside the peers. Tables of layers by methods "
        "also show the results that earlier runs left in the output folder.",
    )
    add = parser.add_argument
    add("studies", nargs="*", metavar="STUDY", help=f"{', '.join(STUDIES)} (default: all)")
    add("--methods", nargs="+", choices=methods.NAMES, help="run only these")
    add("--layers", nargs="+", choices=layers.NAMES, help="only these, in studies that read layers")
    add("--jobs", type=_positive, help="fits to run at once, except in speed (default: 1)")
    add(
        "--maps",
        type=_positive,
        help=f"simulated maps in each study; growth has a third (default: {Options.maps})",
    )
    add("--sweeps", type=_positive, help="end our default fits here, for a shorter run")
    add("--output", type=Path, help="folder for the results (default: build/bench)")
    given = {name: value for name, value in vars(parser.parse_args(arguments)).items() if value}
    for study in given.get("studies", ()):
        if study not in STUDIES:
            parser.error(f"there is no study {study!r}: choose from {', '.join(STUDIES)}")
    return Options(**given)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number of 1 or more")
    return int(text)
