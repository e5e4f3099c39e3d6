"""A fit of any table that passes the checks ends in finite answers, with no numerical warning."""

import numpy as np
import pytest

from mixexp.engines.rjmcmc.linear import Gaussian
from tests.api import wild

# Here rounding spoils the posterior precision: in single precision, and with huge counts in double.
HARD = [0, 104, 179]


@pytest.mark.parametrize("seed", [*range(1, 25), *HARD])
def test_a_wild_table_gives_finite_answers(seed):
    assert wild.not_finite(wild.answers(seed, preview=True)) == []


@pytest.mark.parametrize(("kind", "precision"), [(np.float32, 1e9), (np.float64, 1e18)])
def test_very_precise_rows_with_collinear_columns_are_still_fitted(kind, precision):
    rng = np.random.default_rng(0)
    design = (rng.normal(size=(50, 3)) @ rng.normal(size=(3, 12))).astype(kind)
    target = design @ rng.normal(size=12)
    gram, moments = precision * (design.T @ design).astype(float), precision * target @ design
    assert np.linalg.eigvalsh(gram)[0] < -1
    drawn = Gaussian(gram, moments, np.ones(12)).draw(rng)
    np.testing.assert_allclose(design @ drawn, target, atol=1e-3)
    assert np.abs(drawn).max() < 10
