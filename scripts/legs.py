"""make test: runs its legs two at a time, and shows each one's output whole."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from .checks import LEGS
from .machine import BUILD, ROOT, SKIPPED, Command, SetupError, say

AT_ONCE = 2


@dataclass(frozen=True)
class Ending:
    name: str
    failed: bool
    seconds: float
    output: str

    @property
    def summary(self) -> str:
        gaps = [line for line in self.output.splitlines() if line.startswith(f"==> {SKIPPED}")]
        state = "FAILED" if self.failed else "incomplete" if gaps else "passed"
        head = f"{self.name:<12}{state:<12}{self.seconds:4.0f} s"
        return "\n".join([head, *(gap.replace("==>", "   ", 1) for gap in gaps)])


def main(names: Sequence[str]) -> None:
    unknown = [name for name in names if name not in LEGS]
    if unknown:
        raise SetupError(f"There is no leg “{unknown[0]}”. Choose among: {' '.join(LEGS)}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each leg has one core
    if len(names) == 1:
        LEGS[names[0]]()
    else:
        commands = {name: [sys.executable, "-m", "scripts", "test", name] for name in names or LEGS}
        run_all(commands, BUILD / "logs")


def run_all(commands: Mapping[str, Command], logs: Path) -> None:
    logs.mkdir(parents=True, exist_ok=True)
    say(f"Running {', '.join(commands)}. Each is shown when it ends; follow them in {logs}.")
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        legs = [pool.submit(_run, name, command, logs) for name, command in commands.items()]
        for leg in as_completed(legs):
            ending = leg.result()
            print(f"\n{f' {ending.name} ':#^80}\n{ending.output}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl+C ends the running legs; start no more
    endings = [leg.result() for leg in legs]
    print(*(ending.summary for ending in endings), sep="\n", flush=True)
    failed = [ending.name for ending in endings if ending.failed]
    if failed:
        raise SetupError(f"To repeat what failed: make test LEGS='{' '.join(failed)}'")


def _run(name: str, command: Command, logs: Path) -> Ending:
    path, started = logs / f"{name}.log", time.monotonic()
    with path.open("wb") as log:
        status = subprocess.run(command, cwd=ROOT, stdout=log, stderr=log).returncode
    return Ending(name, status != 0, time.monotonic() - started, path.read_text("utf-8", "replace"))
