"""Storing a result's styles and link with it, and bringing open layers up to date.

A format that cannot hold them gets sidecar files. Whatever takes a layer needs the main thread.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsMapLayer, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ...mixexp.files.writing import Unwritable, write_whole
from ..branding import NAME
from ..layers.link import PROPERTY, layer_file, link_file, link_of
from ..layers.result import Result
from ..translation import tr
from .destination import FileTable, Table
from .formats import FORMATS, namesakes, same_file
from .reads import read_at

RASTERS = (".tif", ".tiff", ".vrt", ".asc", ".img", ".nc", ".jp2")


def store_styles(result: Result, table: Table, model_file: Path) -> str:
    """Returns a remark if that fails. Call it before opening the layer to show.

    QGIS reads a GeoPackage without locks, and its queries can fail once that has been written to.
    """
    layer = table.open()
    if layer.isValid():
        result.link_and_style(layer, model_file)
        if isinstance(table, FileTable) and not table.format.database:
            try:
                return store_beside(layer, table.file)
            except Unwritable as error:
                advice = tr("A project that holds the layer keeps its link to the model.")
                return f"{error} {advice}"
        if _store_inside(layer) and link_of(table.open()) == link_of(layer):
            return ""
    return tr(
        "The styles and the link to the model could not be stored with {place}. A project that "
        "holds the layer keeps them."
    ).format(place=table)


def refresh(layers: Iterable[QgsMapLayer], table: Table) -> list[QgsVectorLayer]:
    """Have them read their sources again. Returns those that show the table."""
    showing = []
    for layer in layers:
        if not isinstance(layer, QgsVectorLayer) or layer.isEditable():
            continue
        if isinstance(table, FileTable):
            file = layer_file(layer)
            if file is None or not same_file(file, table.file):
                continue
            read = read_at("", layer.providerType(), layer.source())
            shows = not table.format.database or read.table.casefold() == table.table.casefold()
        else:
            shows = layer.providerType() == table.provider and table.is_at(layer.source())
            if not shows:
                continue
        layer.reload()
        if shows:
            layer.updateFields()
            layer.triggerRepaint()
            showing.append(layer)
    return showing


def own_sidecars(file: Path) -> list[Path]:
    """Those that were written for this file, and have not been changed since."""
    style = file.with_suffix(".qml")
    text = style.read_bytes() if style.is_file() else b""
    own = text and text == _signed(text.rpartition(b"<!--")[0], file)
    return [link_file(file), *[style] * bool(own)]


def store_beside(layer: QgsMapLayer, file: Path) -> str:
    """Returns a remark if the style could not go with the link."""
    style = file.with_suffix(".qml")
    # QGIS loads that one style for every layer of the name, whatever its format.
    others = [
        each for each in namesakes(file) if each.suffix.lower() in (".qml", *FORMATS, *RASTERS)
    ]
    if others:
        path, content = link_file(file), layer.customProperty(PROPERTY, "").encode()
    else:
        document = QDomDocument("qgis")
        layer.exportNamedStyle(document)
        path, content = style, _signed(document.toString(2).encode(), file)
    if content:
        write_whole(tr("The style"), {path: lambda stream: stream.write(content)})
    if not others:
        return ""
    return tr("No style is stored with {file}, because {other} has the same name.").format(
        file=file.name, other=others[0].name
    )


def _store_inside(layer: QgsVectorLayer) -> bool:
    manager = layer.styleManager()
    current, wanted = manager.currentStyle(), manager.styles()
    # Older QGIS would open a dialog to ask about each of these.
    for key, name, description in _stored(layer):
        if name in wanted or description == NAME:
            layer.deleteStyleFromDatabase(key)
    save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)  # renamed in 3.44
    for name in sorted(wanted, key=lambda name: name == current):
        manager.setCurrentStyle(name)
        save(name, NAME, name == current, "")
    return set(wanted) <= {name for _, name, _ in _stored(layer)}


def _stored(layer: QgsVectorLayer) -> list[tuple[str, str, str]]:
    """The layer's own styles, which QGIS lists before those of the other tables."""
    own, *lists, _ = layer.listStylesInDatabase()
    return list(zip(*lists))[: max(own, 0)]


def _signed(style: bytes, file: Path) -> bytes:
    digest = hashlib.sha256(style + file.suffix.lower().encode()).hexdigest()[:16]
    return style + f"<!-- {NAME} {digest} -->\n".encode()
