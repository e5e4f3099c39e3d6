import shutil
import subprocess

import numpy as np
import pytest
from scipy.signal import lfilter

from mixexp.engines.chain_statistics import geweke_z, rhat_and_ess
from mixexp.engines.convergence import assess
from mixexp.errors import Cancelled
from mixexp.protocol import Rows


def autoregression(shape, correlation, seed=0):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=shape), axis=1)


def awkward_series(chains, length):
    shape = (chains, length, 4)
    chain = np.arange(chains)[:, None, None]
    return np.concatenate(
        [
            *(autoregression(shape, value, 1) for value in (-0.6, 0, 0.5, 0.9, 0.995)),
            autoregression(shape, 0.3, 2) + chain,
            autoregression(shape, 0.3, 3) * (1 + 2 * chain),
            autoregression(shape, 0.3, 4) ** -3,
            autoregression(shape, 0.3, 5) * 1e-6 + 1e3,
            autoregression(shape, 0.8, 6).round(),
        ],
        axis=2,
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("chains", "length"), [(4, 400), (4, 251), (2, 20), (1, 20), (1, 300)])
def test_rhat_and_ess_agree_with_arviz(chains, length):
    arviz = pytest.importorskip("arviz")
    draws = awkward_series(chains, length)
    rhat, bulk, tail = rhat_and_ess(draws)
    dataset = arviz.convert_to_dataset(draws)
    np.testing.assert_allclose(bulk, arviz.ess(dataset, method="bulk").x, rtol=2e-3)
    # ArviZ counts an odd chain's middle draw in the tail quantile, but not in the ESS.
    even = np.delete(draws, length // 2, axis=1) if length % 2 else draws
    expected = arviz.ess(arviz.convert_to_dataset(even), method="tail").x
    np.testing.assert_allclose(tail[:-4], expected[:-4], rtol=2e-3)
    if chains > 1:
        # Folding ties the two middle draws, and rounding decides how either program ranks them.
        np.testing.assert_allclose(rhat, arviz.rhat(dataset).x, rtol=0.5 / (chains * length))


def test_one_chain_is_judged_by_its_halves():
    draws = autoregression((1, 400, 2), 0)
    draws[:, 200:, 1] += 1
    steady, drifting = rhat_and_ess(draws)[0]
    assert steady < 1.02 < drifting


@pytest.mark.parametrize("length", [45, 400])
def test_geweke_agrees_with_coda(tmp_path, length):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(coda)"]).returncode:
        pytest.skip("needs R with the coda package")
    draws = awkward_series(1, length)[:, :, :28]
    np.savetxt(tmp_path / "draws.txt", draws[0])
    script = "cat(coda::geweke.diag(coda::mcmc(read.table('draws.txt')))$z)"
    output = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    np.testing.assert_allclose(geweke_z(draws)[0], np.array(output.split(), float), rtol=1e-5)


class StoredDraws:
    """Draws looked up by a row number kept in the first input."""

    def __init__(self):
        self.shape = (4, 300)
        self.means = autoregression((4, 300, 100), 0.2, 1)
        self.gradients = autoregression((4, 300, 100, 20), 0.2, 2)
        self.rows = Rows(np.tile(np.arange(100)[:, None], 20), np.empty((100, 0)), np.ones(100))

    def mean(self, rows):
        return self.means[:, :, rows.inputs[:, 0]]

    def gradient(self, rows):
        return self.gradients[:, :, rows.inputs[:, 0]]


@pytest.mark.parametrize(("bad_rows", "converged"), [(0, True), (4, True), (6, False)])
def test_derivatives_are_judged_apart_from_predictions(bad_rows, converged):
    draws = StoredDraws()
    draws.gradients[0, :, 100 - bad_rows :] += 2
    result = assess(draws, draws.rows)
    assert result.predictions.passing == 1
    assert result.derivatives.passing == pytest.approx(1 - bad_rows / 100)
    assert result.converged == converged == (result.derivatives.rhat <= 1.02)


@pytest.mark.parametrize("value", [1.0, np.nan, np.inf])
def test_stuck_or_broken_series_fail(value):
    draws = StoredDraws()
    draws.means[:, :, :10] = value
    assert assess(draws, draws.rows).predictions.passing == 0.9


def test_assessment_can_be_cancelled_between_blocks():
    calls = []

    def check():
        calls.append(None)
        if len(calls) == 2:
            raise Cancelled

    draws = StoredDraws()
    with pytest.raises(Cancelled):
        assess(draws, draws.rows, check)
