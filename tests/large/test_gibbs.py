"""Given the gates, the sweeps draw from a posterior that dense linear algebra gives exactly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from mixexp.engines.large import chain, gibbs
from mixexp.engines.large.layer import Layer
from mixexp.model.parameters import Working
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.between import Between
from mixexp.model.terms.districts import Districts
from mixexp.model.terms.field import Field
from mixexp.model.terms.fine_field import LEVEL, FineField
from mixexp.model.terms.lattice import corners
from mixexp.model.terms.smooths import Smooths
from mixexp.protocol import Rows
from mixexp.spec.priors import Priors

COUNT, PRIORS = 90, Priors(max_experts=2, smooths=0.1)
rng = np.random.default_rng(0)
ROWS = Rows(
    rng.normal(size=(COUNT, 1)),
    rng.uniform(-0.8, 0.8, (COUNT, 2)),
    np.ones(COUNT),
    groups=np.column_stack([np.arange(COUNT) % 6, np.arange(COUNT) // 18]).astype(float),
)
TARGET = ROWS.inputs[:, 0] * ROWS.places[:, 0] + 0.5 * np.sin(5 * ROWS.places[:, 1])
TARGET += 0.3 * ROWS.groups[:, 0] % 0.7 + rng.normal(0, 0.4, COUNT)
PRECISIONS = rng.uniform(3, 9, COUNT)


def fine(*layers):
    keys = [np.unique(corners(ROWS.places, level).keys) for level in range(3)]
    return FineField(np.concatenate(keys), np.array(list(map(len, keys))), np.array(layers))


def kernel(level, column):
    keys, weights = corners(ROWS.places, level)
    design = ((keys[..., None] == np.unique(keys)) * weights[..., None]).sum(axis=0)
    design *= 1 if column == LEVEL else ROWS.inputs
    return design @ design.T


def of_districts(grouping):
    return 1.0 * (ROWS.groups[:, grouping] == ROWS.groups[:, grouping, None])


def prepared(*terms):
    """A sampler, and the prior covariance of the experts' part."""
    layer = Layer(ROWS, TARGET, ModelSpec(terms), PRIORS)
    state = chain._new(layer, np.random.default_rng(1))
    state = replace(state, structure=replace(state.structure, sharpness=np.ones(2)))
    shares, regressors = layer.shares(state.structure), layer.regressors
    common = PRIORS.coefficient**2 + PRIORS.spread**2 * shares.T @ shares
    sampler = gibbs.Gibbs(layer, state, shares, Working(TARGET, PRECISIONS))
    return sampler, common * (regressors.T @ regressors)


def swept(sampler, sweeps, read, sds):
    rng = np.random.default_rng(2)
    return np.array([sampler.sweep(rng, sds) or read(sampler) for _ in range(sweeps)])[200:]


@pytest.mark.parametrize("joint", [0, 30])
def test_the_predictor_has_its_exact_posterior(joint, monkeypatch):
    monkeypatch.setattr(gibbs, "MOST_JOINT", joint)
    field, curves = fine((0, LEVEL), (2, LEVEL), (1, 0)), Smooths.of(ROWS, Field.empty())
    monkeypatch.setattr(Between, "design", lambda _, rows: rows.places.T**2)
    line = Between(np.zeros(2, bool))
    sampler, prior = prepared(field, curves, line, Districts(0, 6), Districts(1, 5))
    state = sampler.state
    prior += state["between_sd"] ** 2 * ROWS.places**2 @ ROWS.places.T**2
    prior += sum(sd**2 * kernel(*each) for sd, each in zip(state["fine_sds"], field.layers))
    design = curves.design(ROWS).T * curves.scales(curves.hyperparameters(state.unknowns))
    prior += design @ design.T + state["district_sd0"] ** 2 * (of_districts(0) + of_districts(1))
    gain = np.linalg.solve(prior + np.diag(1 / PRECISIONS), prior).T
    sds = np.sqrt(np.diag(prior - gain @ prior))

    found = swept(sampler, 4000, lambda each: each.predictor, sds=False)
    assert np.abs((found.mean(axis=0) - gain @ TARGET) / sds).max() < 0.12
    np.testing.assert_allclose(found.std(axis=0), sds, rtol=0.06)
    whole = gibbs.predictor(sampler._layer, sampler.state, sampler._shares)
    np.testing.assert_allclose(sampler.predictor, whole, atol=1e-9)


@pytest.mark.parametrize(
    ("term", "key", "covariance", "joint"),
    [
        (fine((2, LEVEL)), "fine_sds", kernel(2, LEVEL), 0),
        (fine((1, LEVEL)), "fine_sds", kernel(1, LEVEL), 350),
        (fine((1, 0)), "fine_sds", kernel(1, 0), 0),
        (Districts(0, 6), "district_sd0", of_districts(0), 0),
    ],
)
def test_an_sd_has_its_exact_posterior(term, key, covariance, joint, monkeypatch):
    monkeypatch.setattr(gibbs, "MOST_JOINT", joint)
    sampler, rest = prepared(term)
    rest += np.diag(1 / PRECISIONS)
    grid = np.arange(0.005, 2, 0.01)
    evidence = [multivariate_normal.logpdf(TARGET, cov=rest + sd**2 * covariance) for sd in grid]
    chances = softmax(evidence - 0.5 * (grid / PRIORS.amplitude) ** 2)  # a slope's scale, too
    mean = chances @ grid
    sd = np.sqrt(chances @ (grid - mean) ** 2)

    found = swept(sampler, 8000, lambda each: each.state[key], sds=True)
    assert abs(found.mean() - mean) < 0.15 * sd
    assert found.std() == pytest.approx(sd, rel=0.12)
