"""The cores and the Python of machines that are not here, from their layouts on disk."""

import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mixexp.errors import InputError
from mixexp.runtime.cores import machine_cores, usable_cores
from mixexp.runtime.interpreter import interpreters
from mixexp.runtime.workers import Workers, carry_on

pytestmark = pytest.mark.quick
VERSIONED = "python{}.{}".format(*sys.version_info)


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("groups", "limits", "cores"),
    [
        ("", {}, 6),
        ("0::/", {"cpu.max": "max 100000"}, 6),
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "900000 100000\n"}, 6),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"}, 1),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 6),
    ],
)
def test_cores_are_limited_by_affinity_and_by_quotas(tmp_path, monkeypatch, groups, limits, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    lay_out(tmp_path, {"proc/self/cgroup": groups})
    lay_out(tmp_path / "sys/fs/cgroup", limits)
    assert machine_cores(tmp_path) == cores


def test_a_callers_own_workers_have_one_core_each(monkeypatch):
    with ThreadPoolExecutor(1) as executor, Workers(1, executor) as workers:
        workers.submit(0, usable_cores)
        assert workers.results(carry_on) == [1] and usable_cores() == 2
    monkeypatch.setattr(multiprocessing, "parent_process", object)
    assert usable_cores() == 2
    monkeypatch.delenv("MIXEXP_CORES")
    assert usable_cores() == 1


@pytest.mark.parametrize("text", ["0", "two", "-1", "1.5"])
def test_a_bad_number_of_cores_is_named(monkeypatch, text):
    monkeypatch.setenv("MIXEXP_CORES", text)
    with pytest.raises(InputError, match="Set MIXEXP_CORES"):
        usable_cores()


def test_the_most_urgent_job_starts_first():
    order = []
    with Workers(1) as workers:
        for number, urgency in enumerate([1, 3, 1, 2]):
            workers.submit(number, order.append, number, urgency=urgency)
        workers.results(carry_on)
    assert order == [1, 3, 0, 2]


NESTED = "MacOS/qgis_process.app/Contents/MacOS/qgis_process"
LAYOUTS = {  # the platform, sys.executable, sys.base_prefix and the Python
    "OSGeo4W": ("win32", "bin/qgis-ltr-bin.exe", "apps/Python312", "apps/Python312/python.exe"),
    "OSGeo4W's bin": ("win32", "bin/qgis-bin.exe", "apps/Python39", "bin/python3.exe"),
    "OSGeo4W's qgis_process": (
        *("win32", "apps/qgis/bin/qgis_process.exe"),
        *("apps/Python312", "apps/Python312/python.exe"),
    ),
    "conda on Windows": ("win32", "Library/bin/qgis.exe", ".", "python.exe"),
    "macOS": ("darwin", "MacOS/QGIS-final-4_0_3", "Frameworks", f"MacOS/{VERSIONED}"),
    "macOS's qgis_process": ("darwin", NESTED, "Frameworks", f"MacOS/{VERSIONED}"),
    "older macOS": ("darwin", "MacOS/QGIS", "MacOS", "MacOS/bin/python3"),
    "Linux": ("linux", "bin/qgis", ".", f"bin/{VERSIONED}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_qgis_finds_its_own_python_and_gives_it_no_console(tmp_path, layout):
    platform, host, prefix, python = LAYOUTS[layout]
    lay_out(tmp_path, {host: ""})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "executable", str(tmp_path / host))
        for name in ("base_prefix", "base_exec_prefix"):
            patch.setattr(sys, name, str(tmp_path / prefix))
        without = interpreters()
        lay_out(tmp_path, {python: ""})
        [found] = interpreters()
        options = found.options()
    assert not without and found.program == tmp_path / python
    assert options["env"]["PYTHONHOME"] == str(tmp_path / prefix)
    assert options.get("creationflags") == (0x08000000 if platform == "win32" else None)


def test_a_frozen_program_has_no_python_to_start(monkeypatch):
    assert interpreters()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert not interpreters()
