"""The lattices, and the field that is interpolated on them."""

from dataclasses import replace

import numpy as np
import pytest

from mixexp.model.terms.fine_field import LEVEL, FineField
from mixexp.model.terms.lattice import SHEAR, TURN, corners
from mixexp.protocol import LEAST_IN_SHARED, Rows
from mixexp.spec.settings import Settings

pytestmark = pytest.mark.quick


def scattered(count, seed=0):
    rng = np.random.default_rng(seed)
    return Rows(rng.normal(size=(count, 2)), rng.uniform(-1.7, 1.7, (count, 2)), np.ones(count))


def field_of(rows, **options):
    (field,) = FineField.chosen(rows, Settings(**options))
    return field


def drawn(field, draws=200):
    """The nodes' values are uniform, with an sd of 1 in every layer."""
    rng, ones = np.random.default_rng(1), np.ones(len(field.layers))
    each = [
        field.packed([rng.uniform(-(3**0.5), 3**0.5, size) for size in field.sizes], ones, ones)
        for _ in range(draws)
    ]
    return field.prepared({key: np.array([one[key] for one in each]) for key in field.recorded})


@pytest.mark.parametrize("level", [0, 3, 11])
def test_a_place_is_the_weighted_mean_of_three_nodes_of_different_colours(level):
    places = scattered(500).places
    keys, weights = corners(places, level)
    second = (keys + 2**31) % 2**32 - 2**31
    first = (keys - second) >> 32
    assert weights.min() >= 0
    assert ((first - second) % 3 == np.arange(3)[:, None]).all()
    steps = np.array([(weights * first).sum(axis=0), (weights * second).sum(axis=0)]) - 1 / 3
    east, north = np.linalg.solve(SHEAR, steps) / 2**level
    found = (east + 1j * north) * np.exp(-1j * level * TURN)
    np.testing.assert_allclose(np.column_stack([found.real, found.imag]), places, atol=1e-9)


def test_detail_grows_with_the_rows_and_nodes_no_faster():
    few, many = (field_of(scattered(count)) for count in (2000, 32_000))
    assert len(many.counts) == len(few.counts) + 2
    assert many.counts.sum() < 32_000 * 3 / LEAST_IN_SHARED * 4 / 3


def test_many_rows_at_few_points_need_few_lattices():
    rows = scattered(40)[np.arange(20_000) % 40]
    assert len(field_of(rows).counts) <= 4


def test_no_node_with_few_rows_around_it_is_recorded():
    rows = scattered(1500)
    rows.places[0] = 30, 30
    for level, kept in enumerate(field_of(rows).keys):
        keys = corners(rows.places, level).keys
        assert min((keys == key).sum() for key in kept) >= LEAST_IN_SHARED


def test_slopes_vary_only_where_the_experts_may():
    rows = scattered(3000)
    assert set(field_of(rows).layers[:, 1]) == {LEVEL, 0, 1}
    assert set(field_of(rows, gates_on="inputs").layers[:, 1]) == {LEVEL}
    assert FineField.chosen(rows, Settings(spatial_field=False)) == []


def test_the_gradient_is_that_of_the_value():
    field, rows = field_of(scattered(3000)), scattered(30, seed=2)
    unknowns = drawn(field, 5)
    for column, step in enumerate(np.eye(2)):
        after, before = (replace(rows, inputs=rows.inputs + sign * step) for sign in (1, -1))
        change = field.value(field.at(after), unknowns) - field.value(field.at(before), unknowns)
        slopes = field.gradient(rows, unknowns)[..., column]
        np.testing.assert_allclose(slopes, change / 2, atol=1e-4)


def test_beyond_the_data_the_field_has_its_prior_whatever_other_rows_are_asked_about():
    field, near = field_of(scattered(3000), gates_on="inputs"), scattered(3000, seed=2)
    far, unknowns = replace(near, places=50 * near.places + 200), drawn(field)
    values = field.value(field.at(far), unknowns)
    # Three weights that are uniform on a triangle have squares that add up to a half.
    assert values.var() == pytest.approx(len(field.layers) / 2, rel=0.05)
    assert np.abs(values.mean(axis=0)).max() < 1e-5
    assert values.mean(axis=1).std() < 0.05 * values.std()
    np.testing.assert_array_equal(field.value(field.at(far[7:9]), unknowns), values[:, 7:9])


def test_packing_keeps_even_a_far_value():
    field = field_of(scattered(500))
    values = [np.append(np.full(size - 1, 0.3), -12.0) for size in field.sizes]
    found = field.unpacked(field.packed(values, *np.ones((2, len(values)))))
    np.testing.assert_allclose(np.concatenate(list(found)), np.concatenate(values), atol=12 / 254)
