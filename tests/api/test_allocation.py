"""Plans: the solver against enumeration, and whole plans against a known truth."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import mixexp
from mixexp import Change, InputError, Scenario, Stop
from mixexp.analysis.allocation import Market, Ranking, best, envelope_slopes, evenly
from mixexp.plots.budget import budget_figure

COUNT = 120
COUNTING = {"weights": "people", "per": 100}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def market(seed, areas=5, steps=3, whole=False, bounded=False):
    rng = np.random.default_rng(seed)
    gains = np.cumsum(rng.normal(0.6, 1, (areas, steps)), axis=1)
    costs, groups = steps * rng.integers(1, 4, areas) * 1.0, np.arange(areas) % 2
    floors, caps = ([2, 0], [np.inf, 5]) if bounded else ([0, 0], [np.inf] * 2)
    return Market(costs, gains, groups, np.array(floors, float), np.array(caps), whole)


def enumerated(found):
    """Every plan of whole steps that keeps to the bounds, as its cost and its gain."""
    areas, steps = found.gains.shape
    for taken in itertools.product(range(steps + 1), repeat=areas):
        fractions = np.array(taken) / steps
        spent = found.by_group(found.costs * fractions)
        if (found.floors <= spent + 1e-9).all() and (spent <= found.caps + 1e-9).all():
            yield spent.sum(), sum(found.gains[a, t - 1] for a, t in enumerate(taken) if t)


@pytest.mark.quick
@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("whole", [False, True])
def test_no_plan_that_can_be_listed_is_better(whole, bounded):
    for seed in range(6):
        found = market(seed, *((9, 1) if whole else (5, 3)), whole, bounded)
        plans, ranking = list(enumerated(found)), Ranking(found)
        most = max(gain for cost, gain in plans if cost <= 7 + 1e-9)
        fractions = best(ranking, 7)
        spent = found.by_group(found.costs * fractions)
        assert spent.sum() <= 7 + 1e-6 and found.gain(fractions) >= most - 1e-3
        assert (found.floors <= spent + 1e-6).all() and (spent <= found.caps + 1e-6).all()
        assert not whole or set(fractions) <= {0, 1}
        least = min(cost for cost, gain in plans if gain >= 0.8 * most)
        fractions = best(ranking, ranking.most, 0.8 * most)
        assert found.costs @ fractions <= least + 1e-3
        assert found.gain(fractions) >= 0.8 * most - 1e-6


@pytest.mark.quick
def test_the_ranking_solves_the_relaxation_as_a_linear_program_does():
    found = market(0, 300, 4, bounded=True)
    found.floors[0], found.caps[1] = 700, 60
    hull = np.cumsum(envelope_slopes(found.gains), axis=1)
    assert (hull >= found.gains - 1e-12).all() and (np.diff(hull, 2, prepend=0) <= 1e-12).all()
    costs = np.outer(found.costs, np.arange(1, 5) / 4).ravel()
    first, second = (costs * np.repeat(found.groups == group, 4) for group in (0, 1))
    rows = np.vstack([np.kron(np.eye(300), np.ones(4)), costs, -first, second])
    solved = linprog(-found.gains.ravel(), rows, [*np.ones(300), 780, -700, 60])
    relaxed = Market(found.costs, hull, found.groups, found.floors, found.caps)
    assert relaxed.gain(Ranking(found).fractions(780)) == pytest.approx(-solved.fun)


@pytest.mark.quick
def test_an_even_spread_is_one_move_but_for_limits_and_bounds():
    groups, bounds = np.array([0, 0, 1]), (np.zeros(2), np.array([np.inf, 2]))
    reaches = np.array([1.0, 10, 10])
    fractions = evenly(Market(reaches, np.empty(0), groups, *bounds), reaches, 7)
    np.testing.assert_allclose(fractions * reaches, [1, 4, 2], atol=1e-9)


def illness(data, jobs):
    """Jobs matter only where there are few."""
    return 20 + 0.6 * np.logaddexp(0, 0.5 * (55 - jobs)) / 0.5 + 0.1 * data["age"]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    data = {"pct_jobs": rng.uniform(35, 75, COUNT), "age": rng.normal(40, 12, COUNT)}
    data["people"] = rng.integers(100, 2000, COUNT)
    data["y"] = illness(data, data["pct_jobs"]) + rng.normal(0, 0.4, COUNT)
    data["flat"] = 50 - 0.3 * data["pct_jobs"] + rng.normal(0, 1, COUNT)
    return {
        **data,
        "ward": np.array(list("abc"))[np.arange(COUNT) % 3],
        "cost": data["people"] / 100,
    }


def fit(data, target):
    return mixexp.fit(data, target, ["pct_jobs", "age"], chains=1, max_sweeps=120, per=100)


@pytest.fixture(scope="module")
def model(data):
    return fit(data, "y")


def plan_of(model, data, **options):
    return model.allocate(data, "pct_jobs", **{"limit": 5, "cost": "cost", **COUNTING, **options})


@pytest.mark.oldest
def test_a_plan_gets_nearly_all_of_the_best_gain_and_is_an_ordinary_scenario(model, data):
    plan, jobs = plan_of(model, data, budget=1000), data["pct_jobs"]
    assert plan.spent == pytest.approx(1000) == pytest.approx(plan.moves @ data["cost"])
    assert plan.moves.min() == 0 and plan.moves.max() == pytest.approx(5)

    def gains(moves):
        return data["cost"] * (illness(data, jobs) - illness(data, jobs + moves))

    assert gains(plan.moves).sum() > 0.95 * 0.6 * 1000  # no job can gain more than 0.6
    same = model.what_if(data, {**data, "pct_jobs": jobs + plan.moves}, **COUNTING)
    assert plan.effect.total == same.total
    stored = Scenario.from_json(plan.scenario("moves").to_json())
    assert model.what_if({**data, "moves": plan.moves}, stored, **COUNTING).total == same.total
    even = gains(np.minimum(1000 / data["cost"].sum(), jobs.max() - jobs)).sum()
    assert plan.distinct and plan.over_even.lo > 0
    assert plan.over_even.mean == pytest.approx(gains(plan.moves).sum() - even, rel=0.15)
    assert "better than an even spread by" in plan.sentence
    assert plan.p_chosen[jobs > 62].max() == 0 and plan.p_chosen[plan.moves > 0].mean() > 0.6
    at = np.interp(1000, plan.curve["budget"], plan.curve["gain"])
    assert at == pytest.approx(-same.total.mean, rel=0.01)
    assert budget_figure(plan).axes[0].get_ylabel() == "Gain in people"
    np.testing.assert_allclose(
        plan_of(model, data, budget=1000, cost=1, in_people=True).moves, plan.moves
    )


def test_worst_first_is_by_the_observed_target(model, data):
    plan, order = plan_of(model, data, budget=1000), np.argsort(-data["y"])
    room = np.minimum(5, data["pct_jobs"].max() - data["pct_jobs"])[order] * data["cost"][order]
    moves = np.zeros(COUNT)
    moves[order] = np.clip(1000 - (np.cumsum(room) - room), 0, room) / data["cost"][order]
    worst = model.what_if(data, {**data, "pct_jobs": data["pct_jobs"] + moves}, **COUNTING)
    assert plan.over_worst.mean == pytest.approx(worst.total.mean - plan.effect.total.mean, abs=0.5)


def test_a_goal_takes_the_budget_that_would_give_it(model, data):
    gain = -plan_of(model, data, budget=1500).effect.total.mean
    plan = plan_of(model, data, goal=gain)
    assert plan.spent == pytest.approx(1500, rel=0.005)
    assert plan.effect.total.mean == pytest.approx(-gain, rel=0.002)


def test_floors_caps_whole_areas_and_where_are_kept(model, data):
    where = np.arange(COUNT) >= 10
    bounds = {"by": "ward", "floor": {"a": 700}, "cap": 750, "where": where, "whole": True}
    plan = plan_of(model, data, budget=1000, **bounds)
    spent = [plan.spend[data["ward"] == ward].sum() for ward in "abc"]
    assert 700 <= spent[0] <= 750 and 950 < sum(spent) <= 1000 + 1e-6
    assert set(plan.moves.round(9)) == {0, 5} and not plan.moves[~where].any()
    assert set(plan.effect.groups) == set("abc")


def test_no_input_leaves_the_range_seen_and_an_idle_budget_is_explained(model, data):
    plan = plan_of(model, data, budget=1e6, limit=-50, lower_is_better=False)
    assert (data["pct_jobs"] + plan.moves).min() == pytest.approx(data["pct_jobs"].min())
    assert not plan.effect.flags["outside_range"].any() and plan.effect.total.lo > 0
    assert "of the budget of 1,000,000 can be put to use" in plan.sentence
    wrong = plan_of(model, data, budget=100, limit=-1, where=data["pct_jobs"] < 50)
    assert wrong.spent == 0 and "Check the sign of the limit" in wrong.sentence
    forced = plan_of(
        model, data, budget=99, limit=-1, where=data["pct_jobs"] < 50, by="ward", floor=5
    )
    assert "only the 15 that the floors demand, and gains nothing" in forced.sentence


def test_areas_that_cannot_be_told_apart_are_not_ranked(data):
    plan = plan_of(fit(data, "flat"), data, budget=1000)
    assert not plan.distinct and "cannot tell where" in plan.sentence
    assert np.median(plan.moves) == pytest.approx(plan.moves.max())
    assert plan.spent == pytest.approx(1000)
    at = np.interp(1000, plan.curve["budget"], plan.curve["gain"])
    assert at == pytest.approx(-plan.effect.total.mean, rel=0.002)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a budget"),
        ({"goal": 1, "weights": None}, "needs a population"),
        ({"budget": -1}, "budget to a number above zero"),
        ({"goal": 1e6}, "out of reach.*the most to expect is"),
        ({"budget": 100, "by": "ward", "floor": 50}, "floors add up to 150"),
        ({"budget": 1e6, "by": "ward", "floor": {"b": 1e5}}, "“b”: its areas can take only"),
        ({"budget": 500, "by": "ward", "floor": 9, "cap": 5}, "its cap is 5"),
        ({"budget": 500, "by": "ward", "cap": {"z": 5}}, "names “z”"),
        ({"budget": 500, "by": "ward", "cap": "people"}, "“people” differs within"),
        ({"budget": 500, "cap": 5}, "Name the field that gives the groups"),
        ({"budget": 0.01, "whole": True}, "cheapest whole area costs"),
        ({"budget": 5, "cost": 0}, "cost must be above zero"),
        ({"budget": 5, "limit": 0}, "No chosen area can move"),
        ({"budget": 5, "in_people": True, "weights": None}, "choose a population"),
    ],
)
def test_a_plan_that_cannot_be_made_says_why(model, data, options, message):
    with pytest.raises(InputError, match=message):
        plan_of(model, data, **options)


def test_people_are_shared_among_the_chosen_areas_by_population(model, data):
    where, more = data["ward"] == "a", Scenario("Jobs", [Change("pct_jobs", "add_people", 500)])
    points = 100 * 500 / data["people"][where].sum()
    effect = model.what_if(data, more, where=where, **COUNTING)
    same = Scenario("Points", [Change("pct_jobs", "add", points)])
    assert effect.total.mean == pytest.approx(
        model.what_if(data, same, where=where, **COUNTING).total.mean
    )
    assert "500 more people in pct_jobs" in effect.sentence
    before = np.average(data["pct_jobs"][where], weights=data["people"][where])
    assert effect.inputs == {"pct_jobs": pytest.approx((before, before + points))}
    means = model.predict(data)["pred_mean"]
    np.testing.assert_allclose(effect.areas["before"][where], means[where])
    assert np.diff(effect.levels) == pytest.approx(effect.average.mean)
    with pytest.raises(Stop, match="only if it is a percentage"):
        model.what_if(data, Scenario("Age", [Change("age", "add_people", 5)]), **COUNTING)


def test_the_report_takes_a_plan_and_says_which_areas_it_chose(model, data, tmp_path):
    plan = plan_of(model, data, budget=300, name="Jobs")
    model.with_aliases({"y": "Illness <b>", "pct_jobs": "In work"}).report(
        tmp_path / "r.html", data, scenarios=[plan]
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"The {np.count_nonzero(plan.moves)} areas that it changes" in page
    assert "than an even spread" in page and "Why the highest areas are high" in page
    assert "What goes with Illness &lt;b&gt;" in page and "In work (pct_jobs)" in page
