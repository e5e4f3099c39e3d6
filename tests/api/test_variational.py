"""The variational engine, through the same calls as the default one."""

from dataclasses import replace

import numpy as np
import pytest

import mixexp
from docs.examples import bishop_figure_2
from mixexp.plots.diagnostics import diagnostics_figure
from tests import branches
from tests.api.samples import FAMILIES, PLACES, columns

SMALL = {"engine": "variational", "priors": mixexp.Priors(max_experts=2), "chains": 2}
APPROXIMATE = "Variational fit: approximate intervals"
INPUTS = ["rent <£>", "year", "kind"]
pytestmark = pytest.mark.oldest


@pytest.fixture(scope="module")
def towns():
    """The slope in rent is 2 in the kind "port", and -2 elsewhere."""
    random = np.random.default_rng(0)
    rent, port = random.normal(0, 1, 150), np.arange(150) % 3 == 0
    return mixexp.Table(
        {
            "rent <£>": 500 + 100 * rent,
            "year": np.full(150, 2021),
            "kind": np.where(port, "port", "inland"),
            "y": 50 + np.where(port, 2, -2) * rent + random.normal(0, 0.3, 150),
        },
        random.uniform(0, 1e4, (150, 2)),
        "EPSG:27700",
    )


@pytest.fixture(scope="module")
def tree_model(towns):
    return mixexp.fit(towns, "y", INPUTS, **SMALL)


def test_two_overlapping_branches_score_within_a_twentieth_of_the_truth():
    rng = np.random.default_rng(0)
    (x, y), (new_x, new_y) = branches.simulate(600, rng), branches.simulate(2000, rng)
    model = mixexp.fit({"x": x, "y": y}, "y", ["x"], engine="variational")
    score = model.log_density({"x": new_x, "y": new_y}).mean()
    assert score == pytest.approx(branches.true_log_density(new_x, new_y).mean(), abs=0.05)
    assert model.diagnostics.converged and len(model.best_tree.leaves) == 2


def test_the_example_rebuilds_bishops_three_panels():
    data = bishop_figure_2.simulate()
    model = bishop_figure_2.fit(data)
    leaves, gates, *_ = bishop_figure_2.three_panels(model, data, points=21).axes
    slopes = [np.polyfit(*line.get_data(), 1)[0] for line in leaves.lines[1:]]
    assert sorted(np.sign(slopes)) == [-1, 1, 1]
    assert [np.ptp(line.get_ydata()) > 0.9 for line in gates.lines] == [True, True]
    assert model.predict({"x": [0.1, 0.5, 0.9]})["n_modes"].tolist() == [1, 3, 1]


def test_derivatives_and_scenarios_are_in_the_users_units(tree_model, towns):
    truth = np.where(towns.columns["kind"] == "port", 0.02, -0.02)
    assert tree_model.derivatives(towns)["median"][:, 0] == pytest.approx(truth, abs=0.004)
    dearer = mixexp.Scenario("Dearer", [mixexp.Change("rent <£>", "add", 10)])
    assert tree_model.what_if(towns, dearer).total.mean == pytest.approx(10 * truth.sum(), rel=0.15)
    assert tree_model.regimes(towns).count == 2


def test_the_tree_speaks_of_the_users_fields(tree_model, model, towns):
    tree = tree_model.best_tree
    ((split,), port) = tree.splits, towns.columns["kind"] == "port"
    assert split.question == "kind = port?"
    assert tree.shares[split.yes] == pytest.approx(1 / 3, abs=0.02)
    right = tree.gate_chances(towns)[:, 0]
    assert ((right > 0.5) == (port == split.yes)).all()
    mixed = (tree.leaf_means(towns) * np.column_stack([1 - right, right])).sum(axis=1)
    assert mixed == pytest.approx(tree_model.predict(towns)["pred_mean"], abs=0.3)
    assert model.best_tree is None


def test_all_that_shows_an_interval_calls_it_approximate(tree_model, towns, tmp_path):
    assert tree_model.diagnostics.converged
    effect = tree_model.what_if(
        towns, mixexp.Scenario("All", [mixexp.Change("kind", "set", "port")])
    )
    effect.to_csv(tmp_path / "totals.csv")
    tree_model.report(tmp_path / "report.html", towns, scenarios=[effect])
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (
        tree_model.explain(towns).caveat,
        tree_model.density(towns).caveat,
        tree_model.response(towns, "rent <£>").caveat,
        tree_model.goal_seek(towns, "rent <£>", 50).sentence,
        effect.sentence,
        (tmp_path / "totals.csv").read_text("utf-8"),
        diagnostics_figure(tree_model.diagnostics).texts[0].get_text(),
        page,
    ):
        assert APPROXIMATE in text
    assert 'alt="The best tree"' in page and "logistic gates" in page
    assert "without a smooth spatial surface" in page
    assert "R-hat" not in page and "reversible-jump" not in page


@pytest.mark.parametrize(
    ("change", "words"), [({"settled": 0.9}, "still rising"), ({"overlap": 0.799}, "by 79%")]
)
def test_the_verdict_names_what_has_not_settled(tree_model, change, words):
    found = tree_model.diagnostics
    found = replace(found, agreement=replace(found.agreement, **change))
    assert not found.converged and words in found.verdict
    assert found.caveat == f"Not converged: provisional results. {APPROXIMATE}"


def test_a_saved_preview_continues_to_the_full_fit(tree_model, towns, tmp_path):
    mixexp.fit(towns, "y", INPUTS, preview=True, **SMALL).save(tmp_path / "m")
    preview = mixexp.load(tmp_path / "m")
    assert preview.option == "variational" and preview.diagnostics.preview
    np.testing.assert_equal(preview.resume().predict(towns), tree_model.predict(towns))


def test_a_scenario_of_another_seed_is_not_taken_for_this_fits(tmp_path):
    data, single = columns(), {**SMALL, "priors": mixexp.Priors(max_experts=1)}
    ours, theirs = (mixexp.fit(data, "y", ["a"], seed=seed, **single) for seed in (1, 2))
    effect = theirs.what_if(data, {**data, "a": data["a"] + 1})
    with pytest.raises(mixexp.InputError, match="another model"):
        ours.report(tmp_path / "report.html", data, scenarios=[effect])


def test_two_classes_are_the_same_fit_as_zero_and_one(cases, tmp_path):
    data = {**cases, "state": np.where(cases["flooded"], "wet", "dry")}
    coded = mixexp.fit(data, "flooded", ["a", "b"], family="binomial", **SMALL)
    named = mixexp.fit(data, "state", ["a", "b"], family="classes", **SMALL)
    np.testing.assert_allclose(named.output_fields(data)["p_wet"], coded.predict(data)["pred_mean"])
    assert named.of_class("dry").explain(data).probability_positive[0] < 0.05
    assert named.of_class("dry").best_tree.leaves[0].startswith("state is wet: ")
    named.report(tmp_path / "report.html", data)


@pytest.mark.parametrize("call", [mixexp.fit, mixexp.validate])
@pytest.mark.parametrize(
    ("target", "options", "remedy"),
    [
        *(
            (name, {"engine": "variational"}, 'engine="rjmcmc"')
            for name in ("ill", "visits", "grade")
        ),
        ("flooded", {"engine": "variational", "mixing": "blend"}, 'mixing="switch"'),
        ("flooded", {"mixing": "switch"}, 'mixing="blend"'),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_any_work(cases, call, target, options, remedy):
    steps = []
    with pytest.raises(mixexp.InputError, match=remedy):
        call(cases, target, ["a"], progress=steps.append, **FAMILIES[target], **options, **PLACES)
    assert not steps
