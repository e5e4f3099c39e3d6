"""Writing that leaves earlier files whole if it fails."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError

Writer = Callable[[BinaryIO], object]


def write_whole(what: str, writers: Mapping[Path, Writer]) -> None:
    """No file is replaced until all the new ones are on the disk. `what` starts a sentence."""
    partials: dict[Path, Path] = {}
    try:
        for path, write in writers.items():
            partials[path] = path.resolve().parent / f".mixexp-{uuid.uuid4().hex}.partial"
            with partials[path].open("xb") as file:
                # A file that was private must not become readable by being replaced.
                with suppress(OSError):
                    shutil.copymode(path, partials[path])
                write(file)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path.resolve())
    except OSError as error:
        raise unwritable(what, path, error) from error
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def unwritable(what: str, path: Path, error: OSError) -> InputError:
    return InputError(
        f"{what} could not be saved as “{path}”: {error.strerror or error}. Choose a folder that "
        "exists, has room and can be written to, and close any program that has the file open."
    )
