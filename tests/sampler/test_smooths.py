"""Which fits have smooths, and that they take up what the experts miss."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.generative import draw_rows
from mixexp.engines.rjmcmc import sample
from mixexp.model.terms.smooths import Smooths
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
        assert (2 * len(term.offsets), term.harmonics * term.curved.sum()) == (surfaces, curves)
        assert term.design(ROWS).shape == (surfaces + curves, len(ROWS))


@pytest.mark.quick
@pytest.mark.parametrize("columns", [0, 1, 40, 110])
def test_their_number_is_bounded_and_an_input_with_few_values_has_no_curve(columns):
    rows = draw_rows(50, columns, np.random.default_rng(0))
    rows.inputs[:, :1] = rows.inputs[:, :1] > 0
    terms = Smooths.chosen(rows, Settings())
    assert len(terms) == (0 < columns <= 100)
    assert all(len(term.design(rows)) <= 160 and not term.curved[0] for term in terms)


def test_they_follow_a_wave_that_two_experts_cannot():
    rows, x = replace(ROWS, sizes=np.ones(len(ROWS))), ROWS.inputs[:, 0]
    target = np.sin(2 * x) + np.random.default_rng(1).normal(0, 0.2, len(x))

    def error(**priors):
        settings = Settings(chains=1, max_sweeps=100, priors=Priors(max_experts=2, **priors))
        run = sample(rows, target, settings, Control())
        slopes = run.draws.gradient(rows)
        np.testing.assert_array_equal(run.draws_from_inputs.gradient(rows), slopes)
        return np.sqrt(np.mean((slopes[0, ..., 0].mean(axis=0) - 2 * np.cos(2 * x)) ** 2))

    assert error() < error(smooths=0) / 2
