"""Predictions with several peaks: densities, their regions, n_modes, and comparing the options."""

import io

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid

import mixexp
from mixexp.analysis.prediction import count_modes
from mixexp.plots.density import density_figure
from tests import branches

QUICK = {"priors": mixexp.Priors(max_experts=2), "max_sweeps": 30}
X, Y = branches.simulate(300, np.random.default_rng(0))
BRANCHES = mixexp.Table({"x": X, "$y^$": 100 + 10 * Y})


@pytest.fixture(scope="module", params=[{"mixing": "switch"}, {"engine": "variational"}], ids=str)
def competing(request):
    return mixexp.fit(BRANCHES, "$y^$", ["x"], chains=2, **QUICK, **request.param)


@pytest.mark.parametrize(
    ("shares", "means", "sds", "expected"),
    [
        ([1], [0], [1], 1),
        ([0.5, 0.5], [0, 2], [1, 1], 1),  # a flat top
        ([0.7, 0.3], [0, 1], [0.2, 3], 1),  # a spike on a plateau
        ([0.97, 0.03], [0, 9], [1, 1], 1),
        ([0.5, 0.5], [0, 3.5], [1, 1], 2),
        ([0.92, 0.08], [0, 500], [1, 1], 2),
        ([0.3, 0.4, 0.3], [0, 5, 10], [0.3, 1, 0.5], 3),
    ],
)
def test_peaks_are_counted_and_ripples_are_not(shares, means, sds, expected):
    random = np.random.default_rng(0)
    chosen = random.choice(len(shares), (200, 4000), p=shares)
    observations = random.normal(np.take(means, chosen), np.take(sds, chosen))
    assert set(count_modes(observations)) == {expected}


def test_the_field_flags_the_rows_where_the_branches_part(competing):
    data = {"x": [-0.5, np.nan, 1.8]}
    np.testing.assert_equal(competing.output_fields(data)["n_modes"], [2, np.nan, 1])
    assert [competing.density(data, row).n_modes for row in (0, 2)] == [2, 1]


def test_the_region_is_in_two_pieces_that_hold_nine_tenths_of_the_truth(competing):
    density = competing.density({"x": [0.0]})
    assert trapezoid(density.heights, density.values) == pytest.approx(1, abs=0.01)
    assert density.piece_probabilities.sum() == pytest.approx(0.9, abs=0.01)
    (_, gap_start), (gap_end, _) = density.pieces
    assert gap_start < density.mean < gap_end
    ends = (density.pieces[..., None] - 100) / 10
    truth = np.diff(stats.norm.cdf(ends, branches.INTERCEPTS, branches.SDS).mean(axis=-1))
    assert truth.sum() == pytest.approx(0.9, abs=0.05)
    at_ends = np.interp(density.pieces.ravel(), density.values, density.heights)
    assert at_ends == pytest.approx(at_ends.mean(), rel=0.1)
    assert " or from " in density.sentence and "2 peaks" in density.sentence


def test_the_figure_shades_each_piece(competing):
    figure = density_figure(competing.density({"x": [0.0], "$y^$": [91]}), "$t^$")
    figure.savefig(io.BytesIO())
    (region,) = figure.axes[0].collections
    assert len(region.get_paths()) == 2
    assert [list(line.get_xdata()) for line in figure.axes[0].lines][-1] == [91]


def test_the_region_of_a_blend_with_no_skew_is_its_interval(data):
    model = mixexp.fit(
        data, "y", ["a", "kind"], chains=1, preview=True, priors=mixexp.Priors(skew=0)
    )
    density, columns = model.density(data, 3), model.predict(data)
    (piece,), interval = density.pieces, [columns[name][3] for name in ("obs_lo", "obs_hi")]
    assert piece == pytest.approx(interval, abs=0.05 * np.ptp(interval))
    assert density.observed == data["y"][3] and "n_modes" not in columns


@pytest.mark.parametrize("target", ["ill", "visits"])
@pytest.mark.parametrize("people", [1, 40, 1e6])
def test_cases_have_a_probability_for_each_number(fits, cases, target, people):
    row = {name: cases[name][:1] for name in ("a", "b", "east", "north")} | {"people": [people]}
    density = fits[target].density(row)
    assert density.mean == pytest.approx(fits[target].predict(row)["pred_cases"][0])
    assert (density.values % 1 == 0).all() and density.values[0] >= 0
    assert density.heights @ np.gradient(density.values) == pytest.approx(1, abs=0.01)
    assert 0.9 <= density.piece_probabilities.sum() < 1.001
    density_figure(density).savefig(io.BytesIO())


def test_a_density_that_does_not_exist_is_refused(fits, cases):
    for model in (fits["flooded"], fits["grade"], fits["grade"].of_class("low")):
        assert not model.has_density
        with pytest.raises(mixexp.InputError, match="has no density"):
            model.density(cases)
    with pytest.raises(mixexp.InputError, match="no “people” above zero"):
        fits["ill"].density({**cases, "people": 0 * cases["people"]})


def test_a_comparison_scores_each_option_on_the_same_folds(tmp_path):
    options = {"engine": "variational", "folds": 2, **QUICK}
    alone, compared = (
        mixexp.validate(BRANCHES, "$y^$", ["x"], compare=compare, **options)
        for compare in (False, True)
    )
    scores = {score.method: score.log_score for score in compared.scores}
    assert list(scores) == ["variational", "blend", "switch", "treed", "ols"]
    assert [score.log_score for score in alone.scores] == [scores["variational"], scores["ols"]]
    assert (
        min(scores["switch"], scores["variational"]) > max(scores["blend"], scores["treed"]) + 0.1
    )
    assert "Blended experts scored worse than" in compared.verdict
    assert compared.headline == alone.headline
    assert mixexp.Validation.from_json(compared.to_json()).verdict == compared.verdict

    model = mixexp.fit(BRANCHES, "$y^$", ["x"], engine="variational", mixing="switch", **QUICK)
    model.report(tmp_path / "report.html", BRANCHES, validation=compared)
    assert "Random areas: switching experts" in (tmp_path / "report.html").read_text("utf-8")


def test_a_comparison_says_why_it_skips_an_option(cases):
    result = mixexp.validate(
        cases, "visits", ["a"], family="count", compare=True, folds=2, preview=True
    )
    assert [score.method for score in result.scores] == ["blend", "treed", "glm"]
    switch, variational = result.skipped
    assert "cannot fit the count family" in switch and "cannot fit counts" in variational
    assert switch in result.verdict
