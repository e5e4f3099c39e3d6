"""Writes a run's outputs so that all of them arrive, whole, or none does."""

from __future__ import annotations

import filecmp
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsProcessingUtils, QgsVectorFileWriter

from ...mixexp.files.writing import NO_ROOM, Staging, blaming
from ..layers.rows import Rows, fill
from ..translation import tr
from . import datasets
from .destination import FileTable, PlainFile, Table
from .formats import JOURNALS, parts_of
from .server import ServerTable
from .styles import own_sidecars

MEGABYTE = 2**20
LONGEST_STEM = 100  # of a draft, whose path Windows limits too


@contextmanager
def writing() -> Iterator[Writer]:
    # The staging ends first: a database commits once the files are in place.
    with ExitStack() as stack, Staging() as staging:
        writer = Writer(stack, staging)
        yield writer
        writer.deliver()


class Writer:
    """GDAL writes each table to a draft in the temporary folder, which is read back first."""

    def __init__(self, stack: ExitStack, staging: Staging) -> None:
        self._stack, self._staging = stack, staging
        self._drafts: dict[Path, tuple[FileTable, Path]] = {}
        self._names: dict[Path, list[str]] = {}  # of the tables in each draft

    def file(self, destination: PlainFile) -> AbstractContextManager[Path]:
        """Where to write it."""
        return self._staging.file(destination.what, destination.file)

    def remove(self, destination: PlainFile, stale: Sequence[Path]) -> None:
        """Files that would be read as parts of it."""
        for path in stale:
            self._staging.remove(destination.what, path)

    def table(self, destination: Table, rows: Rows) -> None:
        with blaming(destination.what, str(destination)):
            if isinstance(destination, ServerTable):
                self._finish_with(destination, self._stack.enter_context(destination.staged(rows)))
                return
            destination.check()  # the work may have been long
            if destination.file not in self._drafts:
                self._drafts[destination.file] = destination, self._new_draft(destination)
            draft = self._drafts[destination.file][1]
            self._names.setdefault(draft, []).append(destination.table)
            with _blaming_the_disk(draft.parent):
                _write_draft(draft, destination, rows.for_driver(destination.format.driver))

    def deliver(self) -> None:
        for destination, draft in self._drafts.values():
            with blaming(destination.what, str(destination)):
                if destination.in_place:
                    self._merge(destination, draft)
                else:
                    self._copy(destination, draft)

    def _new_draft(self, destination: FileTable) -> Path:
        folder = Path(QgsProcessingUtils.tempFolder(), uuid.uuid4().hex[:8])
        folder.mkdir(0o700)
        self._stack.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder / f"{destination.file.stem[:LONGEST_STEM]}{destination.format.suffix}"

    def _merge(self, destination: FileTable, draft: Path) -> None:
        file = destination.file
        dataset = self._stack.enter_context(datasets.transaction(file))

        def commit() -> None:
            with _blaming_the_disk(file.parent, file, draft):
                datasets.commit(dataset)

        with _blaming_the_disk(file.parent, file, draft):
            datasets.copy_tables(draft, self._names[draft], dataset, destination.format.options)
        self._finish_with(destination, commit)

    def _copy(self, destination: FileTable, draft: Path) -> None:
        what, file = destination.what, destination.file
        if draft.is_dir():
            file.mkdir(exist_ok=True)
            new = {file / part.name: part for part in draft.iterdir()}
        else:
            case = str.upper if file.suffix.isupper() else str.lower
            new = {file.with_suffix(case(part.suffix)): part for part in parts_of(draft)}
            new[file] = draft
        changed = [p for p in new if not (p.is_file() and filecmp.cmp(p, new[p], shallow=False))]
        stale = [part for part in parts_of(file) if part not in new] + own_sidecars(file)
        if destination.format.database:
            stale += [file.with_name(file.name + end) for end in JOURNALS]
        # Several files cannot change at once, and old shapes beside new rows would open without
        # complaint. So the main file steps out until the rest are in.
        if len(changed) > 1 and file in new:
            stale.append(file)
            changed = list(new)
        for path in stale:
            self._staging.remove(what, path)
        for path in changed:
            with self._staging.file(what, path) as staged:
                shutil.copyfile(new[path], staged)

    def _finish_with(self, destination: Table, step: Callable[[], object]) -> None:
        def finish() -> None:
            with blaming(destination.what, str(destination)):
                step()

        self._staging.then(finish)


def _write_draft(draft: Path, destination: FileTable, rows: Rows) -> None:
    kind, options = destination.format, QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = kind.driver, destination.table
    options.fileEncoding = destination.encoding
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(kind.driver)
    options.layerOptions = [*kind.options, *QgsVectorFileWriter.defaultLayerOptions(kind.driver)]
    if draft.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    sink = QgsVectorFileWriter.create(
        str(draft), rows.fields, rows.wkb_type, rows.crs, QgsCoordinateTransformContext(), options
    )
    if sink.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(sink.errorMessage())
    count = fill(sink, rows.features)
    # GDAL writes much of a file as it closes, and is silent if the last bytes do not fit.
    for part in filter(Path.is_file, draft.parent.rglob("*")):
        size = part.stat().st_size
        with part.open("ab", buffering=0) as stream:
            stream.write(b"\0")
            stream.truncate(size)
    kept = datasets.rows_in(draft, destination.table if kind.database else "")
    if kept < count:
        message = tr("this format kept only {kept:,} of the {count:,} rows. Choose a GeoPackage")
        raise OSError(message.format(kept=kept, count=count))


@contextmanager
def _blaming_the_disk(folder: Path, *needed: Path) -> Iterator[None]:
    """GDAL's errors seldom say that the disk is full, so see whether it is."""
    try:
        yield
    except OSError as error:
        cause = error if error.errno in NO_ROOM else _lack_of_room(folder, needed or [folder])
        if cause is None:
            raise
        reason = tr("there is no room in “{folder}”").format(folder=folder)
        raise OSError(cause.errno, reason) from error


def _lack_of_room(folder: Path, needed: Sequence[Path]) -> OSError | None:
    """SQLite takes back what it could not finish, so the trial is larger than what is there."""
    files = [file for path in needed for file in (path, *path.rglob("*")) if file.is_file()]
    trial = folder / f".{uuid.uuid4().hex[:6]}.new"
    try:
        with trial.open("xb") as stream:
            for _ in range(sum(file.stat().st_size for file in files) // MEGABYTE + 4):
                stream.write(bytes(MEGABYTE))
    except OSError as error:
        return error if error.errno in NO_ROOM else None
    finally:
        trial.unlink(missing_ok=True)
    return None
