"""A wide table, or a table for each time, as one with a row for each area at each time."""

from __future__ import annotations

import datetime
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, InputWarning
from .table import listed

YEAR = r"(?:1[89]|2[01])\d\d"
ENDING = re.compile(rf"(.*?[^\d\W_].*?)[ _.-]*(?<!\d)({YEAR}(?:[-/_](?:\d\d|{YEAR}))?|\d\d)\)?")
START = re.compile(rf"[A-Za-z_]?({YEAR})[ _.-]*(\D.*|)")
IN_NAME = re.compile(rf"(?<!\d){YEAR}(?:[-/_]\d\d(?!\d))?(?!\d)")


@dataclass(frozen=True)
class Layout:
    """How a wide table's fields go into a long one."""

    times: list[str]
    varying: dict[str, list[str | None]]  # each new field's source at each time
    lasting: list[str]  # which are repeated
    notes: list[str]


def layout_of(names: Sequence[str], times: Sequence[Any] = ()) -> Layout:
    """By default the times are those that most of the fields end with."""
    stems: dict[str, dict[str, str]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for name in names:
        if found := ENDING.fullmatch(name):
            stem, time = found[1].strip(" _.-("), _in_full(found[2])
        elif found := START.fullmatch(name):
            stem, time = found[2] or "value", found[1]
        else:
            continue
        stems[spelling.setdefault(stem.casefold(), stem)][time] = name
    # Two digits may be an age. Years show by being written in full, or else by recurring.
    full = {stem: own for stem, own in stems.items() if all(map(IN_NAME.search, own.values()))}
    certain = any(len(own) > 1 for own in full.values())
    stems = full if certain else stems
    votes = Counter(tuple(sorted(own)) for own in stems.values() if len(own) > 1)
    usual = next((set(each) for each, count in votes.most_common(1) if certain or count > 1), set())
    usual = usual.union(*(each for each in votes if certain and usual < set(each)))
    wanted = sorted({_in_full(str(time).strip()) for time in times} or usual)
    varying, notes = {}, []
    for stem, own in stems.items():
        theirs = sorted(own)
        if set(own) & set(wanted) and (len(own) > 1 or IN_NAME.search(own[theirs[0]])):
            varying[stem] = [own.get(time) for time in wanted]
        elif len(theirs) == len(wanted) > 1 and all(
            abs(int(a[:4]) - int(b[:4])) == 1 for a, b in zip(theirs, wanted)
        ):
            varying[stem] = [own[time] for time in theirs]
            notes.append(
                f"“{own[theirs[0]]}” and the like are a year out. It goes with {wanted[0]}."
            )
    if len(wanted) < 2 or not varying or not all(map(any, zip(*varying.values()))):
        raise InputError(
            "No fields were found for two or more times, as in rate_2011 and rate_2021. Rename "
            f"them so, or list the times. The fields are {listed(names, 12)}."
        )
    used = {name for stem in varying for name in stems[stem].values()}
    lasting = [name for name in names if name not in used]
    taken = {name for own in varying.values() for name in own}
    if spare := [name for name in names if name in used - taken]:
        notes.append(f"Left out, as of other times: {listed(spare, 12)}.")
    return Layout(
        wanted, {unused(stem, lasting): own for stem, own in varying.items()}, lasting, notes
    )


def time_in(name: str) -> str:
    """Of a layer, from its name."""
    if len(found := IN_NAME.findall(name)) != 1:
        raise InputError(f"The name “{name}” does not give one year. List the layers' times.")
    return _in_full(found[0])


def without_time(name: str, time: str) -> str:
    """A layer's own year at the end of a field's name would keep it from the others'."""
    found = ENDING.fullmatch(name)
    whole = found and _in_full(found[2]) == _in_full(time)
    return found[1].strip(" _.-(") if found and whole else name


def unused(name: str, taken: Sequence[str]) -> str:
    folded = {each.casefold() for each in taken}
    return name if name.casefold() not in folded else unused(f"{name}_", taken)


def stack(data: Any, times: Sequence[Any] = ()) -> Any:
    """A wide DataFrame, or a dict of one for each time, as a long one with the field `time`.

    A wide one also gains `area`, which numbers its rows.
    """
    import pandas

    tables = list(data.values()) if isinstance(data, Mapping) else [data, data]
    if len(tables) < 2 or not all(isinstance(each, pandas.DataFrame) for each in tables):
        raise InputError("Give a DataFrame, or a dict with one for each of two or more times.")
    if isinstance(data, Mapping):
        crs = next((each.crs for each in data.values() if getattr(each, "crs", None)), None)
        if len({hasattr(each, "geometry") for each in data.values()}) > 1:
            raise InputError(
                "Only some of the tables have a geometry. Join the others to it first."
            )
        parts, spelling = [], dict[str, str]()
        for time, part in data.items():
            names = {n: without_time(str(n), str(time)) for n in part}
            folded = Counter(name.casefold() for name in names.values())
            names = {n: new if folded[new.casefold()] == 1 else str(n) for n, new in names.items()}
            names = {n: spelling.setdefault(new.casefold(), new) for n, new in names.items()}
            parts.append(
                (part.to_crs(crs) if getattr(part, "crs", None) else part).rename(columns=names)
            )
        name = unused("time", [str(n) for part in parts for n in part])
        parts = [part.assign(**{name: time}) for time, part in zip(data, parts)]
        return pandas.concat(parts, ignore_index=True)
    data = data.rename(columns=str)
    layout = layout_of(list(data.columns), times)
    for note in layout.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    area, time = (unused(name, [*layout.lasting, *layout.varying]) for name in ("area", "time"))
    parts = [
        data[layout.lasting].assign(
            **{area: range(1, len(data) + 1), time: when},
            **{
                name: data[own[n]] if own[n] else float("nan")
                for name, own in layout.varying.items()
            },
        )
        for n, when in enumerate(layout.times)
    ]
    return pandas.concat(parts, ignore_index=True)


def _in_full(time: str) -> str:
    if not re.fullmatch(r"\d\d", time):
        return time.replace("_", "/")
    year = datetime.date.today().year
    return str(year - (year - int(time)) % 100)
