"""A shared model answers as the full one does, and its file holds no fitted row."""

import io
import json
import re
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mixexp
from mixexp import Change, InputError, Scenario, Table
from mixexp.model.terms.field import Field
from mixexp.plots.response import response_figure
from tests.api.format_1.make import FOLDER
from tests.api.samples import FAMILIES, PLACES, outcomes

MANUAL = Path(__file__).parents[2] / "docs" / "model-file.md"
ROWS = 67  # no other axis is this long, but the field's sites
MORE = Scenario("More", [Change("a", "add", 3)])


def terms(x):
    return [np.log(x["a"] - 9.9), x["b"]]


KINDS = {
    "blend": ("level", {"weights": "people", "basis": terms}),
    "switch": ("level", {"mixing": "switch"}),
    "variational": ("level", {"engine": "variational"}),
    "large": ("level", {"engine": "large"}),
    "treed": ("level", {"engine": "treed"}),
    **{target: (target, FAMILIES[target]) for target in ("ill", "visits", "grade")},
}


@pytest.fixture(scope="module")
def rows():
    data, random = outcomes(ROWS), np.random.default_rng(2)
    data["a"] += random.random(ROWS) / 100
    data["b"] += random.random(ROWS) / 100
    data["level"] = 5 * np.abs(data["a"] - 20) + random.normal(size=ROWS)
    data["owned"] = random.uniform(20, 80, ROWS)
    return {**data, "rented": 100 - data["owned"], "kind": random.choice(["x", "z"], ROWS)}


@pytest.fixture(scope="module")
def pairs(rows, tmp_path_factory):
    found, inputs = {}, ["a", "b", "kind", "owned", "rented"]
    for kind, (target, options) in KINDS.items():
        full = mixexp.fit(Table(rows), target, inputs, chains=1, preview=True, **options, **PLACES)
        path = tmp_path_factory.mktemp(kind) / "shared.mixexp"
        full.share(path)
        shared = mixexp.load(path, options.get("basis"))
        found[kind] = SimpleNamespace(full=full, shared=shared, path=path)
    return found


def contents(path):
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist()) - {"model.json", "sha256.json"}
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in names}
        return json.loads(archive.read("model.json")), arrays


def entries(value, key=""):
    """Each key of a header, with dots, and what it holds."""
    yield key, value
    if isinstance(value, dict):
        for name, part in value.items():
            yield from entries(part, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for part in value:
            yield from entries(part, key)


def listed(heading):
    """A row of the manual's table has "`a`, `b`" for those names, or "`a`: `b`" for a and a.b."""
    table = MANUAL.read_text("utf-8").split(f"| {heading} | Reveals |")[1].split("\n\n")[0]
    for cell in re.findall(r"^\| (.*?) \|", table, re.M):
        parents, children = (re.findall("`(.*?)`", part) for part in cell.partition(":")[::2])
        yield from parents
        yield from (f"{parent}.{child}" for parent in parents for child in children)


def unlisted(names, heading):
    patterns = [name for name in listed(heading) if name != "encoding.schema.*"]

    def matches(name, pattern):
        return name.count(".") == pattern.count(".") and fnmatchcase(name, pattern)

    return {name for name in names if not any(matches(name, p) for p in patterns)}


def test_the_manual_lists_all_that_a_shared_file_holds(pairs):
    for pair in pairs.values():
        header, arrays = contents(pair.path)
        keys = {key for key, _ in entries(header) if key}
        names = {re.sub(r"^run/|\.npy$", "", re.sub(r"\d+", "#", name)) for name in arrays}
        assert not unlisted(keys, "Header key") and not unlisted(names, "Array in `run/`")


@pytest.mark.parametrize("kind", KINDS)
def test_the_file_holds_no_value_of_a_row(pairs, kind):
    training, (header, arrays) = pairs[kind].full._state.training, contents(pairs[kind].path)
    by_row = {name for name, array in arrays.items() if ROWS in array.shape}
    assert all(re.search(r"/(basis|smooths)\.(sites|loadings)", name) for name in by_row)
    # The draws are so many that some would match by chance. They are parameters, not copies.
    numbers = [a.ravel() for name, a in arrays.items() if "/draws" not in name]
    stored = np.concatenate([*numbers, [v for _, v in entries(header) if isinstance(v, float)]])
    values, encoded = training.values, training.rows
    inputs = encoded.inputs[:, [0, 1, 3, 4]]
    secrets = [values.inputs[:, [0, 1, 3, 4]], values.coordinates, inputs, encoded.places]
    secrets += [3 * np.tanh(inputs / 3), np.log(values.inputs[:, 0] - 9.9)]
    secrets = np.concatenate([secret.ravel() for secret in secrets])
    assert not np.isclose(stored[:, None], secrets, rtol=1e-11, atol=0).any()


@pytest.mark.parametrize("count", [3, 12, 159, 700, 1300])
def test_no_site_of_the_field_is_a_place(count):
    places = np.random.default_rng(0).normal(size=(count, 2))
    sites = Field.covering(places).sites
    assert len(sites) == min(count, 600) and cdist(sites, places).min() > 1e-6


@pytest.mark.parametrize("kind", KINDS)
def test_it_answers_as_the_full_model_does(pairs, rows, kind):
    full, shared, data = pairs[kind].full, pairs[kind].shared, Table(rows)
    assert shared.shared and not full.shared
    for method in ("predict", "output_fields", "derivatives", "log_density"):
        np.testing.assert_equal(getattr(shared, method)(data), getattr(full, method)(data))
    np.testing.assert_equal(vars(shared.diagnostics), vars(full.diagnostics))
    assert (shared.rows_used, shared.r_squared) == (ROWS, full.r_squared)
    assert shared.wholes == full.wholes == [("owned", "rented")]
    if full.classes:
        full, shared = full.of_class("low"), shared.of_class("low")
        assert shared.r_squared == full.r_squared
    if full.best_tree:
        assert shared.best_tree.splits == full.best_tree.splits != []
    for method in ("explain", "regimes"):
        np.testing.assert_equal(*(vars(getattr(m, method)(data)) for m in (shared, full)))
    ours, theirs = shared.what_if(data, MORE), full.what_if(data, MORE)
    np.testing.assert_equal(ours.total_draws, theirs.total_draws)
    assert (ours.flags["outside_range"] >= theirs.flags["outside_range"]).all()

    curve = shared.response(data, "b")
    for gap in (curve.values[0] - rows["b"].min(), rows["b"].max() - curve.values[-1]):
        assert 0 < gap <= rows["b"].std() / 4
    response_figure(curve).savefig(io.BytesIO())
    goal = full.response(data, "a").mean[40]
    moves = [m.goal_seek(data, "a", goal, from_observed=False).move for m in (shared, full)]
    assert moves[0] == pytest.approx(moves[1], abs=0.5, nan_ok=True)


def test_flags_are_worked_out_from_the_rows_given_and_say_so(pairs, rows):
    full, shared = pairs["switch"].full, pairs["switch"].shared
    broken = Scenario("Broken", [Change("owned", "add", 15)], rebalance=[])
    ours, theirs = shared.what_if(rows, broken), full.what_if(rows, broken)
    for flag in ("unseen_mix", "impossible"):
        assert ours.flags[flag].any() and (ours.flags[flag] == theirs.flags[flag]).all()
    assert "compared with the areas given" in ours.notes[-1]
    one = {name: column[:1] for name, column in rows.items()}
    assert shared.what_if(one, broken).flags["unseen_mix"].all()


def test_a_report_works_even_on_one_row(pairs, rows, tmp_path):
    shared, one = pairs["variational"].shared, {name: column[:1] for name, column in rows.items()}
    options = {"engine": "variational", "preview": True, "folds": 2, **PLACES}
    validation = mixexp.validate(Table(rows), "level", shared.inputs, **options)
    effects = [shared.what_if(one, MORE)]
    shared.report(tmp_path / "r.html", one, scenarios=effects, validation=validation)
    assert f"{ROWS} used, 0 left out" in (tmp_path / "r.html").read_text("utf-8")
    for needs_rows in (
        shared.resume,
        shared.to_arviz,
        lambda: shared.to_coda(tmp_path),
        lambda: shared.regimes(one),
    ):
        with pytest.raises(InputError, match="exported for sharing"):
            needs_rows()


@pytest.mark.parametrize("method", ["save", "share"])
def test_it_can_be_passed_on(pairs, method, tmp_path):
    getattr(pairs["blend"].shared, method)(tmp_path / "again")
    np.testing.assert_equal(contents(tmp_path / "again"), contents(pairs["blend"].path))


def test_it_still_refuses_other_basis_functions(pairs):
    for other in (lambda x: [x["a"], x["b"]], lambda x: terms(x)[:1], lambda x: x["absent"]):
        with pytest.raises(InputError, match="other basis functions"):
            mixexp.load(pairs["blend"].path, other)


def test_a_model_of_format_1_is_shared_unless_its_field_holds_the_places(tmp_path):
    with pytest.raises(InputError, match="holds the places of the fitted rows"):
        mixexp.load(FOLDER / "blend.mixexp").share(tmp_path / "m")
    assert not list(tmp_path.iterdir())
    mixexp.load(FOLDER / "count.mixexp").share(tmp_path / "m")
    assert mixexp.load(tmp_path / "m").rows_used == 59
