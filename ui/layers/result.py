"""A model with its results for some features, and how they become a layer."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from qgis.core import QgsExpression, QgsFeature, QgsFeatureRenderer, QgsSymbol, QgsVectorLayer

from ... import mixexp
from ...mixexp import FAR, Allocation, Model, Regimes, ScenarioEffect, wording
from ..translation import tr
from ..wording import flag_of, left_out_lines
from . import link, style, times
from .drawing import Drawing
from .maps import (
    CHANCES,
    OWN,
    PEAKS,
    RULES,
    PredictionMaps,
    change_map,
    regime_map,
    signed_map,
    spending_map,
)
from .read import Source
from .rows import ResultTable, Rows
from .style import COOL, Legend
from .values import Array

SPREAD = re.compile(r"^((pred|obs|est|excess|change)_(sd|lo|hi)$|(ratio_|percent_)?(lo|hi)_)")
PREFIXES = {"median": "d", "lo": "lo", "hi": "hi", "p_positive": "p"}
PLAN_MAPS = SPENDING, CHANGE, OFTEN = tr("Spending"), tr("Change"), tr("How often chosen")
WHOSE = {  # for the aliases of a layer that has both
    **dict.fromkeys(
        ["pred_mean", "pred_sd", "pred_lo", "pred_hi", "pred_cases"], tr("areas like it")
    ),
    **dict.fromkeys(["est_mean", "est_lo", "est_hi"], tr("this area")),
}


class Result:
    """Predictions. Subclasses hold other results, and give their own `title` and `renderers`."""

    time = ""  # for a model of several times, the only one that it has results for
    named = ""  # by the user

    def __init__(
        self,
        source: Source,
        features: Sequence[QgsFeature],
        model: mixexp.Model,
        values: Mapping[str, Array],
        threshold: float | None = None,
    ) -> None:
        self.source, self._features, self._threshold = source, features, threshold
        self.model = model = source.aliased(model)
        self._made = _from_the_map(source, features, model)
        read = [name for name in model.fields if name not in self._made]
        when = {}
        if model.time:
            when = times.time_columns(model, source.table_for(model, features), self.time)
        self.table = ResultTable(source, features, {**self._made, **values, **when}, read)
        self._values, self.to_check, self.spillover = {**values, **when}, "", ""
        self.naming_field = self.table.naming_field(model.area)
        # Worked out here, in the worker, because R² takes a pass over every row.
        used, left_out = model.rows_used, len(model.left_out)
        sentences = [
            tr("{used:,} rows used, {left_out:,} left out.").format(used=used, left_out=left_out)
            if left_out
            else tr("{used:,} rows used.").format(used=used),
            tr("It accounts for {share:.0%} of the differences between them.").format(
                share=max(model.r_squared, 0)
            ),
        ]
        if "n_modes" in values and (count := int((values["n_modes"] > 1).sum())):
            message = tr("Areas with several peaks: {count:,} (see the style “{style}”).")
            sentences.append(message.format(count=count, style=PEAKS))
        if "rule" in values:
            message = tr("Diagnostics has its rules in words, and the style “{style}” maps them.")
            sentences.append(message.format(style=RULES))
        if count := int(np.nansum(values.get(FAR, 0))):
            message = tr("Areas far from anything fitted: {count:,} (see the field {field}).")
            sentences.append(message.format(count=count, field=FAR))
        self.summary = " ".join(sentences)

    def name_unsettled(self, fitted: Sequence[QgsFeature]) -> None:
        """The model knows the areas that its verdict says to check only by their positions."""
        outlook, field, names = self.model.diagnostics.outlook, self.naming_field, []
        for feature in (fitted[row] for row in (outlook.rows if outlook else ())):
            number = tr("feature {number}").format(number=feature.id())
            names.append(f"{feature[field]} ({number})" if field else number)
        if names:
            self.to_check = tr("The areas to check: {names}.").format(names=", ".join(names))

    @property
    def flag(self) -> str:
        return flag_of(self.model)

    @property
    def legend(self) -> Legend:
        return Legend(self.flag, self.model.base)

    @property
    def own_first(self) -> bool:
        """A map of disease is read as each area's own risk, so that is what it shows."""
        rates = mixexp.FAMILIES[self.model.family].rate and bool(self.model.exposure)
        return rates and "est_mean" in self._values

    @property
    def title(self) -> str:
        quantity = (
            self.model.alias(self.model.target) if self.model.classes else self.model.quantity
        )
        if self.own_first:
            return tr("Estimated {quantity}").format(quantity=quantity)
        return tr("Predicted {quantity}").format(quantity=quantity)

    @property
    def name(self) -> str:
        # The flag comes first because the Layers panel cuts long names short.
        title = self.named or self.title
        return f"[{self.flag}] {title}" if self.flag else title

    @property
    def notes(self) -> list[str]:
        return [*self.source.notes, *self.model.warnings, *left_out_lines(self.model.left_out)]

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        fields = self.table.results_in(layer)
        maps = PredictionMaps(layer, self._values, fields, self.legend, self._threshold).of(
            self.model
        )
        return {OWN: maps.pop(OWN), **maps} if self.own_first and self._threshold is None else maps

    def rows(self) -> Rows:
        return Rows(self.table.fields, self.table.features(), self.source.wkb_type, self.source.crs)

    def link_and_style(self, layer: QgsVectorLayer, model_file: Path) -> None:
        """Link the written layer to its model and style it. Call this on the layer's thread."""
        columns = self.model.fields
        copies = self.table.copies_in(layer, map(self.source.field_for, columns))
        results = self.table.results_in(layer)
        # Each style keeps its own copy of the layer's properties, so the link must come first.
        held = {**dict(zip(columns, copies)), **{name: results[name] for name in self._made}}
        link.attach(layer, model_file, held, results, self.source.lasting_answers)
        self.style(layer)

    def style(self, layer: QgsVectorLayer) -> None:
        self.describe(layer)
        if maps := self.maps(layer):
            style.add_styles(layer, maps)

    def describe(self, layer: QgsVectorLayer) -> None:
        """Its display name, its aliases and its credit."""
        layer.setDisplayExpression(self._display_name(layer))
        times.follow_controller(layer, self.table.results_in(layer))
        own = {n: alias for n, alias in self.source.aliases.items() if n not in self.source.results}
        aliases = dict(zip(self.table.copies_in(layer, own), own.values()))
        approximate = self.model.diagnostics.approximate
        for key, name in self.table.results_in(layer).items():
            asides = [WHOSE[key]] if key in WHOSE and "est_mean" in self._values else []
            asides += [tr("approximate")] * bool(approximate and SPREAD.search(key))
            if asides:
                aliases[name] = f"{name} ({', '.join(asides)})"
        for name, alias in aliases.items():
            layer.setFieldAlias(layer.fields().indexOf(name), alias)
        if self.source.credit:
            metadata = layer.metadata()
            metadata.setRights([self.source.credit])
            layer.setMetadata(metadata)

    def maps(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        mixed = QgsSymbol.defaultSymbol(layer.geometryType()) is None
        maps = {} if mixed else self.renderers(layer)
        for renderer in maps.values():
            times.show_one_time(renderer, self.table.results_in(layer))
        return maps

    def names(self) -> list[str]:
        """Of the features, for a reader."""
        field, unnamed = self.naming_field, tr("Feature {number}")
        return [str(f[field]) if field else unnamed.format(number=f.id()) for f in self._features]

    def _display_name(self, layer: QgsVectorLayer) -> str:
        if self.naming_field is None:
            return QgsExpression.quotedString(tr("Feature") + " ") + " || $id"
        [field] = self.table.copies_in(layer, [self.naming_field])
        return QgsExpression.quotedColumnRef(field)


def _from_the_map(source: Source, features: Sequence[QgsFeature], model: Model) -> dict[str, Array]:
    """A result shows these inputs, which the user's layer does not have."""
    if not model.recipes:
        return {}
    table = source.table_for(model, features)
    ours = [
        n for n in model.recipes if not source.holds(n) or source.field_for(n) in source.results
    ]
    rasters = {name: np.array(table.columns[name], float) for name in ours if name in table.columns}
    return {**rasters, **model.from_the_map(table)}


class Estimates(Result):
    """The same, for someone who asked for each area's own value."""

    @property
    def own_first(self) -> bool:
        return True


class Changes(Result):
    """A scenario's change in each area, and a plan's spending too."""

    def __init__(
        self,
        source: Source,
        features: Sequence[QgsFeature],
        model: Model,
        effect: ScenarioEffect,
        allocation: Allocation | None = None,
        drawn: Sequence[Drawing] = (),
    ) -> None:
        self.effect, self.allocation, self.drawn, self.time = effect, allocation, drawn, effect.time
        measure, count = effect.measure, len(effect.altered)
        left_out, caveats = np.zeros(count, bool), np.full(count, measure.caveat, object)
        for entry in effect.left_out:
            left_out[entry.row] = True
            reason = tr("Left out: {reason}").format(reason=entry.reason)
            caveats[entry.row] = wording.caveats(reason, measure.caveat)
        flags = {"altered": effect.altered, **effect.flags, "left_out": left_out}
        values = {**effect.areas, **{name: flag.astype(int) for name, flag in flags.items()}}
        if allocation:
            # Equal amounts must not fall in different classes by the arithmetic's last digits.
            spend = np.array([float(f"{amount:.9g}") for amount in allocation.spend])
            values = {
                "move": allocation.moves,
                "spend": spend,
                "p_chosen": allocation.p_chosen,
                **values,
            }
        if measure.averaged:  # so that the parts add up to the figure that is shown
            values["contribution"] = values["contribution"] * measure.per / (effect.total.rows or 1)
        # As fields, which unlike a layer's metadata go into every format.
        notes = np.full(count, " ".join(effect.notes), object)
        notes[~(effect.altered | left_out)] = ""
        values.update(unit=np.full(count, measure.label, object), caveat=caveats, notes=notes)
        super().__init__(source, features, model, values)

    @property
    def title(self) -> str:
        return tr("{name}: change in {quantity}").format(
            name=self.effect.name, quantity=self.model.quantity
        )

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        values, fields = self._values, self.table.results_in(layer)
        sign = -1 if self.effect.lower_is_better is False else 1
        title = tr("Change in {quantity}").format(quantity=self.model.quantity)
        change = change_map(layer, values, fields, title, self.legend, sign)
        if not self.allocation:
            return {CHANGE: change}
        often = PredictionMaps(layer, values, fields, self.legend).prefixed(OFTEN, rates=False)
        return {
            SPENDING: spending_map(layer, values, fields, Legend(self.flag)),
            CHANGE: change,
            OFTEN: often.classed("p_chosen", CHANCES, COOL, (0, 1)),
        }


class Parts(Result):
    """Each prediction's baseline, its part for each input, and its part for place."""

    @property
    def title(self) -> str:
        return tr("Parts of {quantity}").format(quantity=self.model.quantity)

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        fields, keys = self.table.results_in(layer), list(self._values)
        names = [*map(self.model.alias, self.model.inputs), tr("where it is")]
        titles = [tr("Part: {name}").format(name=name) for name in names]
        pairs = sorted(zip(titles, keys[1:]), key=lambda pair: -np.nanstd(self._values[pair[1]]))
        return {
            title: signed_map(layer, title, self._values[key], fields[key], None, self.legend)
            for title, key in pairs
        }


class Derivatives(Result):
    def __init__(
        self,
        source: Source,
        features: Sequence[QgsFeature],
        model: Model,
        summary: dict[str, Array],
        regimes: Regimes,
    ) -> None:
        self.regimes, effects = regimes, model.effects
        self._effects = [e for e, d in zip(effects, summary["median"].T) if np.isfinite(d).any()]
        prefixes = {**PREFIXES, **{key: key for key in summary if key not in (*PREFIXES, FAR)}}
        values = {
            f"{prefix}_{effect}": summary[key][:, effects.index(effect)]
            for effect in self._effects
            for key, prefix in prefixes.items()
        }
        values.update(regime=regimes.regime, certainty=regimes.certainty)
        values[FAR] = np.fmax.reduce(summary[FAR], axis=1)
        super().__init__(source, features, model, values)

    @property
    def title(self) -> str:
        return tr("Derivatives of {quantity}").format(quantity=self.model.quantity)

    def renderers(self, layer: QgsVectorLayer) -> dict[str, QgsFeatureRenderer]:
        fields, values, legend = self.table.results_in(layer), self._values, self.legend
        titles = dict(zip(self.model.effects, self.model.effect_titles))
        maps = {
            tr("Derivative: {name}").format(name=titles[name]): signed_map(
                layer,
                titles[name],
                values[f"d_{name}"],
                fields[f"d_{name}"],
                fields[f"p_{name}"],
                legend,
            )
            for name in self._effects
        }
        for name in self._effects if self.model.ratio else ():
            maps[f"{self.model.ratio.capitalize()}: {titles[name]}"] = self._ratio_map(
                layer, fields, name, titles[name]
            )
        regimes = regime_map(layer, values["regime"], fields["regime"], fields["certainty"], legend)
        return {**maps, tr("Regimes"): regimes}

    def _ratio_map(
        self, layer: QgsVectorLayer, fields: Mapping[str, str], name: str, title: str
    ) -> QgsFeatureRenderer:
        percent = mixexp.FAMILIES[self.model.family].ratios
        key = f"{'percent' if percent else 'ratio'}_{name}"
        if name in self.model.inputs:  # or else it is between two levels
            title += f" +{wording.rounded(np.nanmax(self._values[f'step_{name}']))}"
        return signed_map(
            layer,
            f"{self.model.ratio.capitalize()}: {title}",
            self._values[key],
            fields[key],
            fields[f"p_{name}"],
            Legend(self.flag),
            ratios=not percent,
        )
