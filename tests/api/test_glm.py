"""The simplest model of each family, and validation's rival, against statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import mixexp
from mixexp.analysis.scores import class_scores
from mixexp.spec.families import FAMILIES as KINDS
from mixexp.validation.glm import baseline_scores
from tests.api.samples import FAMILIES, PLACES, outcomes, prepared

DATA = outcomes(400)
DESIGN = sm.add_constant(np.column_stack([DATA["a"], DATA["b"]]))
GRADES = np.unique(DATA["grade"], return_inverse=True)[1]


def reference(target):
    """statsmodels' fit, and a function from its coefficients to each row's mean."""
    cases, people = DATA[target], DATA["people"]
    if target == "grade":
        model = sm.MNLogit(GRADES, DESIGN)
    elif target == "visits":
        model = sm.GLM(cases, DESIGN, sm.families.Poisson(), exposure=people)
    else:
        endog = np.column_stack([cases, people - cases]) if target == "ill" else cases
        model = sm.GLM(endog, DESIGN, sm.families.Binomial())
    return model.fit(disp=0), lambda coefficients: model.predict(coefficients, DESIGN)


@pytest.mark.filterwarnings("ignore:The fit has not converged")
@pytest.mark.parametrize("target", FAMILIES)
def test_one_expert_with_wide_priors_is_the_glm(target):
    model = mixexp.fit(
        DATA,
        target,
        ["a", "b"],
        overdispersion=False,
        priors=mixexp.Priors(max_experts=1, coefficient=100),
        chains=1,
        max_sweeps=250,
        **FAMILIES[target],
    )
    fit, mean_at = reference(target)
    random = np.random.default_rng(0)
    draws = random.multivariate_normal(fit.params.ravel("F"), fit.cov_params(), 1000)
    errors = np.std([mean_at(draw.reshape(fit.params.shape, order="F")) for draw in draws], axis=0)
    ours = model.mean_draws(DATA)
    assert np.abs((ours.mean(axis=(0, 1)) - mean_at(fit.params)) / errors).max() < 0.5
    np.testing.assert_allclose(ours.std(axis=(0, 1)), errors, rtol=0.3)


@pytest.mark.parametrize("target", FAMILIES)
def test_the_baseline_is_the_glm(target):
    training = prepared(DATA, target, **FAMILIES[target])
    sample = training.rows, training.target
    kind = KINDS[FAMILIES[target]["family"]]
    residuals, _, densities, covers = baseline_scores(kind, training.classes, *sample, *sample)
    fit, mean_at = reference(target)
    expected = training.encoding.schema.observed(training.values) - mean_at(fit.params)
    if training.classes:
        expected = expected[:, np.bincount(GRADES).argmax()]
    np.testing.assert_allclose(residuals, expected, atol=2e-4)
    assert densities.sum() == pytest.approx(fit.llf, abs=1e-3)
    assert covers.mean() == pytest.approx(0.9, abs=0.035)


def test_a_count_that_straddles_the_intervals_end_is_partly_covered():
    training = prepared(DATA, "visits", **FAMILIES["visits"])
    rows, cases = training.rows, training.target
    residuals, _, _, covers = baseline_scores(KINDS["count"], 0, rows, cases, rows, cases)
    expected = cases - residuals * rows.sizes
    below, up_to = (stats.poisson.cdf(k, expected) for k in (cases - 1, cases))
    levels = below + np.linspace(0, 1, 1000)[:, None] * (up_to - below)
    np.testing.assert_allclose(covers, np.mean(abs(levels - 0.5) <= 0.45, axis=0), atol=2e-3)


def test_classes_are_covered_from_the_likeliest_down():
    chances, truth = np.tile([0.15, 0.8, 0.05], (3, 1)), np.arange(3)
    assert class_scores(np.log(chances), truth, truth)[3] == pytest.approx([2 / 3, 1, 0])


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::mixexp.InputWarning")
@pytest.mark.parametrize("target", FAMILIES)
def test_every_family_is_validated_beside_a_glm(target, fits):
    data = outcomes()
    result = mixexp.validate(
        data, target, ["a", "b"], folds=2, preview=True, **FAMILIES[target], **PLACES
    )
    ours, glm = result.scores[:2]
    assert (ours.method, glm.method) == ("mixture", "glm") and " regression" in result.headline
    assert ours.log_score == pytest.approx(glm.log_score, abs=0.25)
    assert ours.rmse == pytest.approx(glm.rmse, rel=0.3) and 0.8 < ours.coverage < 0.98
    assert mixexp.Validation.from_json(result.to_json()) == result
    model = fits[target]
    other = mixexp.Model(
        model._state.training, replace(model._state.settings, gates="logistic"), model._state.run
    )
    assert result.matches(model) and not result.matches(other)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::mixexp.InputWarning")
def test_folds_survive_separation_and_a_class_of_one():
    data = outcomes(60)
    data["grade"] = ["rare", *np.where(data["a"][1:] > 20, "high", "low")]
    result = mixexp.validate(data, "grade", ["a", "b"], family="classes", folds=2, preview=True)
    assert all(-1 < score.log_score < 0 for score in result.scores)
