"""Windows' rules for files, enforced on Linux: use the fixture `windows`.

Python's own calls are refused as Windows would refuse them. GDAL's cannot be, so with each
of Python's the files that the process has open are checked for length too.
"""

import errno
import os
import sys
from contextlib import contextmanager, suppress

import pytest

LONGEST_PATH, LONGEST_FOLDER = 259, 247
RULES = []  # the list of broken rules, while they are in force


def open_files():
    found = []
    for descriptor in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            found.append(os.readlink(f"/proc/self/fd/{descriptor}"))
    return [path for path in found if os.path.isfile(path)]


def absolute(path, folder=-1):
    start = os.readlink(f"/proc/self/fd/{folder}") if folder not in (-1, None) else os.getcwd()
    return os.path.join(start, os.fsdecode(path))


def require_short(path, longest=LONGEST_PATH):
    if len(path) > longest:
        raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified", path)


def require_closed(path):
    require_short(path)
    for held in open_files():
        if len(held) > LONGEST_PATH:
            RULES[-1].append(f"{held} is too long a path")
        if held == path or held.startswith(path + os.sep):
            raise PermissionError(errno.EACCES, "The file is being used by another process", path)


def audit(event, arguments):
    if not RULES:
        return
    if event == "os.rename":  # and os.replace
        require_closed(absolute(arguments[0], arguments[2]))
        require_closed(absolute(arguments[1], arguments[3]))
    elif event in ("os.remove", "os.rmdir"):
        require_closed(absolute(*arguments))
    elif event == "os.mkdir":
        require_short(absolute(arguments[0], arguments[2]), LONGEST_FOLDER)
    elif event == "open" and not isinstance(arguments[0], int):
        require_short(os.fsdecode(arguments[0]))
    elif event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
        folder = arguments[0] if os.path.isdir(arguments[0]) else os.path.dirname(arguments[0])
        if not os.access(folder, os.W_OK, effective_ids=True):
            RULES[-1].append(f"tempfile would try almost for ever in {folder}")


sys.addaudithook(audit)


@contextmanager
def windows_rules():
    RULES.append([])
    try:
        yield
    finally:
        broken = RULES.pop()
    assert not broken


@pytest.fixture
def windows():
    if sys.platform != "linux":
        pytest.skip("the open files are read from /proc")
    with windows_rules():
        yield
