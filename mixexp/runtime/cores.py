"""How many cores a fit may keep busy."""

from __future__ import annotations

import math
import multiprocessing
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from . import job

VARIABLE = "MIXEXP_CORES"


def usable_cores() -> int:
    if job.inside():
        return 1
    if given := os.environ.get(VARIABLE, "").strip():
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"Set {VARIABLE} to a whole number of 1 or more, not {given!r}.")
        return int(given)
    # A caller who runs fits in a pool has already shared out the cores.
    return machine_cores() if multiprocessing.parent_process() is None else 1


def machine_cores(root: Path = Path("/")) -> int:
    """Those that the process may run on, or fewer if its container has a quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min([len(affinity(0)) if affinity else os.cpu_count() or 1, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Of the process's control group and those above it, in either version of cgroups."""
    mount = root / "sys/fs/cgroup"
    for line in _read(root / "proc/self/cgroup").splitlines():
        controllers, _, name = line.partition(":")[2].partition(":")
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            words = []
            if not controllers:
                words = _read(mount / group / "cpu.max").split()
            elif "cpu" in controllers.split(","):
                files = (f"cpu.cfs_{each}_us" for each in ("quota", "period"))
                words = [_read(mount / "cpu" / group / file) for file in files]
            if len(words) == 2 and all(word.isdecimal() and int(word) for word in words):
                yield math.ceil(int(words[0]) / int(words[1]))


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""
