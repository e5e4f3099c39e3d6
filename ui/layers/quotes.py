"""Rows that QGIS drops from a CSV file, without a word, because of a stray quotation mark."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...mixexp.readers import Findings, keeping
from ..translation import tr

# A whole cell in quotes, or else a quote that is not part of one.
QUOTED = re.compile(rb'(?<![^,;\t|\r\n]) *"[^"]*(?:""[^"]*)*" *(?![^,;\t|\r\n])|(")')


class Quotes:
    """Make it on the main thread."""

    def __init__(self, layer: QgsVectorLayer, file: Path | None, skipped: int) -> None:
        """The layer starts `skipped` lines into its file."""
        options = QUrlQuery(QUrl(layer.source()))
        quoting = not options.hasQueryItem("quote") or options.queryItemValue("quote") in '"%22'
        storage = layer.storageType() if layer.isValid() else ""
        is_csv = storage == "CSV" or (layer.providerType() == "delimitedtext" and quoting)
        self._file = file if is_csv and file is not None and file.is_file() else None
        self._skipped = skipped + int(options.queryItemValue("skipLines") or 0)
        self._count = layer.dataProvider().featureCount() if self._file else 0

    def require_closed(self, findings: Findings) -> None:
        if self._file is None:
            return
        lines = self._file.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()[self._skipped :]
        text = b"\n".join(lines)
        if self._count >= _rows(text) or b"\0" in text:  # the bytes of UTF-16 or a ZIP say nothing
            return
        stray = next((found for found in QUOTED.finditer(text) if found[1]), None)
        if stray is None:
            return
        rows = _rows(QUOTED.sub(b"_", text))
        if self._count < rows:
            problem = tr(
                'Line {line:,} of {file} has a stray quotation mark ("), so QGIS reads only '
                "{count:,} of its {rows:,} rows."
            ).format(
                line=self._skipped + text.count(b"\n", 0, stray.start()) + 1,
                file=self._file.name,
                count=self._count,
                rows=rows,
            )
            choice = keeping(tr("Use only the rows that were read"), "swallowed_rows")
            findings.unclear("swallowed_rows", problem, choice)


def _rows(text: bytes) -> int:
    """Below the header."""
    return sum(bool(line.strip(b",;\t| ")) for line in text.split(b"\n")) - 1
