"""Looks at real processes, through Linux's /proc."""

import time
from pathlib import Path

import pytest

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")


def _read(pid, name):
    try:
        return Path("/proc", str(pid), name).read_text(errors="replace")
    except OSError:
        return ""


def _status(pid):
    return _read(pid, "stat").rpartition(")")[2].split() or ["Z", "0"]


def alive(pid):
    return _status(pid)[0] != "Z"


def workers_of(parent):
    pids = [int(each.name) for each in Path("/proc").iterdir() if each.name.isdecimal()]
    children = [pid for pid in pids if _status(pid)[1] == str(parent)]
    return [pid for pid in children if "runtime/launch.py" in _read(pid, "cmdline")]


def libraries_of(pid):
    return _read(pid, "maps")


def eventually(condition, seconds=120):
    """Its first true value. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
