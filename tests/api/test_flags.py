import numpy as np
import pandas as pd
import pytest

from mixexp import Change, Scenario
from mixexp.data.ranges import possible_range
from mixexp.data.wholes import find_wholes
from tests.api.known import known_model
from tests.api.samples import COUNT, columns

TENURES = ("owned", "social", "rented")


def shares(seed, parts, total=100, decimals=1):
    return (total * np.random.default_rng(seed).dirichlet([3] * parts, COUNT)).round(decimals).T


@pytest.fixture
def areas():
    table = pd.DataFrame({**columns(), **dict(zip(TENURES, shares(0, 3)))})
    return table.assign(twin=table.a + np.random.default_rng(1).normal(0, 0.5, COUNT))


def flags(model, areas, *changes, rebalance=()):
    return model.what_if(areas, Scenario("Test", [Change(*c) for c in changes], rebalance)).flags


def level(noise, *inputs):
    return 50 + noise


def test_wholes_are_found_despite_rounding_and_each_other():
    numbers = dict(zip("abcdefgh", [*shares(0, 3, decimals=0), *shares(1, 2), *shares(2, 3, 1, 3)]))
    numbers.update(
        other=shares(3, 2)[0], tiny=shares(4, 2)[0] / 200, full=100 - shares(5, 2)[0] / 200
    )
    assert {w.names: w.total for w in find_wholes(numbers)} == {
        ("a", "b", "c"): 100,
        ("d", "e"): 100,
        ("f", "g", "h"): 1,
    }
    assert find_wholes({name: numbers[name] for name in "abdf"}) == ()


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("PctPov", [2, 40], (0, 100)),
        ("pct_rare", [0.1, 0.6], (0, 100)),
        ("pct_perturbed", [-1, *range(1, 100), 50], (0, 100)),
        ("pct_change", [-20, 30], (-np.inf, np.inf)),
        ("share_old", [0.1, 0.6], (0, 1)),
        ("rural", [3, 100], (0, 100)),
        ("age", [20, 80], (0, np.inf)),
    ],
)
def test_limits_follow_the_name_and_the_values(name, values, expected):
    assert possible_range(name, np.array(values)) == expected


def test_rebalancing_keeps_the_whole_and_the_others_proportions(areas):
    model = known_model(areas, level, ("a", *TENURES))
    assert model.wholes == [TENURES]
    change = ("social", "multiply", 0.5)
    new = model.apply(Scenario("Half", [Change(*change)], model.wholes), areas)
    assert sum(new.values()) == pytest.approx(areas[list(TENURES)].sum(axis=1))
    assert new["owned"] / new["rented"] == pytest.approx(areas.owned / areas.rented)
    assert not flags(model, areas, change, rebalance=model.wholes)["impossible"].any()
    assert flags(model, areas, change)["impossible"].all()
    assert flags(model, areas, ("social", "set", 101))["impossible"].all()
    assert not flags(model, areas, ("social", "set", 101), rebalance=None)["impossible"].any()
    areas.loc[0, list(TENURES)] = 0, 100, 0
    new = model.apply(Scenario("Half", [Change(*change)], model.wholes), areas)
    assert [new[name][0] for name in TENURES] == [25, 50, 25]


def test_range_and_impossibility_are_blamed_only_on_the_change(areas):
    model = known_model(areas, level)
    lowest = areas.a.min()
    areas.loc[0, "a"], areas.loc[1, "b"] = -3, 1000
    raised = flags(model, areas, ("a", "add", -12))
    assert raised["outside_range"].tolist() == (areas.a - 12 < lowest).tolist()
    assert raised["impossible"].tolist() == areas.a.between(0, 12, "left").tolist()
    assert not any(flag[0] for flag in flags(model, areas, ("a", "add", 1)).values())
    assert not flags(model, areas, ("b", "add", -100))["impossible"].any()


def test_an_impossible_target_is_flagged(areas):
    model = known_model(areas, lambda noise, a, b: a + b + 20)
    raised = flags(model, areas, ("b", "set", -40))
    assert raised["impossible"].tolist() == (areas.a < 20).tolist()


def test_ordinary_values_that_never_occur_together_are_flagged(areas):
    model = known_model(areas, level, ("a", "twin", "b"))
    middle = areas.a.between(15, 20)
    apart = flags(model, areas, ("a", "add", 6))
    assert apart["unseen_mix"][middle].all() and not apart["outside_range"][middle].any()
    together = flags(model, areas, ("a", "add", 6), ("twin", "add", 6))
    assert together["unseen_mix"][middle].mean() < 0.25
    assert not flags(model, areas, ("a", "add", 0.01))["unseen_mix"].any()
