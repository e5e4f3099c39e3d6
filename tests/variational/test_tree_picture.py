"""The picture of the best tree."""

import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mixexp.analysis.tree import Split
from mixexp.data.scaling import Scale
from mixexp.engines.variational.best_tree import BestTree
from mixexp.plots.tree import tree_figure
from mixexp.results.tree import Outline
from mixexp.wording.tree import Names

NAMES = Names(
    ["Rent $a$ $\\oops$", "Region: North"], [Scale(500, 100), None], "<b>Ill</b>", Scale(20, 5)
)


def tree(depths, *gates):
    """Gates see two inputs, two coordinates and a constant."""
    count = len(depths)
    return BestTree(
        depths=np.array(depths),
        bound=0.0,
        probability=0.8,
        rows=1000,
        columns=2,
        gates=np.array(gates, float).reshape(-1, 5),
        gate_centres=np.tile([0.0, 0, 0, 0, 1], (count - 1, 1)),
        extremes=np.array([[-2.0] * 5, [2.0] * 5]),
        coefficients=np.zeros((count, 3)),
        shares=np.full(count, 1 / count),
        means=np.full(count, 0.4),
        noise=np.full(count, 0.5),
    )


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ([2, 0, 0, 0, -6 * np.tanh(0.5)], Split("rent above 650?", [], 1)),
        ([-2, 0, 0, 1, 0], Split("rent above 500?", ["further south"], 0)),
        ([1, 0, 0, 0, 2.5], Split("higher rent?", [], 1)),  # the odds are even nowhere in the data
        ([-1.5, 0, -2, 2, 0], Split("further north-west?", ["lower rent"], 1)),
        ([0, -3, 0, 0, 1], Split("urban?", [], 0)),
        ([0.1, 0, 0, 0, 1], Split("Mostly by chance", [], None)),
    ],
)
def test_a_split_is_worded_in_the_users_units(gate, expected):
    names = replace(NAMES, labels=["rent", "urban"])
    assert Outline(tree([1, 1], gate), names).splits == [expected]


def test_a_pull_that_few_rows_could_give_by_luck_asks_no_question():
    best = tree([1, 1], [0, 0, 0.45, 0, 0])
    questions = [Outline(replace(best, rows=n), NAMES).splits[0].question for n in (100, 1000)]
    assert questions == ["Mostly by chance", "further east?"]


@pytest.mark.parametrize("depths", [[0], [1, 1], [1, 2, 4, 4, 4, 4], [3] * 4 + [4] * 8])
def test_boxes_show_text_as_typed_and_do_not_overlap(depths):
    best = tree(depths, *[[2, 1, 1, 1, 0]] * (len(depths) - 1))
    figure = tree_figure(Outline(best, NAMES), "$t^$")
    FigureCanvasAgg(figure).print_png(io.BytesIO())
    boxes = [text for text in figure.axes[0].texts if text.get_gid()]
    texts = [" ".join(text.get_text().split()) for text in boxes]
    assert sum("<b>Ill</b>: mean 22.0, noise sd 2.5" in text for text in texts) == len(depths)
    assert sum(NAMES.labels[0] in text for text in texts) == len(depths) - 1
    extents = [text.get_window_extent() for text in boxes]
    assert not any(a.overlaps(b) for a, b in combinations(extents, 2))
    assert all(figure.bbox.contains(*corner) for box in extents for corner in box.corners())


def test_logistic_leaves_show_a_probability():
    names = replace(NAMES, target="Landslide", target_scale=None)
    figure = tree_figure(Outline(tree([0]), names))
    assert figure.axes[0].texts[0].get_text() == "Expert 1: 100% of areas\nLandslide: 40%"
