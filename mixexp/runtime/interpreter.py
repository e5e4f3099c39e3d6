"""Finds a Python for the workers. In QGIS on Windows and macOS, `sys.executable` is QGIS."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

PYTHON = re.compile(r"python[\d.]*[dtw]?(\.exe)?", re.IGNORECASE)
CREATE_NO_WINDOW = 0x08000000
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Interpreter(NamedTuple):
    program: Path
    home: str | None = None  # of its standard library, which a bundled Python cannot find alone

    def options(self) -> dict[str, Any]:
        """For starting it with no console, and out of reach of the terminal's Ctrl+C."""
        environment = {**os.environ, **ONE_THREAD}
        if self.home is not None:
            environment["PYTHONHOME"] = self.home
        windows = sys.platform == "win32"
        apart = {"creationflags": CREATE_NO_WINDOW} if windows else {"start_new_session": True}
        # Windows cannot delete a folder that a process is in.
        return {"env": environment, "cwd": self.program.parent, **apart}


def interpreters() -> list[Interpreter]:
    """Those worth trying, the likeliest first. Only a program named as Python is ever started."""
    if getattr(sys, "frozen", False):
        return []
    own, prefix = Path(sys.executable or sys.base_prefix), Path(sys.base_prefix)
    found = [Interpreter(own)] if PYTHON.fullmatch(own.name) else []
    if sys.platform == "win32":
        # OSGeo4W has apps/Python312/python.exe and bin/python3.exe; conda has the first kind.
        programs = [prefix / "python.exe", own.parent / "python3.exe"]
    else:
        # A macOS bundle's prefix is Contents/Frameworks, or formerly Contents/MacOS.
        folders = [prefix / "bin", prefix.parent / "MacOS", own.parent, own.parent / "bin"]
        names = ["python{}.{}".format(*sys.version_info), "python3"]
        programs = [folder / name for name in names for folder in folders]
    home = os.pathsep.join(dict.fromkeys([sys.base_prefix, sys.base_exec_prefix]))
    found += [Interpreter(program, home) for program in dict.fromkeys(programs) if program != own]
    return [each for each in found if os.path.isfile(each.program)]
