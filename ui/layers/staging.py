"""Writing files so that a failure, or a killed run, leaves the earlier ones whole."""

from __future__ import annotations

import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...mixexp.errors import InputError
from ..translation import tr

# Left from an earlier file, these would be read as part of the new one.
JOURNALS = ("-wal", "-shm", "-journal")
SHAPEFILE_PARTS = (".shp", ".shx", ".prj", ".qpj", ".qix", ".sbn", ".sbx")
LONGEST_REASON = 120  # characters; GDAL's may quote a page of SQL first


class Staging:
    """Each file is written in a hidden folder beside its destination.

    They take their places together, if the `with` block ends without an error.
    """

    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._commit()
        finally:
            for folder in self._folders.values():
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def file(self, destination: Path) -> Iterator[Path]:
        """Where to write what is to become `destination`."""
        with blaming(destination):
            folder = destination.parent / f".{uuid.uuid4().hex[:12]}.partial"
            (folder / "new").mkdir(parents=True)
            self._folders[destination] = folder
            yield folder / "new" / destination.name
            for file in filter(Path.is_file, folder.rglob("*")):
                _secure(file)

    def _commit(self) -> None:
        moved: list[tuple[Path, Path]] = []
        try:
            for destination, folder in self._folders.items():
                with blaming(destination):
                    for here, there in _moves(destination, folder):
                        here.rename(there)
                        moved.append((here, there))
        except OSError:
            # The folders hold earlier files now, and must outlast a failure to put them back.
            folders, self._folders = self._folders, {}
            for here, there in reversed(moved):
                there.rename(here)
            self._folders = folders
            raise


@contextmanager
def blaming(destination: Path | str) -> Iterator[None]:
    """Turns a failure to write into an OSError that names `destination` and the remedy."""
    try:
        yield
    except (OSError, InputError) as error:
        cause = error.__cause__ or error  # the engine wraps the system's error
        reason = str(getattr(cause, "strerror", None) or cause).strip()
        if len(reason) > LONGEST_REASON:
            reason = "…" + reason[-LONGEST_REASON:]
        raise OSError(
            tr(
                "{destination} could not be written ({reason}). Check that the disk has room, that "
                "the folder can be written to, and that no other program is using the file."
            ).format(destination=destination, reason=reason)
        ) from error


def require_replaceable(file: Path) -> None:
    if not file.exists():
        return
    file.open("r+b").close()  # fails for a folder, a read-only file, or one that Windows has locked
    if file.suffix.lower() in (".gpkg", ".sqlite"):
        try:
            with closing(sqlite3.connect(file, timeout=0)) as database:
                database.execute("BEGIN IMMEDIATE")
        except sqlite3.DatabaseError as error:
            if "locked" in str(error):  # a damaged file may be replaced
                raise OSError(str(error)) from None


def _secure(file: Path) -> None:
    """Put the file on the disk, and fail if it may have been cut short."""
    # GDAL is silent when the last bytes do not fit. Then there is no room for one more either.
    size = file.stat().st_size
    with file.open("ab", buffering=0) as stream:
        stream.write(b"\0")
        stream.truncate(size)
        os.fsync(stream.fileno())


def _moves(destination: Path, folder: Path) -> list[tuple[Path, Path]]:
    """The earlier files go into `folder`, and then the new ones come out."""
    new = sorted((folder / "new").iterdir())
    names = {file.name for file in new} | {destination.name + end for end in JOURNALS}
    if destination.suffix.lower() == ".shp":
        names |= {destination.stem + suffix for suffix in SHAPEFILE_PARTS}
    earlier = [destination.with_name(name) for name in sorted(names)]
    for file in earlier:
        require_replaceable(file)
    aside = [(file, folder / file.name) for file in earlier if file.exists()]
    return aside + [(file, destination.with_name(file.name)) for file in new]
