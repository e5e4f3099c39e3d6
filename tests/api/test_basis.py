"""A user's own basis functions, and other choices of experts and priors."""

import numpy as np
import pytest

import mixexp
from tests.api.samples import PLACES, columns, prepared

PRIORS = mixexp.Priors(max_experts=1)


def terms(x):
    return [1, np.log(x["a"]), x["b"]]


@pytest.fixture(scope="module")
def curved():
    data = columns()
    kind = np.array(["p", "q", "p"] * 20)
    noise = np.random.default_rng(0).normal(0, 0.05, 60)
    return {**data, "kind": kind, "y": 40 * np.log(data["a"]) + 3 * (kind == "q") + noise}


@pytest.fixture(scope="module")
def fitted(curved, tmp_path_factory):
    model = mixexp.fit(
        curved, "y", ["kind", "a", "b"], basis=terms, priors=PRIORS, chains=1, preview=True
    )
    path = tmp_path_factory.mktemp("basis") / "m"
    model.save(path)
    return model, path


def test_functions_see_the_users_units_and_categories_stay(fitted, curved):
    contrast, slope, _ = fitted[0].derivatives(curved)["median"].T
    np.testing.assert_allclose(slope, 40 / curved["a"], rtol=0.02)
    np.testing.assert_allclose(contrast, 3, rtol=0.05)


def test_the_same_functions_load_the_same_model(fitted, curved):
    model, path = fitted
    loaded = mixexp.load(
        path, basis=[lambda x: {"one": 1, "log": np.log(x["a"])}, lambda x: x["b"]]
    )
    np.testing.assert_equal(loaded.predict(curved), model.predict(curved))
    assert loaded.resume(max_sweeps=20).diagnostics.traces["experts"].max() == 1


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        (None, "fitted with basis functions"),
        (lambda x: terms(x)[::-1], "other basis functions"),
        (lambda x: terms(x)[:2], "other basis functions"),
        (lambda x: [1, np.log(x["a"] + 0.01), x["b"]], "other basis functions"),
        (lambda x: x["c"], "other basis functions"),
    ],
)
def test_other_functions_do_not_load(fitted, basis, message):
    with pytest.raises(mixexp.InputError, match=message):
        mixexp.load(fitted[1], basis=basis)


def test_a_model_without_functions_takes_none(model, tmp_path):
    model.save(tmp_path / "m")
    with pytest.raises(mixexp.InputError, match="Leave basis unset"):
        mixexp.load(tmp_path / "m", basis=terms)


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        ("log", "Set basis to a function"),
        (lambda x: x["c"], "KeyError.*“a” and “b”"),
        (lambda x: x["a"][:5], "returned the shape"),
        (lambda x: np.log(x["b"]), "no finite value where"),
        (lambda x: np.sqrt(x["a"] - columns()["a"].min()), "no finite value where"),
        (lambda x: 0 * x["a"], "Every basis function is constant"),
    ],
)
def test_unusable_functions_are_refused_before_sampling(basis, message):
    with pytest.raises(mixexp.InputError, match=message):
        prepared(columns(), basis=basis)


def test_functions_need_basis_experts():
    with pytest.raises(mixexp.InputError, match="not quadratic"):
        mixexp.fit(columns(), "y", ["a", "b"], basis=terms, experts="quadratic")


def test_derivatives_that_are_always_zero_have_settled():
    options = {"experts": "constant", "gates_on": "location", "chains": 1, "preview": True}
    model = mixexp.fit(columns(), "y", ["a", "b"], **options, **PLACES)
    assert not model.derivative_draws(columns()).any()
    assert model.diagnostics.derivatives.passing == 1
    assert "no input has a clear association" in model.explain(columns()).sentence
