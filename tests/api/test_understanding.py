import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mixexp import InputError
from mixexp.plots.response import response_figure
from tests.api.known import NOISE, bent, known_model
from tests.api.samples import columns

pytestmark = pytest.mark.oldest


@pytest.fixture
def areas():
    return pd.DataFrame(columns())


def test_derivative_summaries_are_those_of_the_draws(model, data):
    data = {**data, "a": np.r_[np.nan, data["a"][1:]]}
    summary, draws = model.derivatives(data), model.derivative_draws(data)
    for name, level in (("lo", 0.05), ("median", 0.5), ("hi", 0.95)):
        np.testing.assert_allclose(summary[name], np.quantile(draws, level, axis=(0, 1)))
    positive = np.where(np.isnan(draws[0, 0]), np.nan, np.mean(draws > 0, axis=(0, 1)))
    np.testing.assert_array_equal(summary["p_positive"], positive)


def test_a_group_is_averaged_within_each_draw(model, data):
    where = data["kind"] == "a"
    group = model.explain_group(data, where=where)
    shares = data["people"] * where / (data["people"] @ where)
    averages = shares @ model.derivative_draws(data)
    np.testing.assert_allclose(group.interval.T, np.quantile(averages, [0.05, 0.95], axis=(0, 1)))
    assert group.pred_mean == pytest.approx(model.predict(data)["pred_mean"] @ shares)
    assert group.observed == pytest.approx(data["y"] @ shares)
    assert "these 30 areas, weighted by people" in group.sentence
    with pytest.raises(InputError, match="None of the chosen areas"):
        model.explain_group(data, where=where & ~where)


def test_the_probability_of_exceeding_a_threshold(areas):
    known = known_model(areas, lambda noise, a, b: a + noise)
    result = known.predict(areas, threshold=20)
    assert result["p_mean_above"] == pytest.approx(norm.cdf(areas.a - 20), abs=0.01)
    assert result["p_obs_above"] == pytest.approx(norm.cdf((areas.a - 20) / 2**0.5), abs=0.01)
    assert "p_mean_above" not in known.predict(areas)


def test_the_response_curve_and_its_figure(areas, model, data):
    response = known_model(areas, bent).response(areas, "a", row=3)
    curves = bent(NOISE[..., None], response.values, areas.b[3])
    assert response.values[[0, -1]].tolist() == [areas.a.min(), areas.a.max()]
    assert response.lo == pytest.approx(np.quantile(curves, 0.05, axis=(0, 1)))
    figure = response_figure(response, r"$\unknown$")
    figure.draw_without_rendering()
    (curve,) = figure.findobj(lambda artist: artist.get_gid() == "curve")
    assert curve.get_ydata() == pytest.approx(curves.mean(axis=(0, 1)))

    levels = model.response(data, "kind", row=1)
    assert levels.levels == model.levels["kind"] and levels.levels[int(levels.current)] == "b"
    labels = response_figure(levels).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["a", "b", "c"]


def test_goal_seek_inverts_each_draw(areas):
    known = known_model(areas, lambda noise, a, b: (2 + 0.1 * noise) * a)
    areas.loc[0, ["a", "y"]] = 20, 50
    goal = known.goal_seek(areas, "a", 44)
    expected = np.quantile(-6 / (2 + 0.1 * NOISE), [0.05, 0.5, 0.95])
    assert [goal.move_lo, goal.move, goal.move_hi] == pytest.approx(expected, abs=0.02)
    assert goal.reachable and goal.probability == 1 and "about 3.00 lower" in goal.sentence
    assert known.goal_seek(areas, "a", 44, from_observed=False).move == pytest.approx(2, abs=0.02)
    assert known.goal_seek(areas, "a", 50).move == 0
    edge = known.goal_seek(areas, "a", 50 + 1.95 * (areas.a.max() - 20))
    assert edge.move_hi == np.inf and edge.probability == pytest.approx(norm.cdf(0.5), abs=0.01)
    for name, value in (("a", 500), ("b", 44)):
        far = known.goal_seek(areas, name, value)
        assert not far.reachable and np.isnan(far.move) and "out of reach" in far.sentence


def test_regimes_ignore_labels_and_merge_experts_that_are_alike(areas):
    def thirds(a, b):
        return np.digitize(a, [15, 22])

    kinked = known_model(
        areas, lambda noise, a, b: noise * b / 20 + np.maximum(3 * (a - 22.0), 0), leader=thirds
    )
    regimes = kinked.regimes(areas)
    assert regimes.count == 2 and regimes.sentence.endswith("most in a.")
    assert regimes.regime.tolist() == (1 + (areas.a >= 22)).tolist()
    assert regimes.certainty == pytest.approx(1)
    assert regimes.slopes[:, 0] == pytest.approx([0, 3], abs=1e-6)
    new = areas[:2].assign(a=[29, np.nan])
    np.testing.assert_array_equal(kinked.regimes(new).regime, [2, np.nan])

    plain = known_model(areas, lambda noise, a, b: (2 + noise) * a, leader=thirds)
    unsure = known_model(areas, lambda noise, a, b: (1 + noise) * abs(a - 22), leader=thirds)
    assert plain.regimes(areas).count == unsure.regimes(areas).count == 1
