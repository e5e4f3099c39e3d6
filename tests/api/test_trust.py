"""How far a total can be trusted, and fits side by side."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import mixexp
from benchmarks.years import PLACES, single_year
from mixexp import Change, InputError, Scenario
from mixexp.analysis.hidden import strength
from mixexp.analysis.psis import leave_one_out
from mixexp.analysis.working import Working
from mixexp.protocol import Rows
from mixexp.validation import loo
from tests.api.samples import columns

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK, MORE = {"chains": 1, "preview": True}, Scenario("More", [Change("x1", "add", 0.5)])


@pytest.mark.parametrize("confounded", [True, False])
def test_close_neighbours_show_a_fine_hidden_factor(confounded):
    data = single_year(0, confounded)
    model = mixexp.fit(data, "y", ["x1", "x2"], **QUICK, **PLACES)
    trust = model.trust(model.what_if(data, MORE), other_models=False)
    assert trust.neighbours_differ is confounded
    assert trust.lines[0].startswith("Take care" if confounded else "It holds")


def test_other_models_are_those_that_a_user_could_fit():
    rng = np.random.default_rng(0)
    x2, own, noise = rng.standard_normal((3, 200))
    data = {"x1": x2 + own, "x2": x2, "y": own + 3 * x2 + 0.2 * noise, "east": rng.random(200)}
    data["north"] = rng.random(200)
    model = mixexp.fit(data, "y", ["x1", "x2"], **QUICK, **PLACES)
    effect = model.what_if(data, MORE)
    trust = model.trust(effect)
    answers = {each.label: each.mean for each in trust.answers}
    expected = {"This model": 0.5, "A straight line": 0.5, "No spatial field": 0.5, "Without x2": 1}
    assert {label: answers[label] for label in expected} == pytest.approx(expected, abs=0.12)
    assert "its size depends on the model. The farthest is “without x2”" in " ".join(trust.lines)
    assert mixexp.Trust.from_json(trust.to_json()).answers == trust.answers
    with pytest.raises(InputError, match="this model's what_if"):
        mixexp.fit(data, "y", ["x1"], **QUICK).trust(effect)


def test_a_missing_factor_of_the_stated_strength_erases_the_slope():
    """The factor is built to explain that share of both residuals, and the regression is redone."""
    rng = np.random.default_rng(0)
    x, other, noise, spare = rng.standard_normal((4, 500))
    x, known = x + 0.5 * other, sm.add_constant(other)
    y = 0.4 * x + other + noise
    first = sm.OLS(y, np.column_stack([x, known])).fit()
    rows = Rows(np.column_stack([x, other]), np.empty((500, 0)), np.ones(500))
    fit = Working(first.fittedvalues, first.resid, np.ones(500))
    found = strength(rows, fit, np.array([7.0, 0]), 7 * first.params[0])
    parts = sm.OLS(x, known).fit().resid, first.resid
    parts += (sm.OLS(spare, np.column_stack([x, y, known])).fit().resid,)
    of_x, of_y, rest = (part / np.linalg.norm(part) for part in parts)
    for share, left in zip(found.shares, (0.5, 0)):
        beyond_x = np.sqrt(share) * of_y + np.sqrt(1 - share) * rest
        factor = np.sqrt(share) * of_x + np.sqrt(1 - share) * beyond_x
        slope = sm.OLS(y, np.column_stack([x, known, factor])).fit().params[0]
        assert slope == pytest.approx(left * first.params[0], abs=1e-6)
    assert found.benchmark == 1 and found.times[0] < found.times[1] < 1.5


@pytest.mark.parametrize("draws", [100, 1000])
def test_psis_agrees_with_arviz(draws):
    arviz = pytest.importorskip("arviz")
    rng = np.random.default_rng(0)
    seen = np.r_[rng.standard_normal(30), 4, 7]
    densities = stats.norm.logpdf(
        seen[:, None], rng.normal(0, 0.3, draws), rng.lognormal(0, 0.1, draws)
    )
    given = {"posterior": {"mu": np.zeros((1, draws))}, "log_likelihood": {"y": densities.T[None]}}
    theirs = arviz.loo(arviz.from_dict(**given), pointwise=True, reff=1.0)
    scores, shapes = leave_one_out(densities)
    np.testing.assert_allclose(scores, theirs.loo_i, atol=1e-6)
    np.testing.assert_allclose(shapes, theirs.pareto_k, atol=1e-6)
    assert shapes.max() > 0.7


def test_refits_stand_in_where_psis_cannot_and_give_much_the_same(monkeypatch):
    plain = {"priors": mixexp.Priors(max_experts=1), "chains": 2, "max_sweeps": 200}
    model = mixexp.fit(columns(), "y", ["a", "b"], **plain)
    reweighted = model.loo()
    monkeypatch.setattr(loo, "MOST_K", -np.inf)
    refitted = model.loo()
    assert reweighted.method.startswith("PSIS-LOO") and "rows refitted" in refitted.method
    assert refitted.score == pytest.approx(reweighted.score, abs=0.05)
    assert reweighted.score < model.log_density(columns()).mean()


def test_only_fits_of_the_same_rows_are_ranked_together():
    data = columns()
    turned = {name: np.asarray(column)[::-1] for name, column in data.items()}
    fits = {
        "a alone": mixexp.fit(turned, "y", ["a"], **QUICK),
        "both": mixexp.fit(data, "y", ["a", "b"], **QUICK),
        "other": mixexp.fit(data, "a", ["b"], **QUICK),
    }
    table = mixexp.compare(fits)
    verdicts = dict(zip(table["name"], table["verdict"]))
    assert verdicts["both"] == "The best" and verdicts["a alone"] == "Clearly worse than both"
    assert verdicts["other"].startswith("No other fit")
