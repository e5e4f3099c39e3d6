"""What an unconverged fit says of its Monte Carlo error, and what it advises."""

import csv
import json
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import lfilter

import mixexp
from mixexp import Change, Control, Model, Scenario, Settings, Table
from mixexp.analysis.monte_carlo import ENDS, common_move, rerun_move, spreads
from mixexp.engines.convergence import assess
from mixexp.results.outlook import outlook_of
from tests.api.samples import prepared

RNG = np.random.default_rng(0)
INPUTS = list("abcdef")
COLUMNS = dict(zip([*INPUTS, "east", "north", "y"], RNG.normal(size=(9, 100))))
MORE = Scenario("More", [Change("a", "add", 1)])


def runs(chains, stuck, count=2000):
    """Two of (chain, draw, series). Each chain wanders slowly about a level of its own."""
    rng = np.random.default_rng(chains)
    wander = lfilter([0.6], [1, -0.8], rng.normal(size=(2, chains, 100, count)), axis=2)
    return wander + stuck * rng.normal(size=(2, chains, 1, count))


@pytest.mark.parametrize(("chains", "stuck"), [(4, 0), (4, 2), (2, 2), (8, 0.5)])
def test_a_total_moves_by_less_than_its_error_in_nine_reruns_of_ten(chains, stuck):
    first, second = runs(chains, stuck, 1000)
    errors = [rerun_move(first[..., n]) for n in range(1000)]
    held = np.abs(first.mean(axis=(0, 1)) - second.mean(axis=(0, 1))) < errors
    assert held.mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("stuck", [0, 2])
def test_so_do_the_means_and_ends_of_nine_areas_of_ten_and_not_by_far_less(stuck):
    first, second = runs(4, stuck) * np.exp(RNG.normal(size=2000)) * 1e200
    found = spreads(first)
    first, second = np.concatenate(first), np.concatenate(second)
    for sds, moves in (
        (found[0], first.mean(axis=0) - second.mean(axis=0)),
        (found[1:3], ENDS(first) - ENDS(second)),
    ):
        assert 1 < common_move(sds, 4) / np.quantile(np.abs(moves), 0.9) < 1.6


class Planes:
    """A mean that is linear in the inputs, whose chains are apart by `gaps` in each slope, and
    by `own` in each row's level."""

    def __init__(self, rows, gaps, own, length):
        self.shape, self.east = (4, length), rows.places[:, 0]
        rng, apart = np.random.default_rng(1), np.array([-1.5, -0.5, 0.5, 1.5])[:, None, None]
        self.slopes = rng.normal(size=(4, length, len(gaps))) + apart * gaps
        self.levels = 3 * rng.normal(size=(4, length, len(rows))) + apart * own
        self.slopes += 5 * np.arange(len(gaps))

    def mean(self, rows):
        numbers = np.abs(rows.places[:, :1] - self.east).argmin(axis=1)
        return self.slopes @ rows.inputs.T + self.levels[..., numbers]

    def gradient(self, rows):
        return np.repeat(self.slopes[:, :, None], len(rows), axis=2)


def fitted(gaps, own=0, length=300, max_sweeps=None, **columns):
    data, inputs = {**COLUMNS, **columns}, INPUTS[: len(gaps)]
    training = prepared(data, "y", inputs, coords=["east", "north"], as_is=True)
    draws = Planes(training.rows, np.array(gaps), own, length)
    run = SimpleNamespace(
        draws=draws,
        preview=False,
        sweeps=length,
        convergence=assess(draws, training.rows),
        traces={"experts": np.ones(draws.shape)},
        acceptance={},
    )
    settings = Settings(mixing="blend", max_sweeps=max_sweeps)
    return Model(training, settings, run, {}, outlook_of(training, settings, run, {}, Control()))


def advice(*arguments, **options):
    return fitted(*arguments, **options).diagnostics.outlook.advice


def test_a_converged_fit_has_nothing_to_add():
    diagnostics = fitted([0, 0]).diagnostics
    assert diagnostics.converged and diagnostics.outlook is None and "\n" not in diagnostics.verdict


def test_the_figures_are_in_the_users_units_and_decide_the_trust():
    small, large = fitted([0.2, 0.2]).diagnostics, fitted([3, 3], own=6).diagnostics
    assert "can be used all the same" in small.verdict and "Do not quote" in large.verdict
    scaled = fitted([0.2, 0.2], y=1000 * COLUMNS["y"], a=10 * COLUMNS["a"]).diagnostics.outlook
    np.testing.assert_allclose(scaled.means, 1000 * np.array(small.outlook.means))
    np.testing.assert_allclose(
        scaled.derivatives["a"], 100 * np.array(small.outlook.derivatives["a"])
    )
    assert f"predicted y by up to {small.outlook.means.estimate:g}," in small.verdict


def test_advice_follows_the_evidence():
    [near] = advice([0.2, 0.2])
    assert "nearly there" in near and "Automatic" not in near
    assert "Longest run" in advice([0.2, 0.2], max_sweeps=20)[0]
    assert "too briefly to tell" in advice([2, 2], length=40)[0]
    [stuck] = advice([2, 2])
    assert "Set Chains to 16" in stuck and "Continuing may take over" in stuck
    assert "input “b”" in advice([0, 2, 0], own=0)[0]
    assert "Kind of target to Positive" in advice([2, 2], y=np.exp(COLUMNS["y"]))[0]
    fewer, _ = advice([2] * 6)
    assert "6 are many for 100 rows" in fewer and "“a”, “b” and “c”" in fewer
    assert len(advice([2] * 6, y=np.exp(COLUMNS["y"]))) == 3


def test_a_few_unsettled_areas_are_found_among_rows_left_out():
    worst = np.argsort(-COLUMNS["north"][1:])[:8]
    own = np.zeros(99)
    own[worst] = [30, 28, 26, 3, 3, 3, 3, 3]
    gappy = {"y": np.r_[np.nan, COLUMNS["y"][1:]]}
    outlook = fitted([0, 0], own, **gappy).diagnostics.outlook
    assert outlook.rows == tuple(worst[:2] + 1) and "2 areas in the north" in outlook.advice[0]
    assert outlook.without_rows().rows == () and "north" not in str(outlook.without_rows())
    assert fitted([0, 0], own + 3, **gappy).diagnostics.outlook.rows == ()  # all are unsettled


@pytest.fixture(scope="module")
def short():
    data = {**COLUMNS, "y": COLUMNS["y"] + 3 * COLUMNS["a"], "ward": ["p", "q"] * 50}
    return mixexp.fit(Table(data), "y", ["a", "b"], chains=2, max_sweeps=20), Table(data)


def test_a_total_carries_its_own_error_everywhere(short, tmp_path):
    model, data = short
    effect = model.what_if(data, MORE, by="ward")
    one, other = effect.total_draws.mean(axis=1)
    assert effect.total.monte_carlo_error == pytest.approx(6.314 * abs(one - other) / 2**0.5, 1e-3)
    assert effect.average.monte_carlo_error == pytest.approx(effect.total.monte_carlo_error / 100)
    said = [mixexp.wording.rounded(line.shown.monte_carlo_error) for line in effect.lines()]
    assert f"another run could move the estimate by up to {said[0]})" in effect.sentence
    effect.to_csv(tmp_path / "totals.csv")
    rows = csv.DictReader((tmp_path / "totals.csv").read_text("utf-8-sig").splitlines())
    assert [row["caveat"].split()[-1] for row in rows] == said
    less = model.what_if(data, Scenario("Less", [Change("b", "add", -1)]))
    assert "another run could move the estimate" in effect.compare(less).sentence


def test_files_keep_the_outlook_and_a_shared_one_no_rows(short, tmp_path):
    state = short[0]._state
    outlook = replace(state.outlook, rows=(3, 5))
    model = Model(state.origin, state.settings, state.run, state.misfits, outlook)
    model.save(tmp_path / "full")
    assert mixexp.load(tmp_path / "full").diagnostics.outlook == outlook
    model.share(tmp_path / "shared")
    shared = mixexp.load(tmp_path / "shared").diagnostics
    assert outlook.reliability in shared.verdict and "cannot be continued" in shared.verdict
    with zipfile.ZipFile(tmp_path / "shared") as archive:
        stored = json.loads(archive.read("model.json"))["outlook"]
    assert list(stored) == ["means", "derivatives", "reliability", "advice", "rows"]
    assert stored["rows"] == []


@pytest.mark.parametrize("name", ["1/classes", "1/switch", "2/positive", "2/count-shared"])
def test_older_files_get_a_verdict(name):
    verdict = mixexp.load(Path(__file__).parent / f"format_{name}.mixexp").diagnostics.verdict
    if "shared" in name:
        assert "cannot be continued" in verdict
    else:
        assert "another run would move" in verdict and "Continue the fit" in verdict
