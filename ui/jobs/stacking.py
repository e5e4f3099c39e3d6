"""A wide layer, or a layer for each time, as one with a feature for each area at each time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from qgis.core import QgsCoordinateTransform, QgsFeature, QgsField, QgsFields, QgsWkbTypes

from ...mixexp import Control, InputError
from ...mixexp.readers import layout_of, listed, texts_of, time_in, unused, without_time
from ..layers.read import Source
from ..layers.rows import Rows
from ..layers.shapes import moved
from ..layers.values import new_field, plain
from ..translation import tr

TEXT = new_field("", "U").type()


class Slice(NamedTuple):
    time: str
    source: Source
    features: list[QgsFeature]
    fields: dict[str, str]  # the source's, for each of the result's that it has


def stack(
    sources: Sequence[Source], times: Sequence[str], control: Control, tell: Callable[[str], None]
) -> Rows:
    first, wide = sources[0], len(sources) == 1
    slices = (
        _of_fields(first, times, control, tell) if wide else _of_layers(sources, times, control)
    )
    fields = QgsFields()
    for name in dict.fromkeys(name for each in slices for name in each.fields):
        held = [s.source.fields.field(s.fields[name]) for s in slices if name in s.fields]
        fields.append(_to_hold(name, held))
        if lacking := [each.time for each in slices if name not in each.fields]:
            tell(tr("“{name}” is blank at {times}.").format(name=name, times=listed(lacking)))
    own, added = fields.names(), {"area": "i", "time": "U"} if wide else {"time": "U"}
    for name, kind in added.items():
        fields.append(new_field(unused(name, own), kind))
    names = listed(fields.names()[len(own) :])
    text = tr("The times are {times}. Added for a fit: {names}.")
    tell(text.format(times=listed([each.time for each in slices], 12), names=names))
    kind = first.wkb_type if wide else QgsWkbTypes.multiType(first.wkb_type)

    def features() -> Iterator[QgsFeature]:
        for time, source, originals, held in slices:
            transform = QgsCoordinateTransform(source.crs, first.crs, first.transforms)
            at = [source.fields.indexOf(held.get(name, "")) for name in own]
            for number, original in enumerate(originals, 1):
                control.check()
                feature, values = QgsFeature(fields), [*original.attributes(), None]
                row = [_as(field, values[n]) for field, n in zip(fields, at)]
                feature.setAttributes([*row, *[number] * wide, time])
                if shapes := moved(original.geometry(), transform).coerceToType(kind):
                    feature.setGeometry(shapes[0])
                yield feature

    return Rows(fields, features(), kind, first.crs)


def _of_fields(
    source: Source, times: Sequence[str], control: Control, tell: Callable[[str], None]
) -> list[Slice]:
    features = source.read(control)
    layout = layout_of(_names(source), times)
    for note in layout.notes:
        tell(note)
    lasting = {name: name for name in layout.lasting}
    varying = [
        {name: field for name, own in layout.varying.items() if (field := own[n])}
        for n in range(len(layout.times))
    ]
    return [Slice(t, source, features, {**lasting, **own}) for t, own in zip(layout.times, varying)]


def _of_layers(sources: Sequence[Source], times: Sequence[str], control: Control) -> list[Slice]:
    times = times or [time_in(source.name) for source in sources]
    if len(set(times)) != len(times) or len(times) != len(sources):
        text = tr("Each of the {count} layers needs a time of its own, and these are {times}.")
        raise InputError(text.format(count=len(sources), times=listed(times, 12)))
    slices, spelling = [], dict[str, str]()
    for time, source in zip(times, sources):
        if len({QgsWkbTypes.geometryType(s.wkb_type) for s in (source, sources[0])}) > 1:
            text = tr("“{name}” has another kind of shape than “{first}”. Join it to those areas.")
            raise InputError(text.format(name=source.name, first=sources[0].name))
        features, held = source.read(control), dict[str, str]()
        for field in _names(source):
            name = without_time(field, time)
            name = field if source.fields.lookupField(name) >= 0 else unused(name, list(held))
            held[spelling.setdefault(name.casefold(), name)] = field
        slices.append(Slice(time, source, features, held))
    return slices


def _names(source: Source) -> list[str]:
    """A GeoPackage would take `fid` for its key, which must not repeat."""
    return [name for name in source.fields.names() if name.lower() != "fid"]


def _to_hold(name: str, held: list[QgsField]) -> QgsField:
    if len({field.type() for field in held}) > 1:
        return new_field(name, "f" if all(field.isNumeric() for field in held) else "U")
    field = QgsField(held[0])
    field.setName(name)
    field.setAlias(field.alias() if held[0].name() == name else "")
    field.setLength(0)  # that of one time would cut another's values
    field.setPrecision(0)
    return field


def _as(field: QgsField, value: Any) -> Any:
    if field.type() == TEXT and not isinstance(value, str):
        return texts_of([plain(value)])[0] or None
    return value
