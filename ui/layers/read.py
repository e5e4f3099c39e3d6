"""A layer's features as the engine's table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsProcessingFeatureSource,
    QgsSymbol,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QLocale, QObject

from ... import mixexp
from ...mixexp import Control
from ...mixexp.readers import (
    FINDINGS,
    NO_ANSWERS,
    Answers,
    Findings,
    Recipe,
    Sampled,
    describe_stand_ins,
    full_turn,
    stand_ins,
)
from ..translation import tr
from .expression import Expressions
from .link import layer_file, link_of, with_aliases
from .quotes import Quotes
from .rasters import located, values_at
from .shapes import Polygons, crs_text, degrees, moved, place, polygons, repaired, transformed
from .sheets import Sheet
from .values import plain

GLANCE = 5000  # features
FAR = ("far_field", "far_map")
OF_TOTALS = FINDINGS[FINDINGS.index("percentage") :]


class Source:
    """What a worker thread may know of a layer. Make it on the main thread.

    `part` stands in for the layer's own features, for a selection or a filter, and `context` for
    the variables that its expressions see. `answers` go with every table that is read.
    """

    def __init__(
        self,
        layer: QgsVectorLayer,
        part: QgsFeatureSource | None = None,
        *,
        selection: bool = False,
        context: QgsExpressionContext | None = None,
        answers: Answers = NO_ANSWERS,
    ) -> None:
        self.answers, self.control = answers, Control()
        self.makers: dict[str, Callable[[Control], Recipe]] = {}  # a new fit's inputs from the map
        self._last: tuple[object, list[str], mixexp.Table] | None = None
        self.layer_id: str = layer.id()
        self.name: str = layer.name()
        self.file = layer_file(layer)
        self.sheet = Sheet(layer)
        self.fields = self.sheet.fields
        self.notes = self.sheet.notes  # on how the table was found
        self.wkb_type = layer.wkbType()
        self.crs = layer.crs()
        self.link = link_of(layer)
        self.results = sorted(self.link.results.values()) if self.link else []  # of an earlier fit
        self.display_field: str = self.sheet.heading(layer.displayField())
        self.keys: list[int] = layer.primaryKeyAttributes()
        self.credit = " ".join(layer.metadata().rights())
        self.mappable = QgsSymbol.defaultSymbol(layer.geometryType()) is not None
        self.aliases = {field.name(): field.alias() for field in layer.fields() if field.alias()}
        self.transforms = layer.transformContext()
        # The sheet goes to a worker thread, where a layer must not be destroyed.
        shown, self.sheet.other = layer if self.sheet.other is None else self.sheet.other, None
        self._unreachable = False  # whether `part` is of rows that are not the table's
        if shown is not layer and part is not None:
            self._unreachable, part = part.featureCount() != layer.featureCount(), None
        # A feature source outlives its layer, so removing the layer cannot disturb a fit.
        self._copy = QgsVectorLayerFeatureSource(shown)
        self._quotes = Quotes(shown, self.file, self.sheet.lines_skipped)
        self._part, self._selection = part, selection
        self.count: int = (shown if part is None else part).featureCount()  # -1 if not known
        self.whole = not selection and self.count == shown.featureCount()
        self.expressions = Expressions(
            self.fields, layer.createExpressionContext() if context is None else context
        )
        # A result layer may hold a column under another name, such as a Shapefile's short one.
        copies = self.link.columns.items() if self.link else ()
        self._stand_ins = {name: copy for name, copy in copies if copy in self.fields.names()}
        self._earlier = Answers.checked(**self.link.answers) if self.link else NO_ANSWERS

    @property
    def lasting_answers(self) -> Answers:
        """For a result layer to keep, so that its rows are read again as they were."""
        answers = self.answers.over(self._earlier)
        as_is, fix = ([n for n in names if n not in OF_TOTALS] for names in astuple(answers))
        # Passing over everything was meant for one run. As names, it would undo the fit's answers.
        return Answers(FAR if answers.as_is == FINDINGS else tuple(as_is), tuple(fix))

    def read(self, control: Control, most: int | None = None) -> list[QgsFeature]:
        self.control = control
        if self._unreachable:
            text = tr(
                "QGIS does not show the table in “{name}”, so use all of it, not a selection."
            )
            raise mixexp.InputError(text.format(name=self.name))
        self._quotes.require_closed(Findings(self.answers.over(self._earlier)))
        arguments = [QgsFeatureRequest()]
        if isinstance(self._part, QgsProcessingFeatureSource):
            # An invalid polygon is repaired, so it is no reason to stop or to lose a row.
            arguments.append(QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
        features = []
        found = (self._copy if self._part is None else self._part).getFeatures(*arguments)
        for feature in islice(found, most):
            control.check()
            features.append(self._without_placeholders(feature) if feature.id() < 0 else feature)
        if self._selection:  # its order is that of a hash table, and would change a seeded fit
            features.sort(key=QgsFeature.id)
        features = self.sheet.body(features)
        self.fields = self.sheet.fields  # only now is it known which hold numbers
        return features

    def start_afresh(self) -> None:
        """For a new fit, whose fields were chosen from the layer's."""
        self._stand_ins = {}
        self.forget_answers()

    def forget_answers(self) -> None:
        """Those that a result layer keeps were given for its own model."""
        self._earlier = NO_ANSWERS

    def find(self, columns: Sequence[str]) -> str:
        """Look for a model's columns under short or recased names too, and say which were used."""
        unknown = [column for column in columns if column not in self._stand_ins]
        found = stand_ins(unknown, self.fields.names())
        self._stand_ins.update(found)
        return describe_stand_ins(found)

    def field_for(self, column: str) -> str:
        return self._stand_ins.get(column) or self.sheet.heading(column)

    def column_for(self, field: str, columns: Iterable[str]) -> str:
        """Which of a model's columns the field holds."""
        return next((column for column in columns if self.field_for(column) == field), field)

    def alias(self, column: str) -> str:
        return self.aliases.get(self.field_for(column), column)

    def aliased(self, model: mixexp.Model) -> mixexp.Model:
        """Its sentences and charts then use the layer's aliases, but for any that is ambiguous."""
        names = {column: self.alias(column) for column in model.fields}
        uses = Counter(names.values())
        pairs = tuple(
            (c, alias) for c, alias in names.items() if alias != model.alias(c) and uses[alias] == 1
        )
        return with_aliases(model, pairs) if pairs else model

    def require(self, columns: Iterable[str]) -> None:
        self.sheet.require(list(map(self.field_for, columns)))

    def shapes(self, features: Sequence[QgsFeature], crs: str | None) -> list[Any]:
        """Each feature's polygons as lists of rings, in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        transform = QgsCoordinateTransform(self.crs, wanted, self.transforms)
        return [polygons(moved(feature.geometry(), transform)) for feature in features]

    def columns(self, features: Sequence[QgsFeature], names: Iterable[str]) -> dict[str, list[Any]]:
        indices = {name: self.fields.indexOf(self.field_for(name)) for name in names}
        return {name: _column(features, index) for name, index in indices.items() if index >= 0}

    def table(
        self, features: Sequence[QgsFeature], columns: Iterable[str], crs: str | None = None
    ) -> mixexp.Table:
        """Those of `columns` that the layer has, with places in `crs` or else the layer's."""
        wanted = QgsCoordinateReferenceSystem(crs) if crs else self.crs
        held, shapes = self.columns(features, columns), self._repaired(features, wanted)
        # An earlier fit's results are no part of the data.
        taken = {*map(self.field_for, held), *held, *self.results}
        others = [name for name in self.fields.names() if name not in taken]
        return mixexp.Table(
            held,
            coordinates=None if shapes is None else np.array(list(map(place, shapes))),
            others={name: partial(_column, features, self.fields.indexOf(name)) for name in others},
            polygons=None if shapes is None else Polygons(shapes),
            crs=crs or crs_text(self.crs),
            geographic=wanted.isGeographic(),
            locale_decimal="," if QLocale().decimalPoint() == "," else ".",
            labels=[tr("feature {number}").format(number=feature.id()) for feature in features],
            answers=self.answers.over(self._earlier),
            to_degrees=partial(
                transformed, QgsCoordinateTransform(wanted, degrees(), self.transforms)
            ),
        )

    def rasters(
        self, features: Sequence[QgsFeature], recipes: Iterable[Recipe], codes: Collection[str]
    ) -> dict[str, list[Any]]:
        """The columns that come from rasters, but for any that the layer holds already."""
        where = features, self.crs, self.transforms, self.control
        return {
            each.name: values_at(located(each, self.file), *where, codes=each.name in codes)
            for each in recipes
            if isinstance(each, Sampled) and not self.holds(each.name)
        }

    def holds(self, column: str) -> bool:
        return bool(self.fields.indexOf(self.field_for(column)) >= 0)

    def table_for(self, model: mixexp.Model, features: Sequence[QgsFeature]) -> mixexp.Table:
        if self._last is None or self._last[0] is not features or self._last[1] != model.fields:
            table = self.table(features, model.fields, model.crs)
            rasters = self.rasters(features, model.recipes.values(), model.levels)
            self._last = (
                features,
                model.fields,
                replace(table, columns={**table.columns, **rasters}),
            )
        return self._last[2]

    def part_for(
        self, model: mixexp.Model, features: Sequence[QgsFeature], extras: Iterable[str] = ()
    ) -> mixexp.Table:
        """For some features of a result layer, with the neighbours' averages that it holds."""
        table = self.table_for(model, features)
        averages = [n for n, each in model.recipes.items() if isinstance(each, mixexp.Neighbours)]
        columns = {**table.columns, **self.columns(features, extras)}
        return replace(table, columns=columns, given=[n for n in averages if n in columns])

    def _without_placeholders(self, unsaved: QgsFeature) -> QgsFeature:
        """A value that saving will fill in is "unset", or in older QGIS text in any field."""
        for index, (field, value) in enumerate(zip(self.fields, unsaved.attributes())):
            unset = type(value).__name__ == "QgsUnsetAttributeValue"
            if unset or (field.isNumeric() and isinstance(value, str)):
                unsaved.setAttribute(index, None)
        return unsaved

    def _repaired(
        self, features: Sequence[QgsFeature], crs: QgsCoordinateReferenceSystem
    ) -> list[QgsGeometry] | None:
        if self.wkb_type == QgsWkbTypes.Type.NoGeometry:
            return None
        transform = QgsCoordinateTransform(self.crs, crs, self.transforms)
        turn = full_turn(crs_text(crs), crs.isGeographic())
        return [repaired(moved(feature.geometry(), transform), turn) for feature in features]


def header_layer(layer: QgsVectorLayer, parent: QObject) -> QgsVectorLayer | None:
    """For field lists: the first rows under their own names, if the layer does not show those."""
    if not layer.isValid() or not Sheet(layer).moved:
        return None
    source = Source(layer, answers=Answers.checked(as_is=True))
    features = source.read(Control(), GLANCE)
    copy = QgsMemoryProviderUtils.createMemoryLayer(layer.name(), source.fields)
    copy.dataProvider().addFeatures(features)
    copy.setParent(parent)
    return copy


def first_values(layer: QgsVectorLayer, field: str) -> list[Any]:
    """Enough of a field to tell what it holds, and few enough to read on the main thread."""
    request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry).setLimit(GLANCE)
    request.setSubsetOfAttributes([field], layer.fields())
    return [plain(feature[field]) for feature in layer.getFeatures(request)]


def _column(features: Sequence[QgsFeature], index: int) -> list[Any]:
    return [plain(feature.attribute(index)) for feature in features]
