"""Shapes, the chain over them, and the cache of their fits."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from mixexp.engines.variational import trees
from mixexp.engines.variational.agreement import assess
from mixexp.engines.variational.forest import Forest
from mixexp.engines.variational.problem import Problem
from mixexp.engines.variational.restarts import Grower
from mixexp.engines.variational.scope import spec_of
from mixexp.engines.variational.search import TreePrior, walk
from mixexp.engines.variational.updates import Fit
from mixexp.runtime.workers import Workers
from mixexp.spec.settings import Settings
from tests.variational.cases import two_regions


def up_to(most):
    return [shape for count in range(1, most + 1) for shape in sorted(trees.shapes(count))]


def test_shapes_are_counted_once_and_pruning_undoes_growth():
    assert [len(trees.shapes(count)) for count in range(1, 7)] == [1, 1, 1, 2, 3, 5]
    assert len(up_to(17)) == 67
    for shape in up_to(9):
        assert trees.from_depths(trees.depths(shape)) == shape
        for larger in trees.growths(shape):
            assert shape in trees.prunings(larger)
            assert trees.grows_into(shape, larger)
            assert not trees.grows_into(larger, shape)


@pytest.mark.parametrize("depths", [[], [1], [0, 0], [1, 2], [2, 1, 2], [1, 1, 1, 1], [-1, -1]])
def test_depths_of_no_tree_are_refused(depths):
    with pytest.raises(ValueError, match="depths"):
        trees.from_depths(depths)


def test_the_chain_visits_each_shape_as_often_as_its_target_says():
    shapes, rng = up_to(7), np.random.default_rng(0)
    bounds = dict(zip(shapes, rng.normal(0, 0.7, len(shapes))))
    bounds[shapes[-1]] = -np.inf
    sizes = np.array([trees.leaves(shape) for shape in shapes])
    target = softmax(
        np.array([*bounds.values()]) - sizes**2 / 72 - np.log(np.bincount(sizes)[sizes])
    )
    walked = walk(lambda asked: [bounds[s] for s in asked], TreePrior(6, 7), 1, 4, 25_000, heat=5)
    counts = Counter(shape for visits in walked.visits for shape in visits)
    np.testing.assert_allclose([counts[s] / 1e5 for s in shapes], target, rtol=0.12, atol=0.001)
    assert 0 < walked.acceptance["grow"] < 1


def test_a_bound_does_not_depend_on_the_order_of_visits():
    settings, shapes = Settings(), up_to(5)
    problem = Problem.of(*two_regions(100), spec_of(settings, None), settings.priors, False)

    def bounds(order):
        with Workers(1, shared=Grower.of(problem, 1)) as workers:
            forest = Forest(workers, lambda fitted: None, {})
            return {shape: forest.fits([shape])[shape].bound for shape in order}

    assert bounds(shapes) == bounds(shapes[::-1])


def test_chains_on_different_trees_or_on_rising_bounds_have_not_converged():
    a, b, c = up_to(3)
    fits = {a: Fit(None, -5, True, None, None), b: Fit(None, -2, True, None, None)}
    assert assess([[a, b] * 10, [b, a] * 10], fits).converged
    apart = assess([[a] * 20, [a] * 20, [b] * 20], fits)
    assert (apart.converged, apart.overlap, apart.bound_gap) == (False, 0, 3)
    assert not assess([[a] * 10 + [b] * 10], fits).converged
    rising = assess([[c] * 20] * 2, {c: Fit(None, 0, False, None, None)})
    assert (rising.converged, rising.overlap, rising.settled) == (False, 1, 0)
