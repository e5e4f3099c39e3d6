"""A virtual screen for desktop QGIS."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def screen() -> Iterator[dict[str, str]]:
    """Yields the environment variables that put a Qt program on it."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1500x900x24"]
    command += ["-dpi", "96"]  # at which Qt's pixels are the mouse's
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = f":{next(iter(server.stdout or ())).strip()}"
            if shutil.which("openbox"):  # for title bars; it ends when the screen does
                env = {**os.environ, "DISPLAY": display}
                subprocess.Popen(
                    ["openbox"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
                )
            yield {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()
