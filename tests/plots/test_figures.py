import io
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text

from mixexp.engines.convergence import ChainStatistics
from mixexp.engines.diagnostics import ChainDiagnostics
from mixexp.plots.boxplots import area_figure, values_sentence
from mixexp.plots.diagnostics import diagnostics_figure
from mixexp.plots.theme import DARK, LIGHT, wrapped
from mixexp.results.areas import Area

pytestmark = pytest.mark.oldest


def area_of(names, **changes):
    medians = np.linspace(-3, 3, len(names))
    area = Area(
        target="illness",
        effects=list(names),
        is_contrast=np.zeros(len(names), bool),
        input_sd=np.arange(2.0, len(names) + 2),
        quantiles=medians[:, None] + [-1, -0.4, 0, 0.5, 1.2],
        interval=medians[:, None] + [-1.3, 1.5],
        probability_positive=np.linspace(0, 1, len(names)),
        observed=12.5,
        pred_mean=11.234,
        pred_lo=10.1,
        pred_hi=12.4,
        sentence="A sentence.",
        caveat="",
    )
    return replace(area, **changes)


def part(figure, name):
    [artist] = figure.findobj(lambda artist: artist.get_gid() == name)
    return artist


def drawn_texts(figure):
    FigureCanvasAgg(figure).draw()
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text().strip()]


@pytest.mark.parametrize("per_sd", [False, True])
def test_boxes_whiskers_and_medians_stand_at_the_quantiles(per_sd):
    area = area_of("abc")
    figure = area_figure(area, per_sd=per_sd)
    steps = np.array([[2], [3], [4]]) if per_sd else 1
    expected = area.quantiles * steps
    whiskers = np.array(part(figure, "whiskers").get_segments())
    boxes = np.array([path.vertices[:2, 0] for path in part(figure, "boxes").get_paths()])
    medians = np.array(part(figure, "medians").get_segments())[:, 0, 0]
    np.testing.assert_allclose(whiskers[:, :, 0], area.interval * steps)
    np.testing.assert_allclose(boxes, expected[:, [1, 3]])
    np.testing.assert_allclose(medians, expected[:, 2])
    assert ("standard deviation" in figure.axes[0].get_xlabel().replace("\n", " ")) == per_sd


def test_colour_follows_the_sign_and_zero_stays_in_view():
    figure = area_figure(area_of("abc", quantiles=np.tile([5.0, 6, 7, 8, 9], (3, 1))))
    colours = [to_hex(colour) for colour in part(figure, "boxes").get_facecolor()]
    assert colours == [LIGHT.negative, LIGHT.unclear, LIGHT.positive]
    assert figure.axes[0].get_xlim()[0] < part(figure, "zero").get_xdata()[0] == 0


def test_a_dropped_input_keeps_its_row_and_shifts_no_other():
    area = area_of("abc")
    area.quantiles[1] = area.input_sd[1] = np.nan
    figure = area_figure(area)
    assert [line[0, 1] for line in part(figure, "whiskers").get_segments()] == [0, 2]
    assert "not used in the fit" in [text.get_text() for text in drawn_texts(figure)]


def test_dollars_and_backslashes_are_not_read_as_mathematics():
    name = r"$\nonsense$ cost"
    figure = area_figure(area_of([name, "b"], target=name, sentence=name), name)
    figure.savefig(io.BytesIO(), format="svg")
    assert sum(name in text.get_text() for text in drawn_texts(figure)) == 5


def test_25_long_names_are_whole_inside_the_figure_and_apart():
    names = [f"percentage_of_households_with_no_central_heating_in_2021_{n}" for n in range(25)]
    figure = area_figure(area_of(names), "An area")
    FigureCanvasAgg(figure).draw()
    labels = figure.axes[0].get_yticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert [label.get_text().replace("\n", "") for label in labels] == names
    assert min(box.x0 for box in boxes) >= 0
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert figure.axes[0].get_position().width > 0.5


@pytest.mark.parametrize("text", ["a_b_c_" * 20, "x" * 90, "ends_ with_ gaps " * 6, "tab_\tkept"])
def test_wrapping_loses_only_spaces(text):
    lines = wrapped(text, 20).split("\n")
    assert max(map(len, lines)) <= 20
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_values_are_rounded_to_suit_the_interval():
    assert "observed no, " in values_sentence(replace(area_of("a"), observed=0, yes_or_no=True))
    assert "observed 12.5, predicted 11.2" in values_sentence(area_of("a"))
    tiny = area_of("a", observed=np.nan, pred_mean=0.001234, pred_lo=0.0011, pred_hi=0.0014)
    assert "observed missing, predicted 0.00123" in values_sentence(tiny)


@pytest.fixture
def diagnostics():
    mixing = ChainStatistics(1.1, 50, 60, 0.5)
    traces = {"experts": np.array([[2, 2, 2, 3], [2, 2, 3, 2]]), "noise_scale": np.ones((2, 4))}
    return ChainDiagnostics(False, 100, traces, {"split": 0.25, "merge": np.nan}, mixing, mixing)


def test_diagnostics_show_traces_experts_and_acceptance(diagnostics):
    figure = diagnostics_figure(diagnostics)
    experts_trace, _, experts, acceptance = figure.axes
    assert [list(line.get_ydata()) for line in experts_trace.lines] == [[2, 2, 2, 3], [2, 2, 3, 2]]
    assert [bar.get_height() for bar in experts.patches] == [0.75, 0.25]
    assert [text.get_text() for text in acceptance.texts] == ["25.0%", "never tried"]


def test_figures_carry_the_caveat(diagnostics):
    area = area_of("ab", caveat=diagnostics.caveat)
    for figure in (area_figure(area), diagnostics_figure(diagnostics)):
        assert any("Not converged" in text.get_text() for text in drawn_texts(figure))


def test_all_text_is_light_in_the_dark_theme(diagnostics):
    for figure in (
        area_figure(area_of("ab"), theme=DARK),
        diagnostics_figure(diagnostics, theme=DARK),
    ):
        assert to_hex(figure.get_facecolor()) == DARK.background
        assert {to_hex(text.get_color()) for text in drawn_texts(figure)} <= {
            DARK.text,
            DARK.warning,
        }


def test_plots_load_neither_pyplot_nor_qt(pytestconfig):
    code = "import sys, mixexp.plots.boxplots, mixexp.plots.diagnostics; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert b"mixexp.plots.theme" in loaded
    assert b"pyplot" not in loaded and b"Qt" not in loaded
