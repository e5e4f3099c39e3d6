"""One small model of each kind. Between them they have every family, expert and gate."""

from dataclasses import replace

import numpy as np

from benchmarks.generative import draw_rows
from mixexp.model.experts import Experts
from mixexp.model.families import Link
from mixexp.model.field import FieldBasis
from mixexp.model.form import Form
from mixexp.model.gates import Gates


def link(family, centres, single=False, overdispersed=False, reference=0):
    return Link(family, np.array(centres), 0.7, reference, single, overdispersed)


def waves(inputs):
    return np.column_stack([np.sin(inputs[:, 0]), inputs[:, 0] * np.cos(inputs[:, 1])])


FORMS = {
    "default": Form(),
    "switch": Form(switching=True),
    "constant": Form(experts=Experts("constant"), gates=Gates("logistic")),
    "quadratic": Form(experts=Experts("quadratic"), gates=Gates(on="location")),
    "bumps": Form(experts=Experts("basis"), gates=Gates(on="inputs")),
    "own basis": Form(experts=Experts("basis", waves), gates=Gates("logistic", "location")),
    "poisson": Form(link=link("count", [1.0])),
    "negative binomial": Form(link=link("count", [1.5], overdispersed=True)),
    "binomial": Form(link=link("binomial", [-0.5]), gates=Gates("logistic", "inputs")),
    "beta-binomial": Form(link=link("binomial", [-0.5], overdispersed=True)),
    "0/1": Form(link=link("binomial", [0.4], single=True)),
    "classes": Form(
        experts=Experts("radial"), link=link("classes", [-0.5, 0.3], single=True, reference=1)
    ),
}


def example(name, count, columns, rng):
    """Rows that suit the form, and the form with a field over them."""
    form, rows = FORMS[name], draw_rows(count, columns, rng)
    if form.link is not None:
        sizes = np.ones(count) if form.link.single_trials else np.ceil(8 * rows.sizes)
        rows = rows if form.link.family == "count" else replace(rows, sizes=sizes)
    return rows, replace(form, basis=FieldBasis.covering(rows.places))
