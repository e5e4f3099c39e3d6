"""What a model keeps of bounds and margins of error."""

import zipfile

import numpy as np
import pytest

import mixexp
from mixexp.plots.boxplots import values_sentence
from tests.api.samples import PLACES, columns


@pytest.fixture(scope="module")
def data():
    data = columns()
    hidden = ["<27.125" if value < 27.125 else value for value in data["y"]]
    return {**data, "y": hidden, "moe": 60 / np.sqrt(data["people"])}


@pytest.fixture(scope="module")
def model(data):
    options = {"censored": (None, 60), "margin": "moe", "preview": True, "chains": 2}
    return mixexp.fit(data, "y", ["a", "b"], **options, **PLACES)


def test_a_saved_model_continues_as_the_fitted_one_does(model, data, tmp_path):
    model.save(tmp_path / "m.mixexp")
    opened = mixexp.load(tmp_path / "m.mixexp")
    assert opened.options == model.options and opened.options["censored"] == (None, 60)
    ours, theirs = (each.resume(max_sweeps=20).log_density(data) for each in (model, opened))
    assert np.isfinite(ours).all() and np.array_equal(ours, theirs)


def test_a_shared_model_reads_bounds_but_holds_none(model, data, tmp_path):
    model.share(tmp_path / "m.mixexp")
    with zipfile.ZipFile(tmp_path / "m.mixexp") as archive:
        assert not [name for name in archive.namelist() if name.startswith("training")]
        assert b"27.125" not in archive.read("model.json")
    exact = (columns()["y"] >= 27.125) & (columns()["y"] < 60)
    assert np.array_equal(np.isfinite(mixexp.load(tmp_path / "m.mixexp").observed(data)), exact)


def test_a_goal_beyond_a_percentages_limits_is_refused():
    data = {**columns(), "y": columns()["y"] + 25}
    model = mixexp.fit(data, "y", ["a"], per=100, preview=True, chains=1)
    assert model.goal_seek(data, "a", 100).probability >= 0
    for goal in (101, -1):
        with pytest.raises(mixexp.InputError, match="from 0 to 100"):
            model.goal_seek(data, "a", goal)


def test_r_squared_is_about_what_it_would_be_with_nothing_hidden():
    rng = np.random.default_rng(0)
    a = rng.normal(size=300)
    y = 20 + a + rng.normal(size=300)
    data = {"a": a, "y": np.clip(y, 19.5, 21)}
    model = mixexp.fit(data, "y", ["a"], censored=(19.5, 21), preview=True, chains=1)
    assert model.r_squared == pytest.approx(np.corrcoef(a, y)[0, 1] ** 2, abs=0.15)


def test_an_average_over_bounds_is_not_called_missing(model, data):
    assert "observed only in part" in values_sentence(model.explain_group(data))


def test_a_zero_is_not_given_as_a_range():
    data = {**columns(), "y": columns()["y"] * (np.arange(60) % 4 > 0)}
    model = mixexp.fit(data, "y", ["a"], family="positive", preview=True, chains=1)
    assert "to be 0 (" in model.density(data, 1).sentence


@pytest.mark.filterwarnings("ignore:The fit")
def test_a_pile_at_100_per_cent_does_not_take_the_mean():
    rng = np.random.default_rng(0)
    a = rng.normal(size=200)
    data = {"a": a, "pct": 100 - np.maximum(1 + 4 * a + rng.normal(0, 5, 200), 0)}
    model = mixexp.fit(data, "pct", ["a"], chains=1, max_sweeps=30)
    assert model.predict(data)["pred_mean"].mean() == pytest.approx(data["pct"].mean(), abs=0.4)
