"""The one way that a file reaches its place: whole, and never at the cost of an earlier one."""

from __future__ import annotations

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError

Writer = Callable[[BinaryIO], object]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LONGEST_REASON = 160  # characters; GDAL's may quote a page of SQL first
ADVICE = {
    **dict.fromkeys(NO_ROOM, "Check that the disk has room, or choose another."),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Choose a place that is writable."),
    **dict.fromkeys(
        (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL),
        "Check that the folder exists, and that the path is valid and not too long.",
    ),
    errno.EBUSY: "Close it in every program, QGIS included, or choose another name.",
    errno.EISDIR: "Choose another name.",
}


class Unwritable(InputError):
    """A result could not be saved. Whatever was there before is as it was."""


class Staging:
    """Files are written beside their destinations, and take their places when the block ends.

    Each goes in by one rename, so a killed run leaves the earlier file or the new one.
    """

    def __init__(self) -> None:
        self._steps: list[tuple[str, Path, Path | None]] = []
        self._last: list[Callable[[], None]] = []
        self._spares: list[Path] = []

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._commit()
        finally:
            for spare in self._spares:
                with suppress(OSError):
                    spare.unlink()

    @contextmanager
    def file(self, what: str, destination: Path) -> Iterator[Path]:
        """Where to write what is to become `destination`. `what` starts a sentence."""
        with blaming(what, destination):
            destination = destination.resolve()
            staged = self._beside(destination, "new")
            yield staged
            with staged.open("r+b") as stream:
                os.fsync(stream.fileno())
            self._steps.append((what, destination, staged))

    def remove(self, what: str, path: Path) -> None:
        """For a file that would be read as a part of the new ones."""
        if path.exists():
            self._steps.append((what, path, None))

    def then(self, step: Callable[[], None]) -> None:
        """Once the files are in place. If it fails, the earlier files come back."""
        self._last.append(step)

    def _beside(self, destination: Path, kind: str) -> Path:
        spare = _spare(destination, kind)
        self._spares.append(spare)
        with suppress(OSError):  # a private file must not become readable by being replaced
            shutil.copymode(destination, spare)
        return spare

    def _commit(self) -> None:
        earlier: dict[Path, Path] = {}
        for what, path, _ in self._steps:
            with blaming(what, path):
                _require_replaceable(path)
                # A lone rename needs no way back.
                if path.exists() and path not in earlier and len(self._steps) + len(self._last) > 1:
                    earlier[path] = shutil.copyfile(path, self._beside(path, "old"))
        done: list[Path] = []
        try:
            for what, path, staged in self._steps:
                with blaming(what, path):
                    path.unlink() if staged is None else staged.replace(path)
                done.append(path)
            for step in self._last:
                step()
        except BaseException:
            # The copies must outlast a failure to put them back.
            kept = [earlier[path] for path in done if path in earlier]
            self._spares = [spare for spare in self._spares if spare not in kept]
            for path in reversed(dict.fromkeys(done)):
                if path in earlier:
                    earlier[path].replace(path)
                else:
                    path.unlink()
            raise


def write_whole(what: str, writers: Mapping[Path, Writer], stale: Iterable[Path] = ()) -> None:
    with Staging() as staging:
        for path in stale:
            staging.remove(what, path)
        for path, write in writers.items():
            with staging.file(what, path) as staged, staged.open("wb") as stream:
                write(stream)


def require_writable(what: str, path: Path, *, in_place: bool = False) -> None:
    """Find out before long work that its result could not be kept. This makes the folder."""
    with blaming(what, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(exist_ok=False)
            path.unlink()
            return
        _spare(path, "new").unlink()  # a database needs the folder too, for its journal
        if not in_place:
            _require_replaceable(path)


@contextmanager
def blaming(what: str, destination: Path | str) -> Iterator[None]:
    """Turns a failure to write into an error that names the destination and fits the cause."""
    try:
        yield
    except (OSError, Unwritable) as error:
        cause = error.__cause__ if isinstance(error, Unwritable) else error
        reason = str(getattr(cause, "strerror", None) or cause).strip().rstrip(".")
        if len(reason) > LONGEST_REASON:
            reason = "…" + reason[-LONGEST_REASON:]
        advice = ADVICE.get(getattr(cause, "errno", 0), "")
        message = f"{what} could not be saved as “{destination}”: {reason}. {advice}"
        raise Unwritable(message.strip()) from cause


def _spare(destination: Path, kind: str) -> Path:
    """A new empty file, with a name short enough for any folder that Windows allows."""
    # Not with tempfile, which on Windows tries almost for ever in a folder that is not writable.
    spare = destination.with_name(f".{uuid.uuid4().hex[:6]}.{kind}")
    spare.touch(exist_ok=False)
    return spare


def _require_replaceable(path: Path) -> None:
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    try:
        path.rename(path)  # Windows refuses this for a file that is open, though it can be opened
    except PermissionError as error:
        raise OSError(errno.EBUSY, "it is in use") from error
