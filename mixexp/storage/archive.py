"""A ZIP of one JSON header and numeric arrays. Nothing in it is ever run or unpickled."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..protocol import Array

HEADER = "model.json"
SUFFIX = ".npy"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file at `path` is replaced only once the new one is whole and on the disk."""
    path = path.resolve()
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_archive(path: Path, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=1, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(name + SUFFIX, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_header(archive: zipfile.ZipFile) -> Any:
    """None if there is none."""
    return json.loads(archive.read(HEADER)) if HEADER in archive.namelist() else None


def read_arrays(archive: zipfile.ZipFile, folder: str) -> dict[str, Array]:
    arrays = {}
    for name in archive.namelist():
        if name.startswith(f"{folder}/") and name.endswith(SUFFIX):
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                # Reading to the end is what makes zipfile verify the checksum.
                if member.read(1) or array.dtype.kind not in "biuf":
                    raise ValueError(f"{name} is not a numeric array")
            arrays[name[len(folder) + 1 : -len(SUFFIX)]] = array
    return arrays
