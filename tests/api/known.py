"""A model whose draws are a formula, so that a test knows every right answer."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtri

from mixexp import Model
from mixexp.data.encoding import Encoding
from mixexp.engines.convergence import ChainStatistics, Convergence
from mixexp.spec.settings import Settings
from tests.api.samples import prepared

SHAPE = (2, 100)
# One standard normal value for each draw.
NOISE = np.random.default_rng(0).permutation(ndtri((np.arange(200) + 0.5) / 200)).reshape(SHAPE)


@dataclass
class FormulaDraws:
    """`formula(noise, *columns)` is the mean, in the user's units. Observations have an sd of 1."""

    encoding: Encoding
    formula: object
    leader: object
    shape = SHAPE
    rows_asked = 0
    most_rows = 0

    def _columns(self, inputs):
        return [scale.restore(column) for scale, column in zip(self.encoding.columns, inputs.T)]

    def _at(self, inputs):
        mean = self.formula(NOISE[..., None], *self._columns(inputs))
        return self.encoding.target.standardise(np.broadcast_to(mean, (*SHAPE, len(inputs))))

    def mean(self, rows):
        self.rows_asked += len(rows)
        self.most_rows = max(self.most_rows, len(rows))
        return self._at(rows.inputs)

    def gradient(self, rows):
        steps = 1e-5 * np.eye(rows.inputs.shape[1])
        slopes = [self._at(rows.inputs + step) - self._at(rows.inputs - step) for step in steps]
        return np.stack(slopes, axis=-1) / 2e-5

    def observations(self, rows, levels):
        return self.mean(rows) + ndtri(levels)[..., None] / self.encoding.target.spread

    def shares(self, rows):
        """`leader(*columns)` leads, under labels that are shuffled in every draw."""
        labels = np.random.default_rng(1).permuted(np.tile(np.arange(5), (*SHAPE, 1)), axis=-1)
        return np.eye(5)[labels[..., self.leader(*self._columns(rows.inputs))]]


def known_model(data, formula, inputs=("a", "b"), *, target="y", leader=None, **options):
    training = prepared(data, target, inputs, **options)
    settled = ChainStatistics(1.0, 1000, 1000, 1.0)
    run = SimpleNamespace(
        draws=FormulaDraws(training.encoding, formula, leader),
        preview=False,
        sweeps=100,
        convergence=Convergence(settled, settled),
        traces={"experts": np.ones(SHAPE), "log_likelihood": NOISE},
        acceptance={"birth": 0.5},
    )
    return Model(training, Settings(chains=2, engine="rjmcmc", mixing="blend"), run)


def bent(noise, a, b):
    """Its slope in a is (2 + noise / 10) + a / 5."""
    return 5 + (2 + 0.1 * noise) * a + 0.1 * a**2 - 0.5 * b
