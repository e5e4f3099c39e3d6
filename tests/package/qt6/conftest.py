"""PyQt6 under the name `qgis.PyQt`, as QGIS 4 has it, with no QGIS behind it.

Qt's own classes stand in for QGIS's settings, icons and scroll area. Modules can import the rest
of QGIS's, but a test that reaches one fails.
"""

import os
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest


class Absent(type):
    def __getattr__(cls, name):
        return absent(name)

    def __call__(cls, *arguments, **options):
        pytest.fail(f"{cls.__name__} needs QGIS")


def absent(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return Absent(name, (), {})


def add_module(name, **members):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def start_qt():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    names = ("QtCore", "QtGui", "QtWidgets", "QtTest", "QtXml", "sip")
    core, gui, widgets, *_ = modules = [import_module(f"PyQt6.{name}") for name in names]
    widgets.QAction, widgets.QShortcut = gui.QAction, gui.QShortcut  # QGIS puts these two back
    add_module("qgis")
    add_module("qgis.PyQt", **dict(zip(names, modules)))
    sys.modules.update({f"qgis.PyQt.{name}": module for name, module in zip(names, modules)})
    profile = tempfile.TemporaryDirectory()
    add_module(
        "qgis.core",
        __getattr__=absent,
        QgsSettings=lambda: core.QSettings(f"{profile.name}/a", core.QSettings.Format.IniFormat),
        QgsApplication=SimpleNamespace(getThemeIcon=lambda name: gui.QIcon()),
    )
    add_module("qgis.gui", __getattr__=absent, QgsScrollArea=widgets.QScrollArea)
    for name in ("qgis.analysis", "osgeo"):
        add_module(name, __getattr__=absent)
    spec = spec_from_file_location("spatial_whatif", Path(__file__).parents[3] / "__init__.py")
    sys.modules["spatial_whatif"] = module_from_spec(spec)
    return widgets.QApplication([])


# `make test LEGS=qt6` gives these tests PyQt6, and a process of their own.
if find_spec("PyQt6") and not find_spec("qgis"):
    APPLICATION = start_qt()
else:
    collect_ignore_glob = ["*.py"]
