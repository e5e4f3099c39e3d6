"""One small model of each kind. Between them they have every family, expert and gate."""

from dataclasses import replace

import numpy as np

from benchmarks.generative import draw_rows
from mixexp.model.likelihoods.binomial import Bernoulli, Binomial
from mixexp.model.likelihoods.classes import Classes
from mixexp.model.likelihoods.counts import Counts
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.experts import Experts
from mixexp.model.terms.field import Field
from mixexp.model.terms.gates import Gates


def linked(kind, centres, single=False, overdispersed=False, reference=0):
    return kind(np.array(centres), 0.7, reference, single, overdispersed)


def waves(inputs):
    return np.column_stack([np.sin(inputs[:, 0]), inputs[:, 0] * np.cos(inputs[:, 1])])


SPECS = {
    "default": ModelSpec(),
    "switch": ModelSpec(switching=True),
    "constant": ModelSpec(experts=Experts("constant"), gates=Gates("logistic")),
    "quadratic": ModelSpec(experts=Experts("quadratic"), gates=Gates(on="location")),
    "bumps": ModelSpec(experts=Experts("basis"), gates=Gates(on="inputs")),
    "own basis": ModelSpec(experts=Experts("basis", waves), gates=Gates("logistic", "location")),
    "poisson": ModelSpec(likelihood=linked(Counts, [1.0])),
    "negative binomial": ModelSpec(likelihood=linked(Counts, [1.5], overdispersed=True)),
    "binomial": ModelSpec(likelihood=linked(Binomial, [-0.5]), gates=Gates("logistic", "inputs")),
    "beta-binomial": ModelSpec(likelihood=linked(Binomial, [-0.5], overdispersed=True)),
    "0/1": ModelSpec(likelihood=linked(Bernoulli, [0.4], single=True)),
    "classes": ModelSpec(
        experts=Experts("radial"), likelihood=linked(Classes, [-0.5, 0.3], single=True, reference=1)
    ),
}


def example(name, count, columns, rng):
    """Rows that suit the model, and the model with a field over them."""
    spec, rows = SPECS[name], draw_rows(count, columns, rng)
    if not spec.likelihood.noisy:
        sizes = np.ones(count) if spec.likelihood.single_trials else np.ceil(8 * rows.sizes)
        rows = rows if type(spec.likelihood) is Counts else replace(rows, sizes=sizes)
    return rows, replace(spec, terms=(Field.covering(rows.places),))
