"""A ZIP of one JSON header and numeric arrays. Nothing in it is ever run or unpickled."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from ..protocol import Array

HEADER = "model.json"
SUFFIX = ".npy"
DIGESTS = "sha256.json"
MAX_BYTES = 4 * 2**30  # unpacked
# A model is compressed only if it is this small, so no small file may unpack to much.
MAX_COMPRESSED_BYTES = 16 * 2**20
OVERHEAD = 512  # bytes, at most, of an array's preamble and digest
MAX_LENGTH = 10**8  # of an axis. An array with no values could otherwise declare any


def write_archive(file: BinaryIO, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    text = json.dumps(header, indent=1, allow_nan=False).encode()
    size = len(text) + sum(array.nbytes + OVERHEAD for array in arrays.values())
    if size > MAX_BYTES:
        raise OSError(f"it is over the limit of {MAX_BYTES // 2**30} GB")
    method = zipfile.ZIP_DEFLATED if size <= MAX_COMPRESSED_BYTES else zipfile.ZIP_STORED
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        digests = {}
        for name, content in chain([(HEADER, text)], map(_packed, arrays.items())):
            digests[name] = hashlib.sha256(content).hexdigest()
            archive.writestr(name, content)
        archive.writestr(DIGESTS, json.dumps(digests, indent=1))


def read_header(archive: zipfile.ZipFile) -> Any:
    return json.loads(_content(archive, archive.getinfo(HEADER)))


def read_arrays(archive: zipfile.ZipFile) -> dict[str, Array]:
    """A ZIP's own checksums are made anew by whatever edits it, so the digests are checked too."""
    digests, arrays = json.loads(_content(archive, archive.getinfo(DIGESTS))), {}
    for name in dict.fromkeys([HEADER, *digests]):
        content = _content(archive, archive.getinfo(name))
        if hashlib.sha256(content).hexdigest() != digests[name]:
            raise ValueError(f"{name} has been changed")
        if name != HEADER:
            arrays[name.removesuffix(SUFFIX)] = _array(content)
    return arrays


def _packed(named: tuple[str, Array]) -> tuple[str, bytes]:
    name, array = named
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return name + SUFFIX, stream.getvalue()


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # With other methods, or with no size given, zipfile unpacks first and measures afterwards.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _array(content: bytes) -> Array:
    """Made from the bytes that are there, where np.load would first allocate the shape declared."""
    stream = io.BytesIO(content)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("unknown kind of array")
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf" or not all(0 <= length <= MAX_LENGTH for length in shape):
        raise ValueError("not a numeric array")
    values = np.frombuffer(content, dtype, offset=stream.tell()).copy()
    return values.reshape(shape, order="F" if by_column else "C")
