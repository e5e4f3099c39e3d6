"""What passes between a process and its workers, over pipes that only they hold."""

from __future__ import annotations

import io
import struct
import sys
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from ..protocol import Array

ENGINE = __name__.rsplit(".", 2)[0]  # inside QGIS, "spatial_whatif.mixexp"
GREETING = b"\nmixexp worker\n"  # a site's own start-up code may print before it
HEADER = struct.Struct("<cQ")  # a message's kind and length
READY, JOB, PROGRESS, RESULT = b"Y", b"J", b"P", b"R"
STANDARD = ("builtins", "collections", "copyreg", "functools", "math", "_operator", "operator")
# Anything else is the caller's own code, and importing that could run their script again.
IMPORTABLE = tuple(f"{name}." for name in (ENGINE, "numpy", "scipy", *STANDARD))

unpacked = ForkingPickler.loads


class Unsendable(Exception):
    """A worker could not rebuild the value."""


def _versions() -> bytes:
    sources = Path(__file__).parents[1].rglob("*.py")
    changed = max((source.stat().st_mtime_ns for source in sources), default=0)
    return repr((sys.version_info[:2], np.__version__, scipy.__version__, changed)).encode()


# A worker must have the same, or its draws could differ. An upgrade under a notebook changes them.
VERSIONS = _versions()


def framed(kind: bytes, body: bytes) -> bytes:
    return HEADER.pack(kind, len(body)) + body


def packed(value: Any) -> bytes:
    stream = io.BytesIO()
    try:
        _Packer(stream).dump(value)
    except Exception as error:  # each kind of value refuses in its own way
        raise Unsendable(str(error)) from error
    return stream.getvalue()


class _Packer(ForkingPickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            strides = None if value.flags.c_contiguous else value.strides
            return _array, (value.tobytes(), value.dtype.str, value.shape, strides)
        module = getattr(value, "__module__", None) if callable(value) else None
        if module is not None and not f"{module}.".startswith(IMPORTABLE):
            raise Unsendable(f"{value!r} is not the engine's")
        return NotImplemented


def _array(
    data: bytes, kind: str, shape: tuple[int, ...], strides: tuple[int, ...] | None
) -> Array:
    """With the strides that it had: they decide the order of sums, and so the last digits."""
    values = np.frombuffer(data, kind).reshape(shape)
    if strides is None:
        return values.copy()
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides)]
    memory = np.empty(sum(map(abs, reaches)) + values.itemsize, np.uint8)
    array: Array = np.ndarray(shape, kind, memory, -sum(min(0, each) for each in reaches), strides)
    array[...] = values
    return array
