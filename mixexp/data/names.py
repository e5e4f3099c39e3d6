"""Fields' names: the words in them, and what file formats do to them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from .table import SHORT_NAME, listed


def words_of(name: str) -> list[str]:
    """In lower case, so that AreaID_2 gives area and id."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def stand_ins(wanted: Sequence[str], available: Sequence[str]) -> dict[str, str]:
    """The layer's name for each wanted field that it holds only shortened, or in other capitals.

    A name that could stand for two fields stands for neither.
    """
    shortened = all(len(name) <= SHORT_NAME for name in available)
    folded = [name.casefold() for name in available]
    found = {}
    for name in wanted:
        # A target called y is not the coordinate Y.
        if name in available or len(name) < 2:
            continue
        forms = {name.casefold()}
        # A Shapefile numbers names that would clash, in an order that is now lost.
        if shortened and f"{name[: SHORT_NAME - 2]}_1".casefold() not in folded:
            cuts = name[:SHORT_NAME], name.encode()[:SHORT_NAME].decode(errors="ignore")
            forms |= {cut.strip().casefold() for cut in cuts}
        matches = [field for field, form in zip(available, folded) if form in forms]
        if len(matches) == 1 and matches[0] not in wanted:
            found[name] = matches[0]
    taken = list(found.values())
    return {name: field for name, field in found.items() if taken.count(field) == 1}


def describe_stand_ins(found: Mapping[str, str]) -> str:
    if not found:
        return ""
    pairs = [f"“{field}” for “{name}”" for name, field in found.items()]
    return f"The names differ from the model's, so it uses {listed(pairs, 12, quoted=False)}."
