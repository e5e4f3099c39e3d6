"""One small model of each kind. Between them they have every family, expert and gate."""

from dataclasses import replace

import numpy as np

from benchmarks.generative import draw_rows
from mixexp.model.likelihoods.binomial import Bernoulli, Binomial
from mixexp.model.likelihoods.classes import Classes
from mixexp.model.likelihoods.counts import Counts
from mixexp.model.likelihoods.positive import Positive
from mixexp.model.specification import ModelSpec
from mixexp.model.terms.experts import Experts
from mixexp.model.terms.field import Field
from mixexp.model.terms.gates import Gates
from mixexp.model.terms.smooths import Smooths


def linked(kind, centres, single=False, overdispersed=False, reference=0, **more):
    return kind(np.array(centres), 0.7, reference, single, overdispersed, **more)


def waves(inputs):
    return np.column_stack([np.sin(inputs[:, 0]), inputs[:, 0] * np.cos(inputs[:, 1])])


SPECS = {
    "default": ModelSpec(),
    "smooths": ModelSpec(),
    "switch": ModelSpec(switching=True),
    "constant": ModelSpec(experts=Experts("constant"), gates=Gates("logistic")),
    "quadratic": ModelSpec(experts=Experts("quadratic"), gates=Gates(on="location")),
    "bumps": ModelSpec(experts=Experts("basis"), gates=Gates(on="inputs")),
    "own basis": ModelSpec(experts=Experts("basis", waves), gates=Gates("logistic", "location")),
    "poisson": ModelSpec(likelihood=linked(Counts, [1.0])),
    "negative binomial": ModelSpec(likelihood=linked(Counts, [1.5], overdispersed=True)),
    "extra zeros": ModelSpec(likelihood=linked(Counts, [1.0], overdispersed=True, zeros_prior=0.7)),
    "binomial": ModelSpec(likelihood=linked(Binomial, [-0.5]), gates=Gates("logistic", "inputs")),
    "beta-binomial": ModelSpec(likelihood=linked(Binomial, [-0.5], overdispersed=True)),
    "positive": ModelSpec(likelihood=linked(Positive, [0.3], zeros=True, typical_error=0.2)),
    "0/1": ModelSpec(likelihood=linked(Bernoulli, [0.4], single=True)),
    "classes": ModelSpec(
        experts=Experts("radial"), likelihood=linked(Classes, [-0.5, 0.3], single=True, reference=1)
    ),
}
LINKED = [name for name, spec in SPECS.items() if not spec.likelihood.noisy]
# The ranges that hide a value, in the censored form of each model.
HIDDEN = dict.fromkeys(
    ["poisson", "extra zeros", "binomial", "beta-binomial"], ((-np.inf, 1), (3, 4), (6, np.inf))
) | {"positive": ((-np.inf, 0.5), (1, 1.5), (3, np.inf))}


def example(name, count, columns, rng):
    """Rows that suit the model, and the model with a field over them. Any can be "with smooths"."""
    spec, rows = SPECS[name.removesuffix(" with smooths")], draw_rows(count, columns, rng)
    if type(spec.likelihood) is Positive:
        rows = replace(rows, errors=np.resize([0.1, np.nan, 0.6], (count, 1)))
    elif not spec.likelihood.noisy:
        sizes = np.ones(count) if spec.likelihood.single_trials else np.ceil(8 * rows.sizes)
        rows = rows if type(spec.likelihood) is Counts else replace(rows, sizes=sizes)
    field = Field.covering(rows.places)
    # Not every input has smooths, as one with few values has none.
    smooths = replace(Smooths.of(rows, field), smoothed=np.arange(columns) > 0, harmonics=3)
    return rows, replace(spec, terms=(field, smooths) if name.endswith("smooths") else (field,))


def constant_draws(name, linear, link=None, **unknowns):
    """Of a model with a link, for rows with one input and no places. All 4,000 are the same."""
    link, shape = link or SPECS[name].likelihood, (2, 2000)
    intercept = (linear - link.centres[0]) / link.spread
    arrays = {
        "experts": np.ones(shape, int),
        "centres": np.zeros((4000, 1)),
        "coefficients": np.tile([intercept, 0], (4000, 1)),
        "sharpness": np.zeros((*shape, 1)),
        **{key: np.full(shape, float(value)) for key, value in unknowns.items()},
    }
    return ModelSpec(likelihood=link).draws([arrays])
