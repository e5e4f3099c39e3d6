"""Which fits have smooths, and that they take up what the experts miss."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.generative import draw_rows
from mixexp.engines.rjmcmc import sample
from mixexp.engines.rjmcmc.problem import Problem
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.gates import Gates
from mixexp.model.terms.smooths import Smooths
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings

ROWS = draw_rows(200, 2, np.random.default_rng(0))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "surfaces", "curves"),
    [
        ({}, 64, 14),
        ({"spatial_field": False}, 0, 14),
        ({"gates_on": "inputs"}, 0, 14),
        ({"gates_on": "location"}, 64, 0),
        ({"gates_on": "location", "spatial_field": False}, 0, 0),
        ({"experts": "quadratic"}, 0, 0),
        ({"mixing": "switch"}, 0, 0),
        ({"priors": Priors(max_experts=1)}, 0, 0),
        ({"priors": Priors(smooths=0)}, 0, 0),
    ],
)
def test_they_vary_only_as_the_experts_may(settings, surfaces, curves):
    terms = Smooths.chosen(ROWS, Settings(**settings))
    assert len(terms) == bool(surfaces + curves)
    for term in terms:
        assert (2 * len(term.offsets), 2 * term.harmonics) == (surfaces, curves)
        assert term.design(ROWS).shape == (surfaces + curves, len(ROWS))


@pytest.mark.quick
@pytest.mark.parametrize("columns", [0, 1, 40, 110])
def test_their_number_is_bounded_and_an_input_with_few_values_has_none(columns):
    rows = draw_rows(50, columns, np.random.default_rng(0))
    rows.inputs[:, :1] = rows.inputs[:, :1] > 0
    terms = Smooths.chosen(rows, Settings())
    assert len(terms) == (1 < columns <= 101)
    assert all(len(term.design(rows)) <= 160 and not term.smoothed[0] for term in terms)


def test_they_follow_a_wave_that_two_experts_cannot():
    rows, x = replace(ROWS, sizes=np.ones(len(ROWS))), ROWS.inputs[:, 0]
    target = np.sin(2 * x) + np.random.default_rng(1).normal(0, 0.2, len(x))

    def error(**priors):
        settings = Settings(chains=1, max_sweeps=100, priors=Priors(max_experts=2, **priors))
        run = sample(rows, target, settings, Control())
        slopes = run.draws.gradient(rows)
        return np.sqrt(np.mean((slopes[0, ..., 0].mean(axis=0) - 2 * np.cos(2 * x)) ** 2))

    assert error() < error(smooths=0) / 2


def test_what_inputs_lead_one_to_expect_has_the_smooths_average_over_the_sites():
    (term,) = Smooths.chosen(ROWS, Settings())
    count = len(term.sites)
    rows = Rows(np.tile([1.3, -0.7], (count, 1)), term.sites, np.ones(count))
    assert np.ptp(term.design(rows), axis=1).any()
    expected = term.anywhere().design(rows[:1])[:, 0]
    np.testing.assert_allclose(term.design(rows).mean(axis=1), expected, atol=1e-9)


def test_a_rare_levels_contrast_stays_clear_where_a_slope_varies_with_place():
    rare = (np.arange(len(ROWS)) < 8).astype(float)
    rows = Rows(np.column_stack([ROWS.inputs[:, 0], rare / rare.std()]), ROWS.places, rare * 0 + 1)
    slopes = np.sin(rows.places[:, 0]) + np.cos(rows.places[:, 1])
    target = slopes * rows.inputs[:, 0] + rare + np.random.default_rng(1).normal(0, 0.2, len(rare))
    run = sample(rows, target, Settings(chains=1, max_sweeps=60), Control())
    with_it, without = (
        run.draws.mean(replace(rows, inputs=rows.inputs * [1, 0] + [0, level / rare.std()]))[0]
        for level in (1, 0)
    )
    assert np.mean(np.quantile(with_it - without, 0.05, axis=0) > 0) > 0.9


@pytest.mark.quick
def test_few_rows_soften_only_the_prior_on_the_coordinates():
    spec = ModelSpec(gates=Gates("logistic"))
    priors = Priors(border_rows=4 * len(ROWS))
    for rows, of_place in [(ROWS, [0.5]), (replace(ROWS, places=ROWS.places[:, :0]), [])]:
        scales = Problem(rows, rows.sizes, spec, priors).prior.sharpness_scales
        assert scales.tolist() == [0.45, 0.45, *of_place, 1]


@pytest.mark.quick
def test_a_districts_figure_has_none():
    districts = np.arange(len(ROWS)) % 25
    rows = replace(ROWS, inputs=np.column_stack([ROWS.inputs[:, 0], np.sin(districts)]))
    for groups, smoothed in [(rows.groups, True), (districts[:, None].astype(float), False)]:
        (term,) = Smooths.chosen(replace(rows, groups=groups), Settings())
        assert term.smoothed.tolist() == [True, smoothed]


@pytest.mark.parametrize("family", ["continuous", "positive"])
def test_their_gradient_and_that_a_log_link_gets_no_more_from_an_extreme_row(family):
    rng = np.random.default_rng(0)
    rows = Rows(rng.normal(size=(60, 2)), rng.normal(size=(60, 2)), np.ones(60))
    (term,) = Smooths.chosen(rows, Settings(family=family))
    unknowns = {"smooths": rng.normal(size=(3, len(term.spectrum(0.0))))}

    def value(inputs):
        return term.value(term.at(replace(rows, inputs=inputs)), unknowns)

    changes = [value(rows.inputs + h) - value(rows.inputs - h) for h in 1e-6 * np.eye(2)]
    np.testing.assert_allclose(term.gradient(rows, unknowns), np.dstack(changes) / 2e-6, atol=1e-6)
    bounded = np.allclose(value(np.full((60, 2), 50.0)), value(np.full((60, 2), 99.0)))
    assert bounded == (family == "positive")
