"""Run as a program too, since matplotlib's list of fonts may be older than the font."""

import io
import os
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts

import mixexp
from mixexp.plots.boxplots import area_figure
from mixexp.plots.density import density_figure
from mixexp.plots.response import response_figure
from mixexp.plots.tree import tree_figure
from tests.api.samples import columns

TARGET, INPUT, KIND, TITLE = "长期患病率", "高齢者の割合", "地域", "東京都せたがや区" * 6


def figures():
    data = columns()
    table = {TARGET: 5 * np.abs(data["a"] - 20), INPUT: data["a"], KIND: ["都市", "农村"] * 30}
    model = mixexp.fit(table, TARGET, [INPUT, KIND], engine="variational", preview=True)
    return [
        area_figure(model.explain(table), TITLE),
        *(response_figure(model.response(table, name), TITLE) for name in (INPUT, KIND)),
        density_figure(model.density(table), TITLE),
        tree_figure(model.best_tree, TITLE),
    ]


def test_chinese_and_japanese_names_are_drawn_without_complaint(tmp_path):
    if not any("wqy-microhei" in path or "CJK" in path for path in findSystemFonts()):
        pytest.skip("needs a font such as Debian's fonts-wqy-microhei")
    done = subprocess.run(
        [sys.executable, "-m", "tests.plots.test_fonts"],
        env={**os.environ, "MPLCONFIGDIR": str(tmp_path)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    complaints = [line for line in done.stderr.splitlines() if "font cache" not in line]
    assert done.returncode == 0 and not complaints


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)  # of a letter that no font has
    settings = dict.copy(matplotlib.rcParams)
    for figure in figures():
        figure.savefig(io.BytesIO())
    assert dict.copy(matplotlib.rcParams) == settings
