"""A new term or likelihood is a class and one line in a registry."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import norm

import mixexp
from mixexp.model.likelihoods import LIKELIHOODS
from mixexp.model.likelihoods.base import Likelihood
from mixexp.model.parameters import Working
from mixexp.model.terms import TERMS
from mixexp.model.terms.base import GibbsTerm, LinearTerm
from tests.api.samples import FAMILIES, PLACES, columns, outcomes


@dataclass(frozen=True)
class Stripes:
    """An effect for each of four stripes of the map."""

    edges: np.ndarray

    name = prefix = "stripes"
    stored_as = ("edges",)

    @classmethod
    def chosen(cls, rows, settings):
        return [cls(np.quantile(rows.places[:, 0], [0.25, 0.5, 0.75]))]

    def design(self, rows):
        assert not rows.inputs.size  # no scenario moves it
        return np.eye(4)[np.digitize(rows.places[:, 0], self.edges)].T


class JointStripes(Stripes, LinearTerm):
    recorded, steps = ("stripe", "stripe_sd"), (0.5,)

    def start(self, priors):
        return {"stripe": np.zeros(4), "stripe_sd": 0.5}

    def scales(self, hyperparameters):
        return np.full(4, hyperparameters[0])

    def log_prior(self, priors, hyperparameters):
        return -0.5 * hyperparameters[0] ** 2


class GibbsStripes(Stripes, GibbsTerm):
    recorded = ("stripe",)

    def start(self, priors):
        return {"stripe": np.zeros(4)}

    def value(self, design, unknowns):
        return unknowns["stripe"] @ design

    def update(self, design, unknowns, working, priors, metropolis):
        precisions = 1 + design @ working.precisions
        means = design @ (working.precisions * working.response) / precisions
        return {"stripe": metropolis.rng.normal(means, precisions**-0.5)}


@dataclass(frozen=True)
class Normal(Likelihood):
    recorded = ("precision",)

    def start(self, fit):
        return {"precision": 1.0}

    def working(self, fit, rng):
        return Working(fit.target, np.full(len(fit.target), fit.state["precision"]))

    def conditional(self, fit):
        return lambda means: norm.logpdf(fit.target, means, fit.state["precision"] ** -0.5)

    def update(self, fit, metropolis, age):
        errors = fit.target - fit.predictor
        precision = metropolis.rng.gamma(1 + len(errors) / 2, 2 / (0.01 + errors @ errors))
        return fit.state.updated({"precision": precision})

    def draws(self, predictors):
        return NormalDraws(predictors[0], predictors[0].recorded["precision"][..., None] ** -0.5)

    def traces(self, recorded):
        return {"precision": recorded["precision"]}


class NormalDraws:
    def __init__(self, predictor, sds):
        self.shape, self.sds = predictor.shape, sds
        self.mean, self.gradient, self.shares = predictor.mean, predictor.gradient, predictor.shares

    def log_density(self, rows, target):
        return norm.logpdf(target, self.mean(rows), self.sds)

    def observations(self, rows, probabilities):
        return norm.ppf(probabilities[..., None], self.mean(rows), self.sds)


@pytest.fixture(params=[JointStripes, GibbsStripes])
def stripes(request):
    TERMS.append(request.param)
    yield
    TERMS.remove(request.param)


def fitted(data, target, **options):
    return mixexp.fit(data, target, ["a", "b"], chains=1, preview=True, **PLACES, **options)


def assert_it_saves_loads_and_continues(model, data, path):
    model.save(path)
    loaded = mixexp.load(path)
    np.testing.assert_equal(loaded.predict(data), model.predict(data))
    first, second = (each.resume(max_sweeps=20).mean_draws(data) for each in (loaded, model))
    np.testing.assert_equal(first, second)


def test_a_new_term_fits_saves_loads_and_continues(stripes, tmp_path):
    data = columns()
    east = np.asarray(data[PLACES["coords"][0]])
    members = np.digitize(east, np.quantile(east, [0.25, 0.5, 0.75]))
    truth = np.array([1.0, -1.0, 1.0, -1.0])[members]
    data["y"] = truth + np.random.default_rng(0).normal(0, 0.2, len(truth))
    model = fitted(data, "y", spatial_field=False, gates_on="inputs")
    assert np.std(model.predict(data)["pred_mean"] - truth) < 0.2
    assert_it_saves_loads_and_continues(model, data, tmp_path / "model")
    run, rows = model._state.run, model._state.training.rows
    effects = run.draws.mean(rows) - run.draws_from_inputs.mean(rows)
    np.testing.assert_allclose(effects, run.recorded[0]["stripe"][..., members], atol=1e-9)


@pytest.mark.parametrize("target", ["visits", "flooded"])
def test_a_new_term_serves_other_likelihoods_beside_the_field(stripes, target, tmp_path):
    data = outcomes(70)
    fitted(data, target, **FAMILIES[target]).save(tmp_path / "model")
    with np.load(tmp_path / "model") as arrays:
        assert all(np.ptp(arrays[f"run/draws0.{key}"], axis=1).all() for key in ("stripe", "field"))


def test_a_new_likelihood_fits_saves_loads_and_continues(monkeypatch, tmp_path):
    monkeypatch.setitem(LIKELIHOODS, "continuous", Normal)
    data = columns()
    model = fitted(data, "y")
    assert "precision" in model.diagnostics.traces
    assert model.r_squared > 0.5
    assert_it_saves_loads_and_continues(model, data, tmp_path / "model")
