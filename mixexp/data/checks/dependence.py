"""Inputs that cannot move apart, so that the data cannot show the effect of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...protocol import Array
from ...spec.settings import Settings
from ..encoding import Encoding
from ..fields import NumberField
from ..findings import Findings, Remark, keeping
from ..names import words_of
from ..scaling import Scale, is_constant
from ..schema import Schema, Values
from ..table import listed
from .inputs import rank_correlation, removing

# A combination of standardised inputs with less variance than this is constant but for rounding.
DEPENDENT = 1e-3
SMOOTH = 0.01  # of an input's spread: what rounding and curvature leave between neighbours
SAMPLED_ROWS = 1000
TRANSFORM = re.compile(r"sq(r|rt|uared?)?|cubed?|log|ln|exp|inv|cos|sin|z|std|scaled|rank|band")


def drop_derived(schema: Schema, values: Values, findings: Findings) -> Schema:
    """Without the inputs that are functions of another, such as its square or its bands."""
    columns = {f.name: c for f, c in zip(schema.inputs, values.inputs.T) if f in schema.used_inputs}
    amounts, step = schema.numbers(values), 1 + len(values) // SAMPLED_ROWS
    shares = {name for whole in schema.wholes for name in whole.names}
    derived: dict[str, str] = {}
    # Where each is a function of the other, the one that looks like the original stays.
    for base in sorted(amounts, key=lambda name: (name not in shares, _artifice(name, amounts))):
        for name, column in columns.items():
            if base in derived or name in (base, *derived, *shares):
                continue
            pair, amount = np.array([amounts[base], column]), name in amounts
            if _is_function(pair[:, ::step], amount) and _is_function(pair, amount):
                note = (
                    f"The input “{name}” is a function of “{base}”, so it is dropped. "
                    "The model bends by itself."
                )
                if findings.certain("derived_input", Remark(note)):
                    derived = {n: base if b == name else b for n, b in derived.items()}
                    derived[name] = base
    return replace(schema, dropped=(*schema.dropped, *derived), derived=tuple(derived.items()))


def require_independent(
    encoding: Encoding, values: Values, settings: Settings, findings: Findings
) -> None:
    for whole in encoding.schema.wholes:
        findings.note(
            Remark(
                f"The inputs {listed(whole.names, 12)} add up to {whole.total:g}, so a change in "
                "one is always offset in the others."
            )
        )
    for names in [*_linear(encoding, values), *_products(encoding.schema.numbers(values))]:
        findings.unclear(
            "dependent_inputs",
            f"The inputs {listed(names, 12)} can be worked out from one another, so the data "
            "cannot show what changing one alone would do.",
            *(removing(name, settings) for name in names[::-1][:4]),
            keeping("Keep them all", "dependent_inputs"),
        )


def _artifice(name: str, columns: dict[str, Array]) -> tuple[bool, bool, float]:
    stems = (other.casefold() for other in columns if other != name and len(other) > 2)
    extends = any(stem in name.casefold() for stem in stems)
    digits = np.mean([len(f"{value:.12g}".strip("-0.")) for value in columns[name][:50]])
    return extends, any(map(TRANSFORM.fullmatch, words_of(name))), round(float(digits) / 2)


def _is_function(pair: Array, is_amount: bool) -> bool:
    """Whether the second row follows from the first."""
    x, y = pair[:, np.lexsort(pair[::-1])]
    points, first, counts = np.unique(x, return_index=True, return_counts=True)
    _, sizes = np.unique(y, return_counts=True)
    if len(sizes) < 2 or len(points) < 3:
        return False
    single = np.array_equal(np.repeat(y[first], counts), y)
    if is_amount and single and len(x) - len(points) >= 20 and np.sum(counts > 1) > 2:
        # Equal values always meet equal ones, which is no chance unless one value is most rows'.
        tied = np.unique(y[first][counts > 1])
        if len(tied) > 2 and len(points) <= len(x) / 3 and len(points) <= 30:
            return True
    if not is_amount or len(sizes) <= 10:  # bands
        return bool(single and np.sum(y[1:] != y[:-1]) == len(sizes) - 1 and np.sort(sizes)[-2] > 4)
    if len(points) < 20:
        return False
    x, y = (Scale.of(v).standardise(v) for v in (x, y))
    points, means = x[first], np.add.reduceat(y, first) / counts
    with np.errstate(all="ignore"):
        along = (points[1:-1] - points[:-2]) / (points[2:] - points[:-2])
    bends = np.abs(means[1:-1] - means[:-2] - along * (means[2:] - means[:-2]))
    within = np.abs(y - np.repeat(means, counts))
    spread = np.median(np.abs(np.unique(y) - np.median(np.unique(y))))
    smooth = max(np.quantile(bends, 0.9), np.quantile(within, 0.95)) < SMOOTH * spread
    rising = rank_correlation(x, y)
    return bool((smooth and np.mean(bends**2) < 0.1) or (single and rising > 1 - 1e-9))


def _linear(encoding: Encoding, values: Values) -> Iterator[Sequence[str]]:
    owners = np.array([effect.field for effect in encoding.effects if effect.column is not None])
    # Shares of a whole are dependent too, but every result allows for that.
    free = ~np.isin(owners, [whole.names[-1] for whole in encoding.schema.wholes])
    inputs, owners = encoding.rows(values).inputs[:, free], owners[free]
    variances, directions = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    flat = directions[:, variances < DEPENDENT * min(1, len(inputs) / (10 * len(owners))) ** 4]
    count, groups = connected_components(np.abs(flat @ flat.T) > 0.01, directed=False)
    numbers = {f.name for f in encoding.schema.inputs if isinstance(f, NumberField)}
    for group in range(count):
        names = list(dict.fromkeys(owners[groups == group].tolist()))
        # Two categories that share one rare level leave the rest of each well known.
        partly = numbers.isdisjoint(names) and not any(
            (groups[owners == name] == group).all() for name in names
        )
        if len(names) > 1 and not partly:
            yield names


def _products(columns: dict[str, Array]) -> Iterator[Sequence[str]]:
    """An interaction beside its factors, or a ratio beside its parts."""
    names = [name for name, column in columns.items() if len(np.unique(column)) > 1]
    if len(names) < 3:
        return
    table = np.column_stack([columns[name] for name in names])
    table = table[:: 1 + len(table) // SAMPLED_ROWS] / np.abs(table).max(axis=0)
    for first in range(len(names)):
        for second in range(first + 1, len(names)):
            product = table[:, first] * table[:, second]
            rows = np.flatnonzero(product)
            if len(rows) < 10 or is_constant(table[rows, first] + table[rows, second]):
                continue
            ratios = table[rows] / product[rows, None]
            middle = np.median(ratios, axis=0)
            steady = np.mean(np.abs(ratios - middle) < 0.01 * np.abs(middle), axis=0) > 0.9
            steady &= ~table[product == 0].any(axis=0)
            steady[[first, second]] = False
            for third in np.flatnonzero(steady):
                yield names[first], names[second], names[third]
