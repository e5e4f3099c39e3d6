"""The files that hold a result's style and link, for formats that cannot."""

from __future__ import annotations

import hashlib
from pathlib import Path

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ...mixexp.files.writing import write_whole
from ..branding import NAME
from ..layers.link import PROPERTY, link_file
from ..translation import tr
from .formats import format_of, namesakes

RASTERS = (".tif", ".tiff", ".vrt", ".asc", ".img", ".nc", ".jp2")


def own_sidecars(file: Path) -> list[Path]:
    """Those that were written for this file, and have not been changed since."""
    style = file.with_suffix(".qml")
    text = style.read_bytes() if style.is_file() else b""
    own = text and text == _signed(text.rpartition(b"<!--")[0], file)
    return [link_file(file), *[style] * bool(own)]


def store_beside(layer: QgsVectorLayer, file: Path) -> str:
    """Returns a remark if the style could not go with the link."""
    style = file.with_suffix(".qml")
    # QGIS loads that one style for every layer of the name, whatever its format.
    others = [each for each in namesakes(file) if each.suffix.lower() == ".qml" or _is_layer(each)]
    if others:
        path, content = link_file(file), layer.customProperty(PROPERTY).encode()
    else:
        document = QDomDocument("qgis")
        layer.exportNamedStyle(document)
        path, content = style, _signed(document.toString(2).encode(), file)
    write_whole(tr("The style"), {path: lambda stream: stream.write(content)})
    if not others:
        return ""
    return tr("No style is stored with {file}, because {other} has the same name.").format(
        file=file.name, other=others[0].name
    )


def _is_layer(file: Path) -> bool:
    return format_of(file) is not None or file.suffix.lower() in RASTERS


def _signed(style: bytes, file: Path) -> bytes:
    digest = hashlib.sha256(style + file.suffix.lower().encode()).hexdigest()[:16]
    return style + f"<!-- {NAME} {digest} -->\n".encode()
