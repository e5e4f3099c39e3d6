"""Inputs that cannot move apart, so that the data cannot show the effect of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...protocol import Array
from ...spec.settings import Settings
from ..encoding import Encoding
from ..fields import NumberField
from ..findings import Findings, Remark, keeping
from ..names import words_of
from ..scaling import Scale
from ..schema import Schema, Values
from ..table import listed
from .inputs import removing

# A combination of standardised inputs with less variance than this is constant but for rounding.
DEPENDENT = 1e-3
SMOOTH = 0.01  # of an input's spread: what rounding and curvature leave between neighbours
PRODUCT = 0.1  # of what two inputs leave unexplained, their product leaves only rounding
SAMPLED_ROWS = 1000
TRANSFORM = re.compile(r"sq(r|rt|uared?)?|cubed?|log|ln|exp|inv|cos|sin|z|std|scaled|rank|band")


def drop_derived(schema: Schema, values: Values, findings: Findings) -> Schema:
    """Without the inputs that are functions of another, such as its square or its bands."""
    columns = {field.name: column for field, column in schema.used(values)}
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
        findings.remark(
            f"The inputs {listed(whole.names, 12)} add up to {whole.total:g}, so a change in "
            "one is always offset in the others."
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
    with np.errstate(all="ignore"):  # most pairs zigzag, which is quick to see
        if np.abs(np.diff(y)).mean() > np.abs(y - y.mean()).mean():
            return False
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
    steps = np.diff(y)
    if single and ((steps >= 0).all() or (steps <= 0).all()) and len(points) >= 20:
        return True  # however coarsely it was rounded
    if len(points) < 20:
        return False
    x, y = (Scale.of(v).standardise(v) for v in (x, y))
    # A row and its near copy agree in every field, so they count as one point.
    first = first[np.diff(x[first], prepend=-np.inf) > 0.1 * np.quantile(np.diff(x[first]), 0.75)]
    counts = np.diff(first, append=len(x))
    points, means = (np.add.reduceat(v, first) / counts for v in (x, y))
    if len(points) < 10:
        return False
    with np.errstate(all="ignore"):
        along = (points[1:-1] - points[:-2]) / (points[2:] - points[:-2])
    bends = np.abs(means[1:-1] - means[:-2] - along * (means[2:] - means[:-2]))
    within = np.abs(y - np.repeat(means, counts))
    spread = np.median(np.abs(np.unique(y) - np.median(np.unique(y))))
    smooth = max(np.quantile(bends, 0.9), np.quantile(within, 0.95)) < SMOOTH * spread
    return bool(smooth and np.mean(bends**2) < 0.1)


def _linear(encoding: Encoding, values: Values) -> Iterator[Sequence[str]]:
    owners = np.array([effect.field for effect in encoding.effects if effect.column is not None])
    # Shares of a whole are dependent too, but every result allows for that.
    free = ~np.isin(owners, [whole.names[-1] for whole in encoding.schema.wholes])
    inputs, owners = encoding.rows(values).inputs[:, free], owners[free]
    variances, directions = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    flat = directions[:, variances < DEPENDENT * min(1, len(inputs) / (10 * len(owners) or 1)) ** 4]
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
    """An interaction beside its factors, centred or not, or a ratio beside its parts."""
    names = [name for name, column in columns.items() if len(np.unique(column)) > 1]
    if len(names) < 3 or len(columns[names[0]]) < 15:
        return
    table = np.column_stack([Scale.of(columns[name]).standardise(columns[name]) for name in names])
    table = table[:: 1 + len(table) // SAMPLED_ROWS]
    for first, second in combinations(range(len(names)), 2):
        pair = table[:, [first, second]]
        basis = np.linalg.qr(np.column_stack([np.ones(len(pair)), pair, pair.prod(axis=1)]))[0]
        plain = table - basis[:, :3] @ (basis[:, :3].T @ table)
        left = plain - np.outer(basis[:, 3], basis[:, 3] @ plain)
        close = np.mean(left**2, axis=0) < PRODUCT**2
        close[[first, second]] = False
        for third in np.flatnonzero(close):
            # The product must explain most rows, and not only one that is large in every field.
            before, after = np.quantile(np.abs([plain[:, third], left[:, third]]), 0.75, axis=1)
            if before > 1e-6 and after < PRODUCT * before:
                yield names[first], names[second], names[third]
