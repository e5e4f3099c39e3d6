"""Rate ratios, odds ratios and per cent, against statsmodels where the truth is a GLM."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

import mixexp
from mixexp.plots.ratios import ratios_figure
from mixexp.wording import ratio_lines
from tests.api.samples import PLACES

COUNT = 300
OPTIONS = {
    "cases": {"family": "count", "exposure": "people"},
    "ill": {"family": "binomial", "exposure": "people"},
    "price": {"family": "positive"},
}


def simulated():
    random = np.random.default_rng(2)
    income, share = random.normal(30_000, 4000, COUNT), random.uniform(0, 0.2, COUNT)
    urban, people = random.random(COUNT) < 0.4, random.integers(100, 900, COUNT)
    linear = -0.08 * (income - 30_000) / 1000 + 4 * share + 0.4 * urban
    return {
        "income": income,
        "share": share,
        "kind": np.where(urban, "urban", "rural"),
        "people": people,
        "cases": random.poisson(people * np.exp(linear - 3.5)),
        "ill": random.binomial(people, expit(linear - 0.5)),  # so odds are far from risks
        "price": random.gamma(20, 10 * np.exp(linear)),
        "east": random.uniform(380_000, 400_000, COUNT),
        "north": random.uniform(380_000, 400_000, COUNT),
    }


DATA = simulated()
STEPS = [1000, 0.01, 1]


def glm(target):
    """The log ratios for STEPS, and their standard errors."""
    columns = DATA["income"] / STEPS[0], DATA["share"] / STEPS[1], DATA["kind"] == "urban"
    design, values, people = sm.add_constant(np.column_stack(columns)), DATA[target], DATA["people"]
    if target == "cases":
        model = sm.GLM(values, design, sm.families.Poisson(), exposure=people)
    elif target == "ill":
        model = sm.GLM(np.column_stack([values, people - values]), design, sm.families.Binomial())
    else:
        model = sm.GLM(values, design, sm.families.Gamma(sm.families.links.Log()))
    fit = model.fit()
    return fit.params[1:], fit.bse[1:]


@pytest.mark.filterwarnings("ignore:The fit has not converged")
@pytest.mark.parametrize(
    ("target", "name"),
    [("cases", "rate ratio"), ("ill", "odds ratio"), ("price", "difference in per cent")],
)
def test_the_overall_figure_is_the_glms(target, name):
    options = {"chains": 1, "max_sweeps": 150, **OPTIONS[target], **PLACES}
    model = mixexp.fit(DATA, target, ["income", "share", "kind"], **options)
    area, (logs, errors) = model.explain_group(DATA), glm(target)
    ratios, key = area.ratios, "percent" if target == "price" else "ratio"

    def logged(values):
        return np.log1p(values / 100) if ratios.percent else np.log(values)

    assert ratios.name == model.ratio == name and ratios.steps == pytest.approx(STEPS)
    assert (np.abs(logged(ratios.median) - logs) < errors).all()
    widths = (logged(ratios.hi) - logged(ratios.lo)) / (2 * 1.645 * errors)
    assert ((widths > 0.75) & (widths < 1.6)).all()

    local, one = model.derivatives(DATA), model.explain(DATA, 7)
    assert (np.abs(np.median(logged(local[key]), axis=0) - logs) < 1.5 * errors).all()
    for end, values in (("_lo", one.ratios.lo), ("", one.ratios.median), ("_hi", one.ratios.hi)):
        np.testing.assert_allclose(local[key + end][7], values, rtol=1e-6)
    assert local["step"][7] == pytest.approx(STEPS)
    labels = [line.rsplit(": ", 2)[0] for line in ratio_lines(area, ratios)]
    assert labels == ["income +1,000", "share +0.01", "kind: urban vs rural"]
    assert f"{name.split(' in')[0]} of " in area.sentence
    [dots] = [c for c in ratios_figure(area).axes[0].collections if c.get_gid() == "medians"]
    np.testing.assert_allclose(dots.get_offsets()[:, 0], ratios.median)


def test_a_continuous_target_has_none(model, data):
    assert model.ratio == "" and model.explain(data).ratios is None
    assert set(model.derivatives(data)) == {"lo", "median", "hi", "p_positive", "far_from_fit"}
