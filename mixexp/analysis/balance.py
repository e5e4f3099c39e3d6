"""Keep the sums of shares through a change, since no fitted area shows what else would happen."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..data.fields import CategoryField
from ..data.findings import keeping
from ..data.reader import Reader
from ..data.schema import Schema, Values
from ..data.table import listed
from ..data.wholes import Whole
from ..errors import InputError
from ..protocol import Array
from ..wording.numbers import counted
from .shares import broken, partners, rebalanced

FINDING = "broken_whole"


def keep_sums(
    reader: Reader,
    before: Values,
    after: Values,
    named: Collection[str],
    groups: Sequence[Sequence[str]],
) -> tuple[Values, int]:
    """In each group, the inputs that are not `named` give way. Also counts the rows limited."""
    schema, inputs = reader.schema, after.inputs
    limited = np.zeros(len(before), bool)
    groups = [group for group in groups if set(group) & set(named)]
    for group in groups:
        others = [name for name in group if name not in named]
        whole = next((w for w in schema.wholes if set(w.names) == set(group)), None)
        if not others and (rows := _broken(schema, before, after, group, whole)).any():
            if whole is None:
                reader.findings.note(
                    f"The sum of {listed(group)} changes in {counted(int(rows.sum()))}, "
                    "because the scenario changes all of them and leaves none to give way."
                )
            continue
        moved = _positions(schema, [name for name in group if name in named])
        total = max(partners(schema, name)[1] for name in group)
        inputs, short = rebalanced(before.inputs, inputs, moved, _positions(schema, others), total)
        short &= before.predictable & after.predictable
        if short.any():
            reader.findings.note(
                f"The change was limited in {counted(int(short.sum()))}, to keep the sum of "
                f"{listed(group)} with none of them below zero or above the whole."
            )
        limited |= short
    after = replace(after, inputs=inputs)
    for whole in schema.wholes:
        if any(set(whole.names) & set(group) for group in groups):
            _require_sum(reader, before, after, whole)
    return after, int(limited.sum())


def keep_wholes(reader: Reader, before: Values, after: Values, chosen: Array) -> Values:
    """For changed data: the shares that it leaves alone give way, as they do in a scenario."""
    schema = reader.schema
    after = replace(after, inputs=np.where(chosen[:, None], after.inputs, before.inputs))
    moves = np.nansum(abs(after.inputs - before.inputs), axis=0)
    for whole in schema.wholes:
        named = [name for name in whole.names if moves[schema.position(name)]]
        others = [name for name in whole.names if name not in named]
        if len(named) != 1 and not _broken(schema, before, after, whole.names, whole).any():
            continue
        note = (
            f"{listed(whole.names)} add up to {whole.total:g}, so the change to {listed(named)} "
            f"was offset in {listed(others)}."
        )
        if not others:
            _require_sum(reader, before, after, whole)
        elif reader.findings.certain(FINDING, note):
            after, _ = keep_sums(reader, before, after, named, [whole.names])
    return after


def _require_sum(reader: Reader, before: Values, after: Values, whole: Whole) -> None:
    rows = _broken(reader.schema, before, after, whole.names, whole)
    if rows.any():
        example = after.inputs[rows.argmax(), _positions(reader.schema, whole.names)].sum()
        reader.findings.unclear(
            FINDING,
            f"{listed(whole.names)} add up to {whole.total:g} in the fitted data, but after this "
            f"change they do not in {counted(int(rows.sum()))} (in the first, {example:.6g}). "
            "The fit cannot tell what would follow. Make the changes cancel, or leave one of these "
            "inputs alone so that it can give way.",
            keeping("Go on, although the total means little", FINDING),
        )


def _broken(
    schema: Schema, before: Values, after: Values, names: Sequence[str], whole: Whole | None
) -> Array:
    columns = _positions(schema, names)
    total = whole.total if whole else None
    return broken(before.inputs[:, columns], after.inputs[:, columns], total)


def _positions(schema: Schema, names: Sequence[str]) -> list[int]:
    for name in names:
        if isinstance(schema.inputs[schema.position(name)], CategoryField):
            raise InputError(
                f"“{name}” is a category, so it cannot be rebalanced. Name only shares."
            )
    return list(map(schema.position, names))
