"""The public API, on a real fit."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_ind

import mixexp
from mixexp.engines.convergence import ChainStatistics
from tests.api.samples import COUNT, PLACES, columns

FIELDS = ["pred_mean", "pred_sd", "pred_lo", "pred_hi", "obs_lo", "obs_hi"]
pytestmark = pytest.mark.quick


def take(data, rows):
    return {name: values[rows] for name, values in data.items()}


def test_the_truth_is_found_in_the_users_units(model, data):
    assert model.effects == ["a", "year", "kind: b vs a", "kind: c vs a", "b"]
    effects = model.derivative_draws(data).mean(axis=(0, 1, 2))
    np.testing.assert_allclose(effects[[0, 1, 4]], [2, np.nan, -0.5], atol=0.1)
    np.testing.assert_allclose(effects[2:4], [6, 0], atol=1)
    residuals = data["y"] - model.predict(data)["pred_mean"]
    assert model.r_squared == pytest.approx(1 - np.mean(residuals**2) / data["y"].var())


def test_derivatives_match_finite_differences_on_a_curved_surface():
    data = columns()
    data["y"] = data["y"] + 0.3 * (data["a"] - 20) ** 2 + data["a"] * data["b"] / 4
    model = mixexp.fit(data, "y", ["a", "b"], chains=1, preview=True, **PLACES)
    derivatives = model.derivative_draws(data)
    assert derivatives.mean(axis=(0, 1))[:, 0].std() > 1
    for slot, name in enumerate(model.effects):
        up, down = (model.mean_draws({**data, name: data[name] + step}) for step in (0.02, -0.02))
        np.testing.assert_allclose(derivatives[..., slot], (up - down) / 0.04, rtol=2e-3, atol=5e-3)


def test_a_contrast_is_the_difference_between_two_levels(model, data):
    a, c = (model.mean_draws({**data, "kind": [level] * COUNT}) for level in "ac")
    np.testing.assert_allclose(model.derivative_draws(data)[..., 3], c - a, atol=1e-4)


def test_predictions_summarise_the_draws(model, data):
    result, draws = model.predict(data), model.mean_draws(data).reshape(-1, COUNT)
    assert list(result) == [*FIELDS, "far_from_fit"]
    expected = [draws.mean(axis=0), draws.std(axis=0), *np.quantile(draws, [0.05, 0.95], axis=0)]
    np.testing.assert_allclose([result[name] for name in FIELDS[:4]], expected, atol=1e-4)


def test_the_density_has_five_percent_beyond_each_end_of_the_interval(model, data):
    one = model.predict(take(data, [5]))
    grid = one["pred_mean"] + np.linspace(-40, 40, 4001)
    density = np.exp(model.log_density({**take(data, [5] * len(grid)), "y": grid}))
    below = (np.cumsum(density) - density / 2) * 0.02
    ends = np.interp([one["obs_lo"][0], one["obs_hi"][0], grid[-1]], grid, below)
    np.testing.assert_allclose(ends, [0.05, 0.95, 1], atol=0.005)


def test_a_rows_result_does_not_depend_on_the_others(model, data):
    whole = model.predict(data)
    for rows in ([7], [41, 7, 7], np.arange(COUNT).repeat(12), []):
        part = model.predict(take(data, rows))
        for name in FIELDS:
            np.testing.assert_allclose(part[name], whole[name][rows], atol=1e-4)


def test_rows_that_cannot_be_predicted_keep_their_place(model, data):
    gappy = {name: values.tolist() for name, values in data.items()}
    gappy["a"][1], gappy["kind"][2], gappy["east"][3], gappy["y"][4] = None, "new", np.inf, None
    table = mixexp.Table(gappy)
    with pytest.warns(mixexp.InputWarning, match="did not see “new” in “kind”"):
        means = model.mean_draws(gappy)
    expected = model.mean_draws(data)
    expected[:, :, 1:4] = np.nan
    np.testing.assert_allclose(means, expected, atol=1e-4)
    assert np.flatnonzero(np.isnan(model.predict(table)["obs_hi"])).tolist() == [1, 2, 3]
    assert np.flatnonzero(np.isnan(model.log_density(table))).tolist() == [1, 2, 3, 4]
    assert np.flatnonzero(np.isnan(model.observed(table))).tolist() == [4]
    with pytest.raises(mixexp.InputError, match="row 1: “a” has no value"):
        model.explain(table, 1)


def test_prediction_needs_only_the_inputs_in_use(model, data):
    bare = {name: data[name] for name in ("a", "b", "kind", "east", "north")}
    typical = model.predict({**data, "people": [np.median(data["people"])] * COUNT})
    np.testing.assert_equal(model.predict(bare), typical)
    np.testing.assert_equal(model.observed(bare), np.full(COUNT, np.nan))
    with pytest.raises(mixexp.InputError, match="no field called “y”"):
        model.log_density(bare)
    with pytest.raises(mixexp.InputError, match="no field called “kind”"):
        model.predict(columns())


def test_an_area_summarises_its_row(model, data):
    area = model.explain(data, 9)
    draws = model.derivative_draws(data)[:, :, 9].reshape(-1, 5)
    expected = np.quantile(draws, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0).T
    np.testing.assert_allclose(area.quantiles, expected, atol=1e-4)
    np.testing.assert_allclose(area.input_sd, [data["a"].std(), np.nan, 1, 1, data["b"].std()])
    np.testing.assert_allclose(area.probability_positive[[0, 1, 4]], [1, np.nan, 0], atol=0.02)
    assert area.is_contrast.tolist() == [False, False, True, True, False]
    assert area.observed == data["y"][9]
    assert area.pred_hi == pytest.approx(model.predict(data)["pred_hi"][9], abs=1e-4)
    assert expected[0, 2] == pytest.approx(2, abs=0.15)
    assert f"y tends to be about {expected[0, 2]:.2g} higher where a is 1 higher" in area.sentence
    assert "Preview" in area.caveat
    with pytest.raises(mixexp.InputError, match="no row 60"):
        model.explain(data, COUNT)


@pytest.mark.parametrize("inputs", [["sure", "less"], ["less", "sure"]])
def test_an_area_names_the_clearest_of_its_clear_inputs(inputs):
    sure, less, noise = np.random.default_rng(0).normal(size=(3, 100))
    # Per unit, the less certain effect is the larger.
    data = {"sure": 100 * sure, "less": less, "y": 10 * sure + less + 0.3 * noise}
    area = mixexp.fit(data, "y", inputs, chains=2, preview=True).explain(data)
    assert (area.probability_positive >= 0.95).all()
    assert "higher where sure is" in area.sentence


def test_an_area_says_when_nothing_is_clear():
    data = {"x": [1, 2, 3, 4] * 6, "y": np.repeat([3, 1, 4, 1.5, 5, 2], 4)}
    model = mixexp.fit(data, "y", ["x"], chains=2, preview=True)
    assert "no input has a clear association" in model.explain(data).sentence


def test_the_verdict_follows_the_rule(model):
    good, poor = ChainStatistics(1.0, 900, 900, 1.0), ChainStatistics(1.1, 50, 50, 0.9499)
    preview = replace(model.diagnostics, predictions=good, derivatives=good)
    assert not preview.converged and "preview" in preview.verdict
    full = replace(preview, preview=False)
    assert full.converged and full.caveat == "" and "fit converged:" in full.verdict
    short = replace(full, derivatives=poor)
    assert not short.converged and "Not converged" in short.caveat
    assert "94% of the derivatives" in short.verdict and "Continue" in short.verdict


def test_a_short_fit_says_that_it_has_not_converged():
    with pytest.warns(UserWarning, match="has not converged"):
        model = mixexp.fit(columns(), "y", ["a"], chains=1, max_sweeps=20)
    assert "has not converged" in repr(model)
    assert model.diagnostics.geweke["log_likelihood"].shape == (1,)


def test_doubts_are_raised_before_the_wait_but_not_for_a_table(recwarn):
    data = {**columns(), "a": [None, *columns()["a"][1:]]}
    with pytest.raises(mixexp.Cancelled):
        mixexp.fit(mixexp.Table(data), "y", ["a"], cancelled=lambda: True)
    assert not recwarn
    with pytest.raises(mixexp.Cancelled):
        mixexp.fit(data, "y", ["a"], cancelled=lambda: True)
    assert "row 0 (“a” has no value)" in str(recwarn.pop(mixexp.InputWarning).message)


def test_prediction_can_be_cancelled(model, data):
    with pytest.raises(mixexp.Cancelled):
        model.predict(data, cancelled=lambda: True)


def test_row_order_units_and_origin_do_not_matter():
    data = columns()
    data["y"] = data["y"] + (data["east"] - 390_000) / 5000
    other = take(data, np.random.default_rng(1).permutation(COUNT))

    def convert(table):
        moved = {axis: (table[axis] - 5e5) / 0.3048 for axis in ("east", "north")}
        return {**table, **moved, "a": table["a"] * 1e6 + 7, "y": 3 - table["y"] / 1000}

    first, second = (
        mixexp.fit(table, "y", ["a", "b"], chains=8, preview=True, **PLACES)
        for table in (data, convert(other))
    )
    means = first.mean_draws(data), (3 - second.mean_draws(convert(data))) * 1000
    slopes = first.derivative_draws(data), second.derivative_draws(convert(data)) * [-1e9, -1e3]

    def differ(ours, theirs):
        # Chains are independent, so their spread gives the error whether or not they have mixed.
        chances = ttest_ind(ours.mean(axis=1), theirs.mean(axis=1)).pvalue
        return chances.min() * chances.size < 0.001

    for ours, theirs in (means, slopes):
        assert not differ(ours, theirs)
        assert differ(ours, theirs + theirs.std(axis=(0, 1)))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_reaches_our_verdict_from_the_export(model, data):
    arviz = pytest.importorskip("arviz")
    exported = model.to_arviz()
    assert exported.posterior["effect"].values.tolist() == model.effects
    np.testing.assert_equal(exported.posterior["mean"].values, model.mean_draws(data))
    rhat = arviz.rhat(exported, var_names=["mean"])["mean"].values
    expected = np.quantile(rhat, 0.95, method="higher")
    assert model.diagnostics.predictions.rhat == pytest.approx(expected, abs=0.01)


def test_the_export_suits_arviz_1(model, data, monkeypatch):
    """Its `from_dict` is that of arviz-base, which can be installed beside ArviZ 0."""
    monkeypatch.setitem(sys.modules, "arviz", pytest.importorskip("arviz_base"))
    posterior = model.to_arviz(data).posterior
    assert posterior["effect"].values.tolist() == model.effects
    assert posterior["derivative"].dims == ("chain", "draw", "row", "effect")
    np.testing.assert_equal(posterior["mean"].values, model.mean_draws(data))


def test_coda_reads_the_export(model, data, tmp_path):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(coda)"]).returncode:
        pytest.skip("needs R with the coda package")
    rows = take(data, [4, 5])
    assert [path.name for path in model.to_coda(tmp_path, rows)][-1] == "CODAchain2.txt"
    script = "x <- coda::read.openbugs(quiet=TRUE); cat(x[[2]][, 'derivative[1,2_kind_b_vs_a]'])"
    output = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    expected = model.derivative_draws(rows)[1, :, 1, 2]
    np.testing.assert_allclose(np.array(output.split(), float), expected, rtol=1e-6)


def test_plain_columns_need_no_optional_package():
    script = (
        "import sys, mixexp\n"
        "data = {'x': range(12), 'y': [n * n % 7 for n in range(12)]}\n"
        "mixexp.fit(mixexp.Table(data), 'y', 'x', chains=1, preview=True).predict(data)\n"
        "print(*{'pandas', 'geopandas', 'shapely', 'pyproj', 'arviz', 'qgis'} & set(sys.modules))"
    )
    root = Path(mixexp.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "\n"


def test_a_warning_points_at_the_callers_line(model, data):
    rows = {**data, "kind": ["new", *data["kind"][1:]]}
    for method in (model.predict, model.output_fields, model.mean_draws, model.explain_group):
        with pytest.warns(mixexp.InputWarning, match="did not see") as caught:
            method(rows)
        assert {warning.filename for warning in caught} == {__file__}


def test_inspection_names_the_first_row_with_no_prediction(model, data):
    found = model.inspect({**data, "a": [data["a"][0], None, None, *data["a"][3:]]})
    assert (found.rows, found.unpredictable, found.first.row) == (len(data["a"]), 2, 1)
    assert "“a”" in found.first.reason and model.inspect(data).first is None


def test_a_further_caveat_goes_with_a_total(model, data):
    effect = model.what_if(data, mixexp.Scenario("More", [mixexp.Change("a", "add", 1)]))
    qualified = effect.qualified("Some areas are gone")
    caveat = f"{model.diagnostics.caveat}. Some areas are gone"
    assert qualified.sentence == f"{effect.statement} ({caveat}.)"
    assert "Some areas are gone." in qualified.notes
    assert qualified.compare(effect).difference.mean == 0
