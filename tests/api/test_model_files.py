"""Files of formats 1 and 2, files of every kind of fit, and what fuzzing the loader found."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mixexp
from tests.api.files import npy, rewrite
from tests.api.format_1.make import FOLDER, KINDS, answers
from tests.api.format_2 import make as second
from tests.api.samples import FAMILIES, PLACES, outcomes

KEPT = json.loads((FOLDER / "expected.json").read_text())
pytestmark = pytest.mark.quick


def copied(kind, folder):
    return Path(shutil.copy(FOLDER / f"{kind}.mixexp", folder))


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_format_1_gives_what_it_always_did_and_can_be_continued(kind):
    model = mixexp.load(FOLDER / f"{kind}.mixexp")
    for name, value in answers(model, KEPT["rows"]).items():
        np.testing.assert_allclose(value, KEPT["answers"][kind][name], rtol=1e-5, atol=1e-8)
    assert model.resume(max_sweeps=20).diagnostics.sweeps == 40


@pytest.mark.parametrize("name", [kind + end for kind in second.KINDS for end in ("", "-shared")])
def test_a_file_of_format_2_gives_what_it_always_did(name):
    kept = json.loads((second.FOLDER / "expected.json").read_text())
    model = mixexp.load(second.FOLDER / f"{name}.mixexp")
    for key, value in answers(model, kept["rows"]).items():
        np.testing.assert_allclose(value, kept["answers"][name][key], rtol=1e-5, atol=1e-8)
    assert model.shared or model.resume(max_sweeps=20).diagnostics.sweeps == 40


def test_a_file_of_format_1_keeps_its_symmetric_noise_when_continued_and_saved(tmp_path):
    mixexp.load(FOLDER / "blend.mixexp").resume(max_sweeps=20).save(tmp_path / "model")
    mixexp.load(tmp_path / "model").resume(max_sweeps=20).save(tmp_path / "model")
    with np.load(tmp_path / "model") as arrays:
        assert arrays["run/draws0.skew"].shape[1] == 60
        assert not arrays["run/draws0.skew"].any()


@pytest.mark.parametrize("name", ["blend", "count", "switch"])
def test_a_file_of_format_1_keeps_its_priors_and_gets_masses_that_suit_the_paces(name):
    state = mixexp.load(FOLDER / f"{name}.mixexp")._state
    assert state.settings.priors.smooths == state.settings.priors.border_rows == 0
    chain = state.run.chains[0]
    structure, masses = chain.states[0].structure, chain.tunings[0].masses
    with np.load(FOLDER / f"{name}.mixexp") as arrays:
        changed = masses[masses != arrays["run/chain0.blend0.masses"]].tolist()
    assert changed == structure.centres.shape[1] * [1] + len(structure.sharpness) * [200]


@pytest.mark.parametrize("name", ["skew", "smooths", "border_rows"])
def test_a_validation_of_format_1_is_not_taken_for_one_of_a_model_with_a_later_prior(name):
    state = mixexp.load(FOLDER / "blend.mixexp")._state
    priors = replace(state.settings.priors, **{name: getattr(mixexp.Priors, name)})
    assert (
        state.training.fingerprint(replace(state.settings, priors=priors)) != state.data_fingerprint
    )


@pytest.mark.parametrize(
    ("seed", "target", "option"),
    [
        *((n, target, {}) for n, target in enumerate(["level", *FAMILIES])),
        (5, "level", {"mixing": "switch"}),
        *((6 + n, t, {"engine": "variational"}) for n, t in enumerate(["level", "flooded", "wet"])),
    ],
)
def test_any_model_comes_back_the_same(seed, target, option, tmp_path):
    random = np.random.default_rng(seed)
    data = outcomes(int(random.integers(40, 80)))
    count, name = len(data["a"]), "".join(random.choice(list("aé中/\\\"'$<{%😀"), 6))
    data["level"] = (data["a"] + random.normal(size=count)) * 10.0 ** random.integers(-12, 12)
    data["wet"] = np.where(data["flooded"], name, "dry")
    data[name] = random.choice([name, "other", "third"], count)
    data["b"][random.integers(count, size=2)] = np.nan
    family = {"wet": {"family": "classes"}, **FAMILIES}.get(target, {"weights": "people"})
    table = mixexp.Table(data)
    model = mixexp.fit(
        table,
        target,
        random.permutation(["a", "b", name])[: random.integers(1, 4)].tolist(),
        experts=str(random.choice(["linear", "constant", "quadratic"])),
        gates=str(random.choice(["radial", "logistic"])),
        priors=mixexp.Priors(max_experts=random.integers(1, 4)),
        chains=int(random.integers(1, 3)),
        seed=seed,
        preview=True,
        **(PLACES if random.random() < 0.5 else {}),
        **family,
        **option,
    )
    model.save(tmp_path / "first")
    mixexp.load(tmp_path / "first").save(tmp_path / "second")
    loaded = mixexp.load(tmp_path / "second")
    for method in ("output_fields", "derivative_draws", "log_density"):
        np.testing.assert_equal(getattr(loaded, method)(table), getattr(model, method)(table))
    for fact in ("option", "effects", "classes", "left_out", "warnings"):
        assert getattr(loaded, fact) == getattr(model, fact)
    assert loaded.diagnostics.findings == model.diagnostics.findings


def on_array(change):
    return lambda content: npy(change(np.load(io.BytesIO(content))))


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        (
            "blend",
            "model.json",
            lambda text: text.replace(b'"centre": ', b'"centre": 1e999, "_": '),
        ),
        ("blend", "model.json", lambda text: text.replace(b'"kind"', b'"\\ud800"')),
        ("blend", "run/draws0.noise_trend.npy", on_array(lambda values: values[:-1])),
        ("blend", "run/draws0.coefficients.npy", on_array(np.negative)),
        ("switch", "run/draws0.degrees.npy", on_array(np.zeros_like)),
        ("binomial", "run/convergence.npy", on_array(lambda values: values * np.nan)),
        ("count", "run/counts.npy", on_array(lambda values: values + np.array([0, 0, 10**9, 0]))),
        ("classes", "run/link.reference.npy", on_array(lambda value: value > -1)),
        ("variational", "run/best.noise.npy", on_array(np.zeros_like)),
    ],
)
def test_an_edit_that_would_fail_later_or_mislead_is_refused(kind, name, change, tmp_path):
    path = copied(kind, tmp_path)
    rewrite(path, name, change)
    with pytest.raises(mixexp.InputError, match="is damaged"):
        mixexp.load(path)


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("classes", "run/link.reference.npy", on_array(lambda value: value + 99)),
        ("variational", "run/best.depths.npy", lambda _: npy(np.r_[1 : 10**6, 10**6 - 1])),
    ],
)
def test_nonsense_with_a_good_digest_is_refused(kind, name, change, tmp_path):
    path = copied(kind, tmp_path)
    rewrite(path, name, change, sealed=True)
    with pytest.raises(mixexp.InputError, match="is damaged"):
        mixexp.load(path)


def test_a_file_that_was_only_zipped_again_opens(tmp_path):
    shutil.unpack_archive(FOLDER / "variational.mixexp", tmp_path / "parts", "zip")
    model = mixexp.load(shutil.make_archive(tmp_path / "again", "zip", tmp_path / "parts"))
    expected = KEPT["answers"]["variational"]["pred_mean"]
    assert model.predict(KEPT["rows"])["pred_mean"] == pytest.approx(expected)
