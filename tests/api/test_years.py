"""The same areas at several times."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mixexp
from benchmarks.years import panel
from mixexp import Change, InputError, Scenario, Stop
from mixexp.analysis.over_time import Widened
from tests.api.test_sharing import contents

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK, MORE = {"chains": 1, "max_sweeps": 60}, Scenario("More", [Change("x1", "add", 0.5)])
PANEL = {"area": "code", "time": "year", "coords": ("east", "north")}


def simulated(years=("2010/11", "2011/12", "2014/15", "2019/20"), count=80):
    """The slope is 1, and a lasting factor and a shared trend each make it seem 3."""
    rng = np.random.default_rng(0)
    hidden, fixed, east, north = rng.standard_normal((4, count))
    frames = []
    for step, year in enumerate(years):
        x1 = hidden + step + 0.4 * rng.standard_normal(count)
        y = x1 + 2 * (hidden + step) + fixed + 0.2 * rng.standard_normal(count)
        frame = {"y": y, "x1": x1, "fixed": fixed, "east": 1e3 * east, "north": 1e3 * north}
        frames.append(
            pd.DataFrame({"code": [f"E{n:03}" for n in range(count)], "year": year, **frame})
        )
    return pd.concat(frames).sample(frac=0.9, random_state=0).reset_index(drop=True)


DATA = simulated()
LATEST = (DATA["year"] == "2019/20").to_numpy()


@pytest.fixture(scope="module", params=["rjmcmc", "large"])
def model(request):
    return mixexp.fit(DATA, "y", ["x1", "fixed"], engine=request.param, **PANEL, **QUICK)


def test_the_stop_proposes_the_two_fields():
    with pytest.raises(Stop) as stop:
        mixexp.check(DATA, "y", ["x1"], coords=PANEL["coords"])
    assert stop.value.choices[0].keywords == {"area": "code", "time": "year"}


def test_effects_rest_on_change_and_the_other_figure_is_beside_them(model):
    effect = model.what_if(DATA, MORE)
    assert effect.time == "2019/20" and effect.total.rows == LATEST.sum()
    assert effect.average.mean == pytest.approx(0.5, abs=0.05)
    assert effect.between.mean / effect.total.mean == pytest.approx(3, abs=0.5)
    assert "comparing areas overstates it" in effect.sentence
    assert not np.nan_to_num(effect.areas["change"][~LATEST]).any()
    earlier = model.what_if(DATA, MORE, time="2011/12")
    assert earlier.total.rows == (DATA["year"] == "2011/12").sum()
    found = model.derivatives(DATA)
    assert np.median(found["median"][:, 0]) == pytest.approx(1, abs=0.1)
    assert np.median(found["between"], axis=0) == pytest.approx([3, 1], abs=0.4)


def test_an_input_that_does_not_change_is_unknown(model):
    assert model.steady == ["fixed"] and np.isnan(model.derivatives(DATA)["median"][:, 1]).all()
    effect = model.what_if(DATA, Scenario("Fixed", [Change("fixed", "add", 1)]))
    assert np.isnan(effect.total.mean) and "hardly changes within areas" in effect.sentence
    for refused in (
        lambda: model.response(DATA, "fixed"),
        lambda: model.allocate(DATA, "fixed", 5, limit=1),
    ):
        with pytest.raises(InputError, match="hardly changes"):
            refused()


def test_a_rise_that_all_share_leaves_the_figure_between_areas_as_sure():
    def width(data):
        model = mixexp.fit(data, "y", ["x1", "fixed"], engine="large", **PANEL, **QUICK)
        found = model.derivatives(data[LATEST])
        return np.median((found["between_hi"] - found["between_lo"])[:, 1])

    assert width(DATA.assign(fixed=DATA["fixed"] + 3 * LATEST)) < 1.5 * width(DATA)


def test_derivatives_are_the_slopes_of_a_scenario(model):
    tiny = model.what_if(DATA, Scenario("Tiny", [Change("x1", "add", 1e-3)]))
    slopes = model.derivative_draws(DATA)[..., LATEST, 0].sum(axis=-1)
    np.testing.assert_allclose(tiny.total_draws / 1e-3, slopes, rtol=0.01)


def test_widening_keeps_the_gradient_of_a_rate():
    data, options, _ = panel(2)
    state = mixexp.fit(data, "y", ["x1", "x2"], preview=True, chains=1, **options)._state
    encoding = replace(state.posterior.encoding, doubt=((0.2, 0), (0.1, 0.3)))
    draws, rows = Widened(state.run.draws, encoding), state.training.rows[:20]
    for column, step in enumerate(0.01 * np.eye(2)):
        up, down = (draws.mean(replace(rows, inputs=rows.inputs + s)) for s in (step, -step))
        np.testing.assert_allclose(draws.gradient(rows)[..., column], (up - down) / 0.02, atol=2e-5)


@pytest.mark.parametrize("engine", ["rjmcmc", "large"])
def test_a_bend_is_seen_though_the_highest_areas_changed_most(engine):
    """One slope for all would be theirs, and the shared fall does least in them."""
    rng, count = np.random.default_rng(0), 600
    first = rng.standard_normal(count)
    x1 = np.concatenate([first, 0.8 * first - 0.6 + 0.3 * rng.standard_normal(count)])
    y = 0.4 * x1 - 0.1 * x1**2 + np.tile(first + rng.standard_normal(count), 2)
    data = {"y": y + 0.15 * rng.standard_normal(2 * count), "x1": x1}
    data["year"], data["code"] = np.divmod(np.arange(2 * count), count)
    model = mixexp.fit(data, "y", ["x1"], area="code", time="year", engine=engine, **QUICK)
    true = np.mean(0.2 - 0.1 * (x1[count:] + 0.25))
    assert model.what_if(data, MORE).average.mean == pytest.approx(true, rel=0.15)


def test_one_row_gets_what_it_gets_among_the_others(model):
    whole, row = model.predict(DATA)["pred_mean"], int(np.argmax(LATEST))
    assert model.predict(DATA.iloc[[row]])["pred_mean"][0] == pytest.approx(whole[row], abs=1e-5)
    path, own = model.path(DATA, row), DATA[DATA["code"] == DATA["code"][row]].sort_values("year")
    assert path.times == own["year"].tolist()
    np.testing.assert_allclose([path.observed, path.mean], [own["y"], whole[own.index]], atol=1e-5)


def test_it_is_saved_whole_and_shared_without_its_areas(model, tmp_path):
    model.save(tmp_path / "own")
    assert (
        mixexp.load(tmp_path / "own").what_if(DATA, MORE).total == model.what_if(DATA, MORE).total
    )
    model.share(tmp_path / "shared")
    header, arrays = contents(tmp_path / "shared")
    assert "E00" not in str(header) and not any(
        a.any() for k, a in arrays.items() if k.endswith(".district0.npy")
    )
    total = mixexp.load(tmp_path / "shared").what_if(DATA, MORE).total
    assert total.mean == pytest.approx(model.what_if(DATA, MORE).total.mean, rel=0.05)


def test_the_back_test_passes_a_model_of_change_and_fails_one_of_a_single_year(model, tmp_path):
    test = model.backtest()
    assert test.ratio == pytest.approx(1, abs=0.2) and "about the right size" in test.sentence
    two = simulated(("2011", "2021"), 150)
    single = mixexp.fit(two, "y", ["x1", "fixed"], preview=True, chains=1, **PANEL).backtest()
    assert (
        single.ratio == pytest.approx(1 / 2.7, abs=0.1) and "model of one time" in single.sentence
    )
    effect = model.what_if(DATA, MORE)
    trust = mixexp.Trust.from_json(model.trust(effect, other_models=False).to_json())
    model.report(tmp_path / "page.html", DATA, scenarios=[effect], trust=[trust])
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "real changes were about" in page and "Every area is changed" in page


def test_validation_holds_out_whole_areas_and_the_last_time():
    scores = mixexp.validate(DATA, "y", ["x1"], folds=2, preview=True, **PANEL).scores
    errors = {score.scheme: score.rmse for score in scores if score.method == "mixture"}
    # An area that was seen at another time would give its own level away.
    assert errors["random"] > 0.9 and errors["spatial"] > 0.9 and "last time" in errors


def test_bad_panels_are_refused_by_name():
    twice = pd.concat([DATA, DATA.iloc[[7]].assign(y=0.5)], ignore_index=True)
    for data, options, message in (
        (twice, {}, f"“{DATA['code'][7]}” is there more than once at {DATA['year'][7]}"),
        (DATA[LATEST], {}, "one time"),
        (DATA.assign(code=range(len(DATA))), {}, "Only 0 areas"),
        (DATA, {"time": None}, "time"),
        (DATA, {"engine": "treed"}, "several times"),
    ):
        with pytest.raises(InputError, match=message):
            mixexp.check(data, "y", ["x1"], **{**PANEL, **options})


@pytest.mark.parametrize("number", [2, 3, 5], ids=["count", "positive", "binomial"])
def test_other_families_rest_on_change_too(number):
    data, options, change = panel(number)
    model = mixexp.fit(data, "y", ["x1", "x2"], preview=True, chains=1, **options)
    effect, latest = (
        model.what_if(data, MORE, weights="people", per=1),
        data["year"] == data["year"].max(),
    )
    true = data["people"][latest] @ change(0.5)[latest]
    assert 0.6 < effect.total.mean / true < 1.4 and effect.between.mean / true > 1.8


def test_one_expert_agrees_with_a_regression_on_states_and_years(shared_data):
    states = pytest.importorskip("geopandas").read_file(shared_data / "us_states_years.gpkg")
    inputs = ["log_pcap", "log_pc", "log_emp", "unemp"]
    plain = {"priors": mixexp.Priors(max_experts=1, smooths=0), "spatial_field": False}
    model = mixexp.fit(
        states, "log_gsp", inputs, area="state", time="year", chains=2, max_sweeps=200, **plain
    )
    peer = smf.ols(f"log_gsp ~ {' + '.join(inputs)} + C(state) + C(year)", states).fit()
    ours = np.median(model.derivatives(states)["median"], axis=0)
    assert (abs(ours - peer.params[inputs]) < peer.bse[inputs]).all()


def test_row_numbers_for_names_and_a_change_of_units_stop():
    renamed, shares = DATA.copy(), DATA.assign(x1=DATA["x1"] + 20)
    renamed.loc[LATEST, "code"] = np.roll(DATA["code"][LATEST], 1)
    shares.loc[LATEST, "x1"] /= 100
    for data, name in ((renamed, "moved_areas"), (shares, "changed_units")):
        with pytest.raises(Stop, match=name):
            mixexp.check(data, "y", ["x1"], **PANEL)
        mixexp.check(data, "y", ["x1"], as_is=[name], **PANEL)
    mixexp.check(DATA.assign(east=DATA["east"] + 20 * LATEST), "y", ["x1"], **PANEL)


def test_an_unseen_time_is_as_uncertain_as_the_steps_between_times():
    data = simulated(range(2001, 2005))
    last = data["year"] == 2004
    model = mixexp.fit(data[~last], "y", ["x1"], preview=True, chains=1, **PANEL)
    found, later = (model.predict(data[last].assign(year=year)) for year in (2004, 2007))
    assert np.mean(found["obs_hi"] > data["y"][last]) > 0.9
    assert np.median(later["pred_sd"] / found["pred_sd"]) == pytest.approx(4, abs=0.5)
    assert np.median(model.predict(data[~last])["pred_sd"]) < 0.2 * np.median(found["pred_sd"])


def test_the_default_time_has_results_and_a_thin_one_is_noted(model):
    blank = DATA.assign(x1=np.where(LATEST, np.nan, DATA["x1"]))
    assert model.what_if(blank, MORE).time == "2014/15"
    thin = DATA[~LATEST | (DATA["code"] < "E010")]
    assert any("of the 80 areas are there at 2019/20" in n for n in model.what_if(thin, MORE).notes)


def test_a_back_test_does_not_vouch_for_an_input_that_it_could_not_test():
    data = DATA.assign(policy=1.0 * (LATEST & (DATA["code"] < "E040")))
    model = mixexp.fit(data, "y", ["x1", "policy"], preview=True, chains=1, **PANEL)
    effect = model.what_if(data, Scenario("All", [Change("policy", "set", 1)]))
    trust = model.trust(effect, other_models=False)
    assert trust.backtest is None and "cannot speak for this scenario" in trust.lines[1]


def test_sharing_counts_areas_and_not_their_rows(tmp_path):
    data, quick = simulated(range(2001, 2009)), {"preview": True, "chains": 1, **PANEL}
    data["ward"] = np.where(data["code"] == "E000", "Alone", "Ward " + data["code"].str[2])
    mixexp.fit(data, "y", ["x1"], groups="ward", engine="large", **quick).share(tmp_path / "many")
    header, arrays = contents(tmp_path / "many")
    assert "Alone" not in str(header) and "Ward 3" in str(header)
    assert not arrays["run/draws0.district0.npy"][..., -1].any()
    once = data.drop_duplicates("code")
    single = mixexp.fit(
        once, "y", ["x1"], engine="large", preview=True, coords=PANEL["coords"], as_is=True
    )
    assert len(arrays["run/fine.nodes.npy"]) < 1.5 * len(single._state.run.spec.terms[0].nodes)
    few = data[(data["year"] < 2008) | (data["code"] < "E003")]
    with pytest.raises(InputError, match="Under 5 areas are there at 2008"):
        mixexp.fit(few, "y", ["x1"], engine="large", **quick).share(tmp_path / "few")
