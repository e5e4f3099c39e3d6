"""The Qt names in all of the plugin, including the parts that cannot run without QGIS 4."""

import ast
import sys
from functools import reduce

import pytest

from scripts.machine import ROOT

GONE = ("exec_", "print_", "globalPos", "posF", "toTime_t")


def faults(source):
    tree, known = ast.parse(source), {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            if "PyQt" in ast.unparse(node) and not ast.unparse(node).startswith("from qgis.PyQt"):
                yield ast.unparse(node)
            elif "PyQt" in ast.unparse(node):
                known.update({a.asname or a.name: (node.module, a.name) for a in node.names})
    for node in ast.walk(tree):
        if isinstance(node, (ast.Name, ast.Attribute)):
            first, *rest = parts = ast.unparse(node).split(".")
            if parts[-1] in GONE:
                yield ast.unparse(node)
            elif first in known and all(part.isidentifier() for part in rest):
                module, name = known[first]
                try:
                    reduce(getattr, [name, *rest], sys.modules[module])
                except AttributeError:
                    yield ast.unparse(node)


def test_every_qt_name_exists_in_pyqt6():
    paths = [ROOT / "plugin.py", *ROOT.glob("ui/**/*.py")]
    found = [f"{path}: {fault}" for path in paths for fault in faults(path.read_text("utf-8"))]
    assert len(paths) > 20 and not found


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("from qgis.PyQt.QtCore import Qt; Qt.AlignLeft", "Qt.AlignLeft"),
        ("from qgis.PyQt.QtCore import QRegExp; QRegExp('')", "QRegExp"),
        ("from PyQt5.QtCore import Qt", "from PyQt5.QtCore import Qt"),
        ("dialog.exec_()", "dialog.exec_"),
    ],
)
def test_what_only_qt5_has_is_caught(source, fault):
    assert list(faults(source)) == [fault]
