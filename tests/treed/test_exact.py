"""The chain against a list of every tree, whose prior and evidence are worked out afresh here."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

from mixexp.engines.treed import chain, moves
from mixexp.engines.treed.leaves import BELOW, DEGREES, Cases, Gaussian
from mixexp.engines.treed.trees import Problem
from mixexp.engines.treed.variables import variables_of
from mixexp.model.likelihoods.binomial import Binomial
from mixexp.model.likelihoods.counts import Counts
from mixexp.protocol import Rows

RANDOM, COUNT, LEAST, ALPHA, BETA = np.random.default_rng(0), 18, 4, 0.9, 0.5
X, KIND = np.repeat([-1.5, -1, 0, 0.5, 1, 2], 3), np.tile([0, 1, 2], 6)
ROWS = Rows(np.column_stack([X, KIND == 1, KIND == 2]), np.empty((COUNT, 0)), np.ones(COUNT))
Y = 0.7 * (X > 0.2) + 0.6 * RANDOM.standard_normal(COUNT)
DESIGN = np.column_stack([np.ones(COUNT), ROWS.inputs])
ANSWERS = {
    **{(0, n): cut < X for n, cut in enumerate(np.unique(X)[:-1])},
    **{(1, n): np.isin(KIND, levels) for n, levels in enumerate([[1], [2], [1, 2]])},
}


def evidence(inside, scale=0.5, variance=1.0):
    design = DESIGN[inside]
    shape = BELOW * variance * (np.eye(len(design)) + design @ design.T * scale**2 / variance)
    return stats.multivariate_t(shape=shape, df=DEGREES).logpdf(Y[inside])


def every_tree(inside, depth=0):
    """Each with its log prior and its log evidence."""
    rules = [
        r for r, yes in ANSWERS.items() if LEAST <= (inside & yes).sum() <= inside.sum() - LEAST
    ]
    chance, counts = ALPHA * (1 + depth) ** -BETA * bool(rules), Counter(r[0] for r in rules)
    yield (), np.array([math.log1p(-chance), evidence(inside)])
    for rule in rules:
        own = np.array([math.log(chance / len(counts) / counts[rule[0]]), 0])
        noes, yeses = (
            list(every_tree(inside & s, depth + 1)) for s in (~ANSWERS[rule], ANSWERS[rule])
        )
        yield from (((rule, no, yes), own + a + b) for no, a in noes for yes, b in yeses)


@pytest.fixture(scope="module")
def exact():
    trees = dict(every_tree(np.ones(COUNT, bool)))
    assert len(trees) > 50 and sum(math.exp(each[0]) for each in trees.values()) == pytest.approx(1)
    return dict(zip(trees, special.softmax([each.sum() for each in trees.values()])))


@pytest.fixture(autouse=True)
def uneven_proposals(monkeypatch):
    """So little data would otherwise leave every proposal ratio close to 1."""
    monkeypatch.setattr(moves, "SOFTNESS", 4)


def distance(exact, heats=(1, 0.3)):
    """In total variation, between the chain's frequencies and the posterior."""
    variables = variables_of(ROWS, Y, "both")
    problem = Problem(variables, Gaussian(ROWS, Y, 0.5), COUNT, 3, LEAST, 30, ALPHA, BETA)
    visits = Counter(chain.walk(problem, heats, [()] * len(heats), 12_000, [0]).visits)
    assert set(visits) <= set(exact)
    return sum(abs(visits[shape] / 12_000 - chance) for shape, chance in exact.items()) / 2


@pytest.mark.parametrize("heats", [(1,), (1, 0.3)])
def test_the_chain_visits_each_tree_as_often_as_it_should(exact, heats):
    assert distance(exact, heats) < 0.04


@pytest.mark.parametrize("move", ["change", "nudge", "swap"])
def test_each_move_keeps_the_posterior_when_it_does_most_of_the_work(exact, monkeypatch, move):
    monkeypatch.setattr(chain, "ODDS", {"grow": 2, "prune": 2, move: 5})
    assert distance(exact, (1,)) < 0.05


@pytest.mark.parametrize(
    ("move", "fault"),
    [("grow", lambda ratio: ratio - math.log(2)), ("prune", lambda _: 0), ("change", lambda _: 0)],
)
def test_a_fault_in_a_proposal_ratio_is_caught(exact, monkeypatch, move, fault):
    right = chain.MOVES[move]
    monkeypatch.setitem(
        chain.MOVES, move, lambda step: (found := right(step)) and (found[0], fault(found[1]))
    )
    assert distance(exact, (1,)) > 0.05


def test_a_leafs_draws_are_those_of_the_conjugate_regression():
    sizes = np.linspace(0.3, 3, COUNT)
    leaf = Gaussian(Rows(ROWS.inputs, ROWS.places, sizes), Y, 0.5, 0.2, 1)
    coefficients, variances = leaf.posterior(np.arange(COUNT)).draw(RANDOM, 200_000)
    precision = DESIGN.T * sizes @ DESIGN + 0.2 / 0.25 * np.eye(4)
    centre = np.linalg.solve(precision, DESIGN.T * sizes @ Y)
    squares = DEGREES * BELOW * 0.2 + sizes @ Y**2 - centre @ precision @ centre
    variance = squares / (DEGREES + COUNT - 2)
    assert variances.mean() == pytest.approx(variance, rel=0.01)
    np.testing.assert_allclose(coefficients.mean(axis=0), centre, atol=0.005)
    np.testing.assert_allclose(
        np.cov(coefficients.T), variance * np.linalg.inv(precision), atol=0.002
    )


@pytest.mark.parametrize("dispersion", [0, 0.1])
@pytest.mark.parametrize("kind", [Counts, Binomial])
def test_laplaces_approximation_is_close_to_the_integral(kind, dispersion):
    rng = np.random.default_rng(1)
    x, sizes = rng.standard_normal(40), np.full(40, 30.0)
    cases = rng.binomial(30, special.expit(0.5 * x - 1 + 0.3 * rng.standard_normal(40))) * 1.0
    rows = Rows(x[:, None], np.empty((40, 0)), sizes)
    link = kind.about(rows, cases, True)
    grid = np.stack(np.meshgrid(*2 * [np.linspace(-2, 2, 161)]), axis=-1).reshape(-1, 2)
    linear = link.linear(grid[:, :1] + grid[:, 1:] * x)
    masses = link.distribution.log_mass(cases, sizes, linear, dispersion).sum(axis=1)
    joint = masses + stats.norm.logpdf(grid).sum(axis=1)
    found = Cases(rows, cases, 1, link, dispersion).posterior(np.arange(40))
    assert found.evidence == pytest.approx(special.logsumexp(joint) + 2 * np.log(0.025), abs=0.1)
    weights, draws = special.softmax(joint), found.draw(rng, 20_000)[0]
    sds = np.sqrt(weights @ grid**2 - (weights @ grid) ** 2)
    assert (abs(draws.mean(axis=0) - weights @ grid) < 0.3 * sds).all()
    np.testing.assert_allclose(draws.std(axis=0), sds, rtol=0.1)
