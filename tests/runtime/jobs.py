"""Jobs for real workers to import."""

import os
import sys
import time
import warnings
from pathlib import Path

from mixexp.errors import InputError
from mixexp.runtime import job
from mixexp.runtime.cores import usable_cores


def where(*_):
    os.write(1, b" ")  # which must not reach the pipe
    time.sleep(0.02)
    return os.getpid()


def surroundings():
    return sorted(sys.modules), usable_cores()


def refuse():
    raise InputError("Not that field.")


def warn():
    warnings.warn("overflow here", RuntimeWarning, stacklevel=1)


def stay(folder=None):
    job.tell(0.25)
    if folder is not None:
        Path(folder, f"{os.getpid()}.busy").touch()
    while True:
        job.check()
        time.sleep(0.01)
