"""A fit is checked against its own data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import mixexp
from mixexp.analysis import misfit
from mixexp.analysis.misfit import find_misfits
from mixexp.analysis.posterior import Posterior
from mixexp.api import _prepare
from mixexp.runtime.control import Control
from mixexp.wording.misfit import sentences

COUNT = 1000
RNG = np.random.default_rng(0)
X = RNG.normal(size=COUNT)
CASES = RNG.poisson(np.exp(2.5 + 0.3 * X[:200])) * (RNG.random(200) < 0.6)


class Line:
    """Draws that are sure of y = 10 + x, with standard normal noise."""

    shape = 1, 100

    def __init__(self, encoding):
        self.inputs, self.target = encoding.columns[0], encoding.target

    def mean(self, rows):
        means = self.target.standardise(10 + self.inputs.restore(rows.inputs[:, 0]))
        return np.tile(means, (*self.shape, 1))

    def observations(self, rows, probabilities):
        return self.mean(rows) + stats.norm.ppf(probabilities)[..., None] / self.target.spread


def checks(noise, cap=np.inf):
    y = 10 + X + noise
    training, _ = _prepare({"x": X, "y": y}, "y", ["x"], {"as_is": True})
    bounds = np.where((y >= cap)[:, None], [cap, np.inf], np.nan)
    values = replace(training.values, target=np.minimum(y, cap), bounds=bounds)
    posterior = Posterior(Line(training.encoding), training.encoding)
    return {each.check: each for each in find_misfits(posterior, values, Control())}


def normal(seed=1):
    return np.random.default_rng(seed).normal(size=COUNT)


@pytest.mark.quick
def test_data_that_the_model_made_raises_no_alarm():
    assert [checks(normal(seed)) for seed in range(1, 21)] == 20 * [{}]


@pytest.mark.quick
def test_censored_rows_are_not_taken_for_their_bounds():
    assert checks(normal(), cap=9.5) == {}


@pytest.mark.quick
def test_each_kind_of_misfit_is_found():
    assert checks(normal() + 0.8)["sum"][1:] == pytest.approx((10.8, 10), abs=0.15)
    assert checks(0.6 * normal()).keys() == {"spread"}
    assert checks(0.6 * normal())["spread"].observed < 0.5 < checks(2 * normal())["spread"].observed
    wild = 4 * (np.arange(COUNT) % 25 == 0)
    assert checks(normal() + wild).keys() == {"high"}
    assert checks(normal() - wild).keys() == {"low"}


@pytest.mark.quick
def test_near_a_ceiling_the_sum_is_judged_by_the_shortfall():
    training, _ = _prepare({"x": X, "y": 9.6 + X + normal()}, "y", ["x"], {"as_is": True})

    def said(limits):
        schema = replace(training.encoding.schema, limits=limits)
        posterior = Posterior(Line(training.encoding), replace(training.encoding, schema=schema))
        return sentences(find_misfits(posterior, training.values, Control()), schema)

    assert "sum" not in said((0, None))
    assert "too high" in said((0, 15))["sum"] and "shortfall from 15" in said((0, 15))["advice"]


def test_averaged_counts_are_not_said_to_lack_zeros():
    cases = np.random.default_rng(2).poisson(3 * np.exp(0.3 * X[:300])) / 3
    options = {"family": "count", "chains": 1, "max_sweeps": 20, "as_is": True}
    model = mixexp.fit(mixexp.Table({"x": X[:300], "cases": cases}), "cases", ["x"], **options)
    assert "zeros" not in model.diagnostics.misfits


@pytest.fixture(scope="module")
def poisson_with_zeros():
    options = {"family": "count", "overdispersion": False, "chains": 1, "max_sweeps": 30}
    with pytest.warns(UserWarning, match="does not match its own data"):
        return mixexp.fit({"x": X[:200], "cases": CASES}, "cases", ["x"], as_is=True, **options)


def test_the_verdict_says_so_and_files_keep_it(poisson_with_zeros, tmp_path):
    model = poisson_with_zeros
    assert not model.diagnostics.sound
    assert f"in 0% of the rows, but {np.mean(CASES == 0):.0%} have one" in model.diagnostics.verdict
    for write in (model.save, model.share):
        write(tmp_path / "m.mixexp")
        said = mixexp.load(tmp_path / "m.mixexp").diagnostics.verdict
        assert said.split("\n\n")[-1] == model.diagnostics.verdict.split("\n\n")[-1]
        assert "Turn on Overdispersion" in said


def test_a_wrong_sum_travels_with_every_total(poisson_with_zeros):
    diagnostics = poisson_with_zeros.diagnostics
    assert "totals may be off" in diagnostics.with_checks({"sum": "Too low."}).caveat
    assert "totals may be off" not in diagnostics.with_checks({"zeros": "Too few."}).caveat


def test_one_wild_prediction_does_not_excuse_itself():
    observed = np.arange(100.0)
    means = np.where(observed == 7, 1e12, observed)
    found = misfit.Checked(observed, means, *np.zeros((4, 100)))
    assert misfit._sum(found, np.full(100, 0.01), 0.5, np.inf).check == "sum"
