"""The lower bound and its updates, against formulas written independently."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logsumexp

from mixexp.engines.variational import problem as problem_module
from mixexp.engines.variational import widening
from mixexp.engines.variational.problem import Design, Problem
from mixexp.engines.variational.scope import spec_of
from mixexp.engines.variational.sigmoid import curvature, even_part
from mixexp.engines.variational.updates import Allocation, allocate, climb, update
from mixexp.spec.priors import Priors
from mixexp.spec.settings import Settings
from tests.variational.cases import two_regions

TREE = ((), ((), ()))
WAYS = [{0: -1}, {0: 1, 1: -1}, {0: 1, 1: 1}]  # each leaf's gates, and the sign of its turn
PRIORS = Priors(noise_shape=3, noise_rate=1, spread=0.5, coefficient=0.8, centre=0.7)
BOTH = pytest.mark.parametrize("binary", [False, True], ids=["gaussian", "logistic"])
pytestmark = pytest.mark.quick


def log_sigmoid_bound(a, xi):
    return even_part(xi) + a / 2 - curvature(xi) * (a**2 - xi**2)


def started(count, binary, seed=0):
    rows, target = two_regions(count, binary=binary)
    rng = np.random.default_rng(seed)
    rows = replace(rows, sizes=np.ones(count) if binary else rng.uniform(0.5, 2, count))
    problem = Problem.of(rows, target, spec_of(Settings(), None), PRIORS, binary, 0.6)
    xi = rng.uniform(0.5, 3, (3, count))
    return problem, update(problem, TREE, Allocation(rng.dirichlet([0.3] * 3, count).T, xi[1:], xi))


def joint_terms(problem, gates, leaves, precisions, gate_term=log_expit, leaf_term=log_expit):
    """log p(leaf, target): (sample, leaf, row)."""
    logits, linear = gates @ problem.variables.values, leaves @ problem.regressors.values
    if problem.binary:
        terms = leaf_term((2 * problem.target - 1) * linear)
    else:
        sds = (precisions[..., None] * problem.weights) ** -0.5
        terms = stats.norm.logpdf(problem.target, linear, sds)
    sides = {sign: gate_term(sign * logits) for sign in (-1, 1)}
    for leaf, way in enumerate(WAYS):
        terms[:, leaf] += sum(sides[sign][:, gate] for gate, sign in way.items())
    return terms


@pytest.mark.parametrize("xi", [0.0, 1e-6, 0.3, 2.0, 15.0, 300.0])
def test_the_sigmoid_bound_is_below_the_sigmoid_and_touches_it_at_plus_and_minus_xi(xi):
    points, touching = np.linspace(-400, 400, 8001), np.array([-xi, xi])
    assert np.all(log_sigmoid_bound(points, xi) <= log_expit(points) + 1e-12)
    np.testing.assert_allclose(log_sigmoid_bound(touching, xi), log_expit(touching), atol=1e-12)
    assert log_sigmoid_bound(xi + 1, xi) < log_expit(xi + 1) - 1e-4


def sampled_bound(problem, posterior, allocation, count=40_000):
    """log p - log q at draws from q, with the sigmoid bound in place of each sigmoid."""
    rng, total = np.random.default_rng(1), np.zeros(count)

    def gamma(factor, shape, rate):
        own = stats.gamma(factor.shape, scale=1 / factor.rate)
        values = own.rvs((count, len(factor.rate)), random_state=rng)
        total[:] += (stats.gamma.logpdf(values, shape, scale=1 / rate) - own.logpdf(values)).sum(1)
        return values

    def normal(mean, covariance):
        own = stats.multivariate_normal(cov=covariance)
        offsets = own.rvs(count, random_state=rng)
        total[:] -= own.logpdf(offsets)
        return mean + offsets

    def nodes(factors, prior):
        precisions = gamma(factors.precisions, 0.5, gamma(factors.rates, 0.5, prior.scales**-2))
        q, centre, values = factors.normal, np.zeros(len(prior.owners)), []
        gains = np.zeros_like(q.links)
        if prior.centre_sd:
            centre = normal(q.centre, q.centre_covariance)
            total[:] += stats.norm.logpdf(centre, 0, prior.centre_sd).sum(axis=1)
            gains = q.links @ np.linalg.inv(q.centre_covariance)
        for mean, covariance, link, gain in zip(q.means, q.covariances, q.links, gains):
            values.append(normal(mean + (centre - q.centre) @ gain.T, covariance - gain @ link.T))
            sds = precisions[:, prior.owners] ** -0.5
            total[:] += stats.norm.logpdf(values[-1], centre, sds).sum(axis=1)
        return np.stack(values, axis=1)

    terms = joint_terms(
        problem,
        nodes(posterior.gates, problem.gate_prior),
        nodes(posterior.leaves, problem.leaf_prior),
        posterior.noise and gamma(posterior.noise, PRIORS.noise_shape, PRIORS.noise_rate),
        lambda a: log_sigmoid_bound(a, allocation.gate_xi),
        lambda a: log_sigmoid_bound(a, allocation.leaf_xi),
    )
    return total + (allocation.chances * (terms - np.log(allocation.chances))).sum(axis=(1, 2))


@BOTH
@pytest.mark.parametrize("updates", [0, 12])
def test_the_bound_matches_a_monte_carlo_estimate_of_itself(binary, updates):
    problem, start = started(15, binary)
    posterior = climb(problem, start, updates, lambda: None).posterior
    allocation, bound = allocate(problem, posterior)
    values = sampled_bound(problem, posterior, allocation)
    assert stats.sem(values) < 0.1
    assert bound == pytest.approx(values.mean(), abs=4 * stats.sem(values))


@BOTH
def test_the_bound_is_below_the_exact_evidence(binary):
    problem, start = started(6, binary)
    rng, count = np.random.default_rng(2), 200_000

    def from_prior(prior, nodes):
        sds = np.abs(rng.standard_cauchy((count, 1, len(prior.scales)))) * prior.scales
        centre = rng.normal(0, prior.centre_sd, (count, 1, len(prior.owners)))
        return centre + sds[..., prior.owners] * rng.normal(size=(count, nodes, len(prior.owners)))

    gates, leaves = from_prior(problem.gate_prior, 2), from_prior(problem.leaf_prior, 3)
    precisions = rng.gamma(PRIORS.noise_shape, 1 / PRIORS.noise_rate, (count, 3))
    likelihoods = np.exp(joint_terms(problem, gates, leaves, precisions)).sum(axis=1).prod(axis=1)
    assert stats.sem(likelihoods) < 0.03 * likelihoods.mean()
    gap = np.log(likelihoods.mean()) - climb(problem, start, 300, lambda: None).bound
    assert 0.1 < gap < 15


@BOTH
@pytest.mark.parametrize("seed", range(3))
def test_no_update_of_any_factor_lowers_the_bound(binary, seed):
    problem, posterior = started(80, binary, seed)
    bounds = [allocate(problem, posterior)[1]]
    for _ in range(25):
        new = update(problem, TREE, allocate(problem, posterior)[0], posterior)
        # The factors are replaced one at a time, in the order in which they were computed.
        for name in ("gates", "leaves"):
            for factor in ("normal", "rates", "precisions"):
                part = {factor: getattr(getattr(new, name), factor)}
                posterior = replace(posterior, **{name: replace(getattr(posterior, name), **part)})
                bounds.append(allocate(problem, posterior)[1])
        posterior = new
        bounds.append(allocate(problem, posterior)[1])
    assert np.diff(bounds).min() > -1e-9
    assert bounds[-1] > bounds[0] + 1


@BOTH
def test_momentum_never_lowers_the_bound(binary):
    problem, start = started(200, binary)
    bounds = [climb(problem, start, limit, lambda: None).bound for limit in range(30)]
    assert np.diff(bounds).min() > -1e-9


@BOTH
def test_the_updates_end_at_a_peak_of_the_bound(binary):
    problem, posterior = started(60, binary)
    for _ in range(600):
        posterior = update(problem, TREE, allocate(problem, posterior)[0], posterior)
    peak, rng = allocate(problem, posterior)[1], np.random.default_rng(0)
    for name in ("gates", "leaves"):
        nodes = getattr(posterior, name)
        step = 1e-3 * rng.normal(size=nodes.normal.means.shape)
        for means in (nodes.normal.means + step, nodes.normal.means - step):
            moved = replace(nodes, normal=replace(nodes.normal, means=means))
            assert allocate(problem, replace(posterior, **{name: moved}))[1] < peak


@BOTH
def test_the_draws_curvature_is_that_of_the_mixtures_log_likelihood(binary):
    problem, start = started(40, binary)
    posterior = climb(problem, start, 5, lambda: None).posterior
    gates, leaves = posterior.gates.normal.means, posterior.leaves.normal.means
    point = np.concatenate([gates.ravel(), leaves.ravel()])
    steps = 1e-4 * np.eye(len(point))

    def log_likelihood(offsets):
        moved = np.split(point + offsets.reshape(-1, len(point)), [gates.size], axis=1)
        precisions = None if binary else np.exp(posterior.noise.log_mean)
        parts = moved[0].reshape(-1, *gates.shape), moved[1].reshape(-1, *leaves.shape)
        return logsumexp(joint_terms(problem, *parts, precisions), axis=1).sum(axis=1)

    corners = [
        a * b * log_likelihood(a * steps[:, None] + b * steps) for a in (1, -1) for b in (1, -1)
    ]
    known, lost = widening.curvatures(problem, posterior, lambda: None)
    expected = -sum(corners).reshape(steps.shape) / 4e-8
    np.testing.assert_allclose((known - lost)[: len(point), : len(point)], expected, atol=1e-3)


def test_a_design_too_large_for_its_products_gives_the_same_sums(monkeypatch):
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(4, 30)), expit(rng.normal(size=(3, 30)))
    grams = np.einsum("kn,an,bn->kab", weights, values, values)
    for limit in (10**6, 0):
        monkeypatch.setattr(problem_module, "MAX_PRODUCTS", limit)
        design = Design(values)
        np.testing.assert_allclose(design.grams(weights), grams)
        expected = np.einsum("an,kab,bn->kn", values, grams, values)
        np.testing.assert_allclose(design.variances(grams), expected)
