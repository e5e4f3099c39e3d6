"""Areas picked on the map, remembered by what they hold, since feature ids do not last.

A row has several traits: its place, its results, the fields that differ most between rows, and
all of its own data together. A pick keeps a digest of each trait that no other row had. An edit
spoils only some of them, so the rest find the row again.
"""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from qgis.core import QgsFeature, QgsFields, QgsVectorLayer

from ...mixexp import Control
from ..layers.read import Source
from ..layers.shapes import POLYGON
from ..translation import tr

TELLING = 4  # fields that are traits by themselves
ENOUGH = 2  # votes; one field or one point could pass to another row by chance


@dataclass(frozen=True)
class Fingerprint:
    traits: Sequence[str]  # blank where another row had the same
    whole: str
    # Rows that are alike in everything can be told apart only by their order.
    twins: int = 1
    rank: int = 0
    amount: float = 0.0  # by which a plan moves its input


@dataclass(frozen=True)
class Picks:
    fields: Sequence[str] = ()  # the layer's own, with the most telling first
    fingerprints: Sequence[Fingerprint] = ()
    lost: int = 0  # were gone before they could be recorded
    unsure: bool = False  # made from row numbers, which may have shifted already

    def __len__(self) -> int:
        return len(self.fingerprints) + self.lost

    def find(self, source: Source, features: Sequence[QgsFeature]) -> list[int]:
        """The positions of the picked rows. One that is in doubt is left out."""
        return sorted(self.amounts(source, features))

    def amounts(self, source: Source, features: Sequence[QgsFeature]) -> dict[int, float]:
        """By those positions."""
        traits, wholes = _traits(source, features, self.fields)
        places, alike = list(map(_rows_by_value, traits)), _rows_by_value(wholes)
        outline = any(feature.geometry().type() == POLYGON for feature in features)
        weights = [ENOUGH if outline else 1, ENOUGH, *[1] * TELLING]
        taken, found = Counter(each.whole for each in self.fingerprints), {}
        for each in self.fingerprints:
            same = alike.get(each.whole, [])
            if each.twins > 1:
                whole_set = taken[each.whole] == each.twins
                if len(same) == each.twins or (whole_set and each.rank < len(same) < each.twins):
                    found[same[each.rank]] = each.amount
                    continue
                same = []
            votes = Counter(dict.fromkeys(same, ENOUGH))
            for trait, rows, weight in zip(each.traits, places, weights):
                votes.update(dict.fromkeys(rows.get(trait, ()), weight))
            best = [*votes.most_common(2), (-1, 0), (-1, 0)]
            if best[0][1] >= ENOUGH and best[0][1] > best[1][1]:
                found[best[0][0]] = each.amount
        return found

    def ids_in(self, layer: QgsVectorLayer) -> list[int]:
        source = Source(layer)
        features = source.read(Control())
        return [features[row].id() for row in self.find(source, features)]

    def warning(self, found: int) -> str:
        """What must be said beside a total over the `found` areas, with no full stop."""
        warnings = []
        if found < len(self):
            text = tr(
                "Left out: {gone:,} of the {picked:,} picked areas, which the layer no longer has "
                "or which cannot now be told from others"
            )
            warnings.append(text.format(gone=len(self) - found, picked=len(self)))
        if self.unsure:
            warnings.append(
                tr(
                    "An earlier version kept these areas by row number, which shifts when rows "
                    "are deleted. Press Pick to check them"
                )
            )
        return ". ".join(warnings)


def pick(layer: QgsVectorLayer, ids: Collection[int]) -> Picks:
    """A dict of `ids` gives each its amount."""
    source = Source(layer)
    features = source.read(Control())
    if layer.subsetString():  # a hidden row must not pass for a picked one when it shows again
        unfiltered, shown = layer.clone(), {feature.id(): feature for feature in features}
        unfiltered.setSubsetString("")
        stored = Source(unfiltered).read(Control())
        hidden = [_as(source.fields, each) for each in stored if each.id() not in shown]
        features += hidden
    return pick_among(source, features, ids)


def pick_among(source: Source, features: Sequence[QgsFeature], ids: Collection[int]) -> Picks:
    fields = _own_fields(source, features)
    traits, wholes = _traits(source, features, fields)
    counts, alike, wanted = (
        list(map(Counter, traits)),
        _rows_by_value(wholes),
        ids if isinstance(ids, dict) else dict.fromkeys(ids, 0.0),
    )
    fingerprints = [
        Fingerprint(
            [trait[row] if count[trait[row]] == 1 else "" for trait, count in zip(traits, counts)],
            whole,
            len(rows),
            rank,
            wanted[features[row].id()],
        )
        for whole, rows in alike.items()
        for rank, row in enumerate(rows)
        if features[row].id() in wanted
    ]
    return Picks(fields, fingerprints, len(wanted) - len(fingerprints))


def _as(fields: QgsFields, stored: QgsFeature) -> QgsFeature:
    """With the fields of a layer that may have gained or lost some since it was saved."""
    values = dict(zip(stored.fields().names(), stored.attributes()))
    feature = QgsFeature(fields, stored.id())
    feature.setGeometry(stored.geometry())
    feature.setAttributes([values.get(name) for name in fields.names()])
    return feature


def _own_fields(source: Source, features: Sequence[QgsFeature]) -> list[str]:
    """Not those that are worked out, nor the key, which saving and exporting fill in anew."""
    fields, origin = source.fields, QgsFields.FieldOrigin
    names = [
        field.name()
        for index, field in enumerate(fields)
        if fields.fieldOrigin(index) in (origin.OriginProvider, origin.OriginEdit)
        and index not in source.keys
        and field.name() not in ("fid", *source.results)
    ]
    columns = source.columns(features, names)
    return sorted(names, key=lambda name: -len(set(map(str, columns[name]))))


def _traits(
    source: Source, features: Sequence[QgsFeature], fields: Sequence[str]
) -> tuple[list[list[str]], list[str]]:
    """A digest for each trait and row, blank where it has no value, and one for each whole row."""
    columns = source.columns(features, [*fields, *source.results])
    blank = [""] * len(features)
    texts = {name: list(map(_text, column)) for name, column in columns.items()}
    own = [texts.get(name, blank) for name in fields]
    results = [texts.get(name, blank) for name in source.results]
    places = list(map(_place, features))
    groups = [[places], results or [blank], *([column] for column in own[:TELLING])]
    traits = [[_digest(row) if any(row) else "" for row in zip(*group)] for group in groups]
    return traits, list(map(_digest, zip(places, *own)))


def _place(feature: QgsFeature) -> str:
    # The box, because formats differ in the order of the vertices.
    box = feature.geometry().boundingBox()
    sides = (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
    return " ".join(map(_text, sides)) if feature.hasGeometry() else ""


def _text(value: object) -> str:
    """The same after saving, which may round a number or change its type."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _digest(texts: Sequence[str]) -> str:
    return hashlib.blake2s("\0".join(texts).encode(errors="replace"), digest_size=6).hexdigest()


def _rows_by_value(values: Sequence[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, value in enumerate(values):
        if value:
            rows[value].append(row)
    return rows
