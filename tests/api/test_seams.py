"""A new engine is one folder and one line, and a new option one row."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import mixexp
from mixexp import Change, Scenario
from mixexp.engines import ENGINES
from mixexp.engines.base import Engine, Method, Unsupported
from mixexp.engines.diagnostics import Diagnostics
from tests.api.samples import PLACES, columns, outcomes


@dataclass(frozen=True)
class Line:
    """The bootstrap of a straight line: its run, and its draws."""

    slopes: np.ndarray  # (chain, draw, column), then the noise's sd

    draws = property(lambda self: self)
    shape = property(lambda self: self.slopes.shape[:2])

    def to_arrays(self):
        return {"slopes": self.slopes}

    def without_rows(self, rows):
        return self

    def mean(self, rows):
        return self.slopes[..., :-1] @ rows.inputs.T

    def gradient(self, rows):
        return np.repeat(self.slopes[:, :, None, :-1], len(rows), axis=2)

    def log_density(self, rows, target):
        return stats.norm.logpdf(target, self.mean(rows), self.slopes[..., -1:])

    def observations(self, rows, levels):
        return stats.norm.ppf(levels[..., None], self.mean(rows), self.slopes[..., -1:])

    def shares(self, rows):
        return np.ones((*self.shape, len(rows), 1))


class Exact(Diagnostics):
    approximate, rule, findings = False, "It always converges.", ()
    _meets_rule, _reason = True, "its draws are independent"


def sample(rows, target, settings, control, previous=None, *, classes=0, basis=None):
    def draw(chosen):
        slopes, squares, *_ = np.linalg.lstsq(rows.inputs[chosen], target[chosen], rcond=None)
        return [*slopes, np.sqrt(squares[0] / len(rows))]

    random = np.random.default_rng(settings.seed)
    chosen = random.integers(len(rows), size=(settings.chains, 50, len(rows)))
    return Line(np.apply_along_axis(draw, 2, chosen))


def check(settings, rows, classes):
    if not settings.kind.measured:
        raise Unsupported("A line cannot fit cases.", "Choose another engine.")


LINE = Engine(
    "Bootstrap",
    (Method("line", "blend", "A straight line", "Never.", "fitted by least squares"),),
    sample,
    lambda arrays, settings, basis: Line(arrays["slopes"]),
    lambda run: Exact(False, 50, {"experts": np.ones(run.shape, int)}, {}),
    check,
    fixed={"spatial_field": False},
)


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(ENGINES, "line", LINE)


def test_a_toy_engine_works_with_everything(registered, tmp_path):
    data = columns()
    fitted = mixexp.fit(data, "y", ["a", "b"], engine="line", **PLACES)
    for write in (fitted.save, fitted.share):
        write(tmp_path / "model")
        model = mixexp.load(tmp_path / "model")
        assert model.option == "line" and model.diagnostics.converged
        np.testing.assert_allclose(model.derivatives(data)["median"][0], [2, -0.5], atol=0.1)
    effect = model.what_if(data, Scenario("More", [Change("a", "add", 1)]))
    assert effect.total.lo < 2 * len(data["y"]) < effect.total.hi
    model.report(tmp_path / "report.html", data, scenarios=[effect])
    assert "fitted by least squares" in (tmp_path / "report.html").read_text("utf-8")
    assert mixexp.options()["engine"].choices["line"] == "Bootstrap"
    assert not model.options["spatial_field"]


def test_what_an_engine_supports_decides_refusals_and_comparisons(registered):
    with pytest.raises(mixexp.InputError, match="A line cannot fit cases"):
        mixexp.check(outcomes(), "flooded", ["a"], family="binomial", engine="line")
    quick = {"compare": True, "folds": 2, "preview": True}
    scores = mixexp.validate(columns(), "y", ["a", "b"], **quick).scores
    assert {score.method for score in scores} == {
        "blend",
        "switch",
        "variational",
        "treed",
        "line",
        "ols",
    }
    skipped = mixexp.validate(outcomes(60), "flooded", ["a"], family="binomial", **quick).skipped
    assert "A straight line: not compared. A line cannot fit cases." in skipped


@pytest.mark.parametrize("function", [mixexp.fit, mixexp.check, mixexp.validate])
def test_every_option_is_a_keyword_with_help(function):
    assert set(mixexp.options()) <= set(inspect.signature(function).parameters)
    assert mixexp.options()["overdispersion"].help in function.__doc__
    with pytest.raises(TypeError, match="seeds"):
        function(columns(), "y", ["a"], seeds=2)


def test_a_models_options_fit_it_again():
    data = {**columns(), "b": [f"{value:,.0f}" for value in columns()["people"]]}
    options = {"decimal": ",", "weights": "people", "per": 1, "gates": "logistic", **PLACES}
    model = mixexp.fit(data, "y", ["a", "b"], preview=True, chains=1, seed=4, **options)
    again = mixexp.fit(data, **model.options)
    np.testing.assert_equal(again.mean_draws(data), model.mean_draws(data))
