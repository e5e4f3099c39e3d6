import json

import numpy as np
import pytest

import mixexp
from tests.api.files import npy, rewrite
from tests.api.samples import columns

pytestmark = pytest.mark.oldest


@pytest.fixture
def saved(model, tmp_path):
    path = tmp_path / "modèle.mixexp"
    model.save(path)
    return path


def test_a_loaded_model_gives_identical_results(model, data, saved):
    loaded = mixexp.load(str(saved))
    for method in ("predict", "mean_draws", "derivative_draws", "log_density"):
        np.testing.assert_equal(getattr(loaded, method)(data), getattr(model, method)(data))
    for name in ("inputs", "weights", "crs", "seed", "effects", "warnings", "r_squared"):
        assert getattr(loaded, name) == getattr(model, name)
    np.testing.assert_equal(vars(loaded.diagnostics), vars(model.diagnostics))


@pytest.mark.parametrize("geographic", [True, False])
def test_places_names_and_rows_left_out_survive(tmp_path, geographic):
    name = 'né <b>$1$</b>/../"x"'
    data = columns()
    degrees = np.column_stack([data["east"], data["north"]]) / 1e4 if geographic else None
    table = mixexp.Table(
        {"y": data["y"], name: [None, *data["a"][1:]]}, degrees, "EPSG:4326", geographic
    )
    model = mixexp.fit(table, "y", [name], chains=1, preview=True)
    model.save(tmp_path / "m")
    loaded = mixexp.load(tmp_path / "m")
    assert loaded.effects == [name] and loaded.left_out == model.left_out != ()
    np.testing.assert_equal(loaded.predict(table), model.predict(table))


def test_a_loaded_model_resumes_as_the_saved_one_does(model, data, saved):
    before = model.mean_draws(data)
    ours, theirs = (start.resume(max_sweeps=20) for start in (model, mixexp.load(saved)))
    np.testing.assert_equal(ours.mean_draws(data), theirs.mean_draws(data))
    assert not theirs.diagnostics.preview and model.diagnostics.preview
    np.testing.assert_equal(model.mean_draws(data), before)


def test_wrong_paths_are_named(model, saved):
    for path in (saved.parent / "absent" / "m.mixexp", saved.parent, saved / "m.mixexp"):
        with pytest.raises(mixexp.InputError, match="could not be saved"):
            model.save(path)
        with pytest.raises(mixexp.InputError, match="could not be opened"):
            mixexp.load(path)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PK\x05\x06" + bytes(18)])
def test_foreign_files_are_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(mixexp.InputError, match="is not a model file"):
        mixexp.load(tmp_path / "other")


@pytest.mark.parametrize("change", [{"version": 3}, {"engine": "other"}, {"family": "other"}])
def test_newer_files_ask_for_an_update(saved, change):
    rewrite(saved, "model.json", lambda text: json.dumps({**json.loads(text), **change}))
    with pytest.raises(mixexp.InputError, match="newer version"):
        mixexp.load(saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("model.json", lambda text: text[:-20]),
        ("model.json", lambda text: text.replace(b'"spatial": true', b'"spatial": false')),
        ("training/target.npy", lambda _: None),
        ("training/target.npy", lambda _: npy(np.zeros(3))),
        ("training/target.npy", lambda _: npy(np.array([None] * 60))),
    ],
)
@pytest.mark.parametrize("sealed", [False, True])
def test_altered_files_are_damaged(saved, name, change, sealed):
    rewrite(saved, name, change, sealed)
    with pytest.raises(mixexp.InputError, match="is damaged"):
        mixexp.load(saved)


def test_a_file_cut_short_is_damaged(saved):
    saved.write_bytes(saved.read_bytes()[:-500])
    with pytest.raises(mixexp.InputError, match="is damaged"):
        mixexp.load(saved)


def test_a_changed_byte_is_refused_or_harmless(model, data, saved):
    whole, expected, refused = saved.read_bytes(), model.mean_draws(data), 0
    random = np.random.default_rng(0)
    for position in [*random.integers(len(whole), size=60), *-random.integers(1, 2000, size=60)]:
        content = bytearray(whole)
        content[position] ^= 1 << int(random.integers(8))
        saved.write_bytes(content)
        try:
            np.testing.assert_equal(mixexp.load(saved).mean_draws(data), expected)
        except mixexp.InputError:
            refused += 1
    assert refused > 50
