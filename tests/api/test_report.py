from html.parser import HTMLParser

import geopandas
import numpy as np
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg

import mixexp
from mixexp import Change, InputError, Scenario
from mixexp.plots.maps import Basemap
from tests.api.known import bent, known_model
from tests.api.samples import PLACES, columns

AWKWARD = '<script>alert("é")</script> & $x^$'
LOWER = Scenario("Lower", [Change("a", "add", -2)])
NOWHERE = {"coords": None, "crs": None}
pytestmark = pytest.mark.oldest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def halves(a, b):
    return (a > 20).astype(int)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_the_report_stands_alone_and_keeps_text_as_text(path):
    data = columns()
    target, name = f"y {AWKWARD}", f"a {AWKWARD}"
    data.update({target: data["y"], name: data["a"], "ward": [f"w {AWKWARD}", "other"] * 30})
    known = known_model(data, bent, (name, "b"), target=target, leader=halves)
    effects = [
        known.what_if(
            data, Scenario(f"{step} {AWKWARD}", [Change(name, "add", step)]), weights="people",
            per=100, by="ward",
        )
        for step in (-2, -1)
    ]  # fmt: skip
    validation = mixexp.validate(data, target, [name, "b"], folds=2, preview=True, **PLACES)
    seen = []
    options = {"title": f"t {AWKWARD}", "credit": f"c {AWKWARD}", "names": "ward"}
    known.report(
        path, data, scenarios=effects, validation=validation, progress=seen.append, **options
    )
    page = Page(path)
    assert "script" not in page.tags
    assert len(page.links) > 5 and all(link.startswith("data:image/png") for link in page.links)
    for start in ("y", "a", "w", "t", "c", "-2"):
        assert f"{start} {AWKWARD}" in page.text
    comparison = effects[1].compare(effects[0])
    for sentence in (effects[0].sentence, comparison.sentence, validation.verdict, "2 regimes"):
        assert sentence in page.text
    fractions = [step.fraction for step in seen]
    assert fractions == sorted(fractions)
    with pytest.raises(InputError, match="validation is of other data"):
        known_model(data, bent).report(path, data, validation=validation)


def test_a_real_preview_is_labelled_and_gaps_are_told(model, data, path):
    data = {**data, "a": np.r_[np.nan, data["a"][1:]]}
    nothing = model.what_if(data, data)
    model.report(path, data, scenarios=[model.what_if(data, LOWER, by="kind"), nothing])
    text = Page(path).text
    for words in ("Preview", "has not been tested", "no prediction for 1 area", "kind: b vs a"):
        assert words in text
    assert "nan" not in text.split("Spatial What-If report")[1]


def test_plain_rings_give_the_same_maps_as_a_geodataframe(path):
    data = columns()
    centres = np.column_stack([data["east"], data["north"]])
    squares = shapely.box(*(centres - 400).T, *(centres + 400).T)
    frame = geopandas.GeoDataFrame(data, geometry=squares, crs="EPSG:27700")
    known = known_model(frame, lambda noise, a, b: 2 * a + b, leader=halves)
    known.report(path, frame)
    from_frame = Page(path).links
    known.report(path, data, shapes=[[[shapely.get_coordinates(square)]] for square in squares])
    assert Page(path).links == from_frame
    known.report(path, data)
    assert Page(path).links[0] != from_frame[0]


@pytest.mark.parametrize("winding", [1, -1])
def test_a_hole_is_empty_whichever_way_it_winds(winding):
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
    figure = Basemap([[[square, square[::winding] / 2]]], np.zeros((1, 2))).classes(np.ones(1))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    spots = figure.axes[0].transData.transform([[0, 0], [0.75, 0]]).astype(int)
    assert [bool((pixels[y, x] == 255).all()) for x, y in spots] == [True, False]


def test_without_places_there_are_no_maps_and_failures_keep_the_old_file(path, model, data):
    plain = known_model(data, bent, leader=halves, **NOWHERE)
    plain.report(path, data, scenarios=[plain.what_if(data, LOWER)])
    assert len(Page(path).links) == 1
    before = path.read_bytes()
    with pytest.raises(mixexp.Cancelled):
        plain.report(path, data, cancelled=lambda: True)
    with pytest.raises(InputError, match="another model"):
        plain.report(path, data, scenarios=[model.what_if(data, LOWER)])
    with pytest.raises(InputError, match="1 shapes for 60 rows"):
        plain.report(path, data, shapes=[None])
    with pytest.raises(InputError, match="could not be saved"):
        plain.report(path / "inside.html", data)
    assert path.read_bytes() == before
