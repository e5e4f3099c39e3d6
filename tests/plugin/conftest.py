"""Starts QGIS, in a throwaway profile, with this checkout as its `spatial_whatif`."""

import gc
import os
import sys
import tempfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest
from qgis.core import QgsApplication, QgsProject, QgsSettings, QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QThreadPool

from tests.plugin.support import Host, make_layer, run_fit, wait_until

PROFILE = tempfile.TemporaryDirectory()
os.environ.update(
    QT_QPA_PLATFORM="offscreen", PROJ_NETWORK="OFF", QGIS_CUSTOM_CONFIG_PATH=PROFILE.name
)
APPLICATION = QgsApplication([], True)
APPLICATION.initQgis()
sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))

spec = spec_from_file_location("spatial_whatif", Path(__file__).parents[2] / "__init__.py")
spatial_whatif = sys.modules["spatial_whatif"] = module_from_spec(spec)
spec.loader.exec_module(spatial_whatif)


@pytest.fixture(scope="session")
def host():
    return Host()


def pytest_unconfigure():
    # A layer that outlives QGIS's providers crashes Python at exit, and tracebacks hold some.
    for layer in [thing for thing in gc.get_objects() if type(thing) is QgsVectorLayer]:
        if not sip.isdeleted(layer) and sip.ispyowned(layer):
            sip.delete(layer)
    APPLICATION.exitQgis()


@pytest.fixture(autouse=True)
def slot_errors(monkeypatch):
    """An exception in a Qt slot reaches the user as a traceback, so it fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield
    if errors:
        raise errors[0]


@pytest.fixture
def project(host, tmp_path):
    project = QgsProject.instance()
    project.setFileName(str(tmp_path / "project.qgz"))
    yield project
    # As QGIS does on closing a project: a virtual layer that is being drawn reads other layers.
    host.canvas.stopRendering()
    QThreadPool.globalInstance().waitForDone(10_000)
    project.clear()
    QgsSettings().remove("spatial_whatif")
    host.messageBar().clearWidgets()


@pytest.fixture
def plugin(host, project):
    plugin = spatial_whatif.classFactory(host)
    plugin.initGui()
    yield plugin
    plugin.unload()
    wait_until(lambda: True)


@pytest.fixture
def desktop(plugin):
    return plugin.desktop


@pytest.fixture
def areas(project):
    return project.addMapLayer(make_layer())


@pytest.fixture
def result(desktop, areas):
    """A preview's layer, made through the dialog."""
    return run_fit(desktop, areas)
