"""Unloading the plugin while it holds a finished fit that could not be saved."""

import re

import pytest

from spatial_whatif import mixexp
from spatial_whatif.ui.jobs.saving import UNSAVED
from tests.plugin.support import fill, finish, press_preview
from tests.plugin.test_faults import room_for


@pytest.fixture
def unsaved(desktop, areas):
    dialog = fill(desktop, areas)
    with room_for(1000):
        press_preview(dialog)
        assert finish(dialog) is None and len(UNSAVED) == 1


def test_its_model_is_kept_and_the_user_is_told_where(host, plugin, unsaved):
    plugin.unload()
    file = re.search(r"model is in (.+\.mixexp)\. ", host.messageBar().currentItem().text())[1]
    assert mixexp.load(file).target == "illness" and not UNSAVED


def test_with_no_room_anywhere_the_user_is_told_that_it_is_lost(host, plugin, unsaved):
    with room_for(1000):
        plugin.unload()
    assert "It is lost" in host.messageBar().currentItem().text() and not UNSAVED
