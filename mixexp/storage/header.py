"""The JSON that describes a model's data. Its keys are the file format: see docs/model-file.md."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.state import Synopsis
from ..analysis.support import Support
from ..analysis.tree import Split
from ..data import groups
from ..data.anonymity import anonymous, remarks
from ..data.cells import OTHER_MARK
from ..data.encoding import Encoding
from ..data.extent import Extent, Range
from ..data.fields import FORMS, CategoryField, ClassField, Field, NumberField
from ..data.findings import Answers, Remark
from ..data.mapped.recipes import Distance, Neighbours, Sampled, Within
from ..data.margins import Smoothing
from ..data.scaling import Projection, Scale
from ..data.schema import Schema, Values
from ..data.times import Times
from ..data.training import LeftOut, Training
from ..data.wholes import Whole, find_wholes
from ..files import documents
from ..spec.families import FAMILIES
from ..spec.option import finite

# Format 1 kept every warning. These are the words of those that were remarks.
FORMAT_1_REMARK = re.compile(
    r"The (inputs?|target|coordinates|rows) .*"
    r"|In “.*(taken as a category\. If it means .*|spell them alike and fit again\.)"
    r"|“.*” is read as categories because .*"
)
KEYS: dict[type, str] = {
    Encoding: "schema columns target typical_weight projection smoothing shared doubt",
    Times: "name levels moments months day_first",
    Smoothing: "line spread slope",
    Schema: "target inputs dropped weights coords spatial crs geographic missing family exposure "
    "relative_risk per derived wholes answers groupings limits censored zeros_shown margin "
    "recipes sources revealing steady",
    Distance: "kind name",
    Within: "kind name km field",
    Neighbours: "kind name input count",
    Sampled: "kind name raster band crs nodata",
    groups.Named: "name levels",
    groups.Found: "inputs figures circles",
    NumberField: "name decimal decimal_known codes form",
    CategoryField: "name levels",
    ClassField: "name levels kind",
    Whole: "names total",
    Answers: "as_is fix",
    Scale: "centre spread",
    Projection: "pole centre spread mercator",
    LeftOut: "row reason",
    Synopsis: "rows_used rows_left_out r_squared target_sd fingerprint spillover",
    Split: "question also yes",
}
RECIPES: dict[str, Any] = {each.kind: each for each in (Distance, Within, Neighbours, Sampled)}
SINCE_FORMAT_1: dict[str, Any] = {
    "per": None,
    "derived": [],
    "wholes": [],
    "answers": {},
    "groupings": [],
    "limits": [None, None],
    "censored": [None, None],
    "zeros_shown": False,
    "margin": None,
}


def describe(origin: Training | Synopsis) -> dict[str, Any]:
    basis, encoding = origin.basis, documents.stored(origin.encoding, KEYS)
    common = {"encoding": encoding, "warnings": remarks(origin.warnings)}
    if isinstance(origin, Synopsis):
        terms = basis and {"scales": documents.stored(basis.scales, KEYS), "probes": basis.probes()}
        return {**common, "basis": terms, "shared": _describe_synopsis(origin)}
    signature = basis.signature(origin.rows.inputs).tolist() if basis else None
    left_out = documents.stored(anonymous(origin).left_out, KEYS)
    return {**common, "basis": signature, "left_out": left_out}


def rebuild_training(header: dict[str, Any], values: Values) -> Training:
    left_out = [LeftOut.at(int(entry["row"]), str(entry["reason"])) for entry in header["left_out"]]
    warnings: tuple[str, ...] = tuple(map(Remark, header["warnings"]))
    if header["version"] > 1:
        return Training(_encoding(header["encoding"]), values, tuple(left_out), warnings)
    left_out = [replace(e, label=str(s["label"])) for e, s in zip(left_out, header["left_out"])]
    warnings = tuple(w if FORMAT_1_REMARK.fullmatch(w) else str(w) for w in warnings)
    stored = header["encoding"]
    encoding = _encoding({**stored, "schema": {**stored["schema"], **SINCE_FORMAT_1}})
    schema = replace(encoding.schema, wholes=find_wholes(encoding.schema.numbers(values)))
    return Training(replace(encoding, schema=schema), values, tuple(left_out), warnings)


def rebuild_synopsis(header: dict[str, Any]) -> Synopsis:
    encoding, stored = _encoding(header["encoding"]), header["shared"]
    support = Support(
        encoding,
        seen={str(entry["name"]): _pair(entry["seen"]) for entry in stored["ranges"]},
        possible={str(entry["name"]): _limits(entry["possible"]) for entry in stored["ranges"]},
        target_limits=_limits(stored["target_limits"]),
        known=None,
        near=float(stored["near"]),
    )
    extent, axes = stored["extent"], 2 * encoding.schema.spatial
    ranges = {str(entry["name"]): _pair(entry["ends"]) for entry in extent["ranges"]}
    return Synopsis(
        encoding=encoding,
        warnings=tuple(map(Remark, header["warnings"])),
        rows_used=int(stored["rows_used"]),
        rows_left_out=int(stored["rows_left_out"]),
        r_squared=tuple(map(float, stored["r_squared"])),
        target_sd=tuple(map(float, stored["target_sd"])),
        fingerprint=str(stored["fingerprint"]),
        spillover=_texts(stored.get("spillover", [])),
        support=support,
        extent=Extent(ranges, float(extent["size"]), float(extent["reach"])),
        sites=np.array(stored["sites"], float).reshape(len(stored["sites"]), axes),
        splits=stored["splits"] and [Split(**split) for split in stored["splits"]],
    )


def _describe_synopsis(synopsis: Synopsis) -> dict[str, Any]:
    support, extent = synopsis.support, synopsis.extent
    ranges = [{"name": name, "ends": ends} for name, ends in extent.ranges.items()]

    def bounded(limits: Range) -> list[float | None]:
        return [end if math.isfinite(end) else None for end in limits]

    return {
        **documents.stored(synopsis, KEYS),
        "ranges": [
            {"name": name, "seen": seen, "possible": bounded(support.possible[name])}
            for name, seen in support.seen.items()
        ],
        "target_limits": bounded(support.target_limits),
        "near": support.near,
        "extent": {"ranges": ranges, "size": extent.size, "reach": extent.reach},
        "sites": synopsis.sites.tolist(),
        "splits": documents.stored(synopsis.splits, KEYS),
    }


def _limits(stored: list[float | None]) -> Range:
    low, high = stored
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _ends(stored: list[float | None]) -> tuple[float | None, float | None]:
    low, high = (None if end is None else float(end) for end in stored)
    return low, high


def _encoding(stored: dict[str, Any]) -> Encoding:
    return Encoding(
        schema=_schema(stored["schema"]),
        columns=tuple(_scale(scale) for scale in stored["columns"]),
        target=_scale(stored["target"]),
        typical_weight=float(stored["typical_weight"]),
        projection=_projection(stored["projection"]) if stored["schema"]["spatial"] else None,
        smoothing=_smoothing(stored["smoothing"]) if stored.get("smoothing") else None,
        shared=tuple(tuple(map(float, row)) for row in stored.get("shared", ())),
        doubt=tuple(tuple(map(float, row)) for row in stored.get("doubt", ())),
    )


def _smoothing(stored: dict[str, Any]) -> Smoothing:
    line = tuple(map(float, stored["line"]))
    return Smoothing(line, float(stored["spread"]), float(stored["slope"]))


def _schema(stored: dict[str, Any]) -> Schema:
    labelled = FAMILIES[stored["family"]].labelled
    return Schema(
        target=(_class_field if labelled else _number_field)(stored["target"]),
        inputs=tuple(_field(field) for field in stored["inputs"]),
        dropped=_texts(stored["dropped"]),
        weights=_number_field(stored["weights"]) if stored["weights"] else None,
        coords=tuple(_number_field(field) for field in stored["coords"]),
        spatial=bool(stored["spatial"]),
        crs=str(stored["crs"]) if stored["crs"] else None,
        geographic=bool(stored["geographic"]),
        missing=_texts(stored["missing"]),
        family=str(stored["family"]),
        exposure=_number_field(stored["exposure"]) if stored["exposure"] else None,
        relative_risk=bool(stored["relative_risk"]),
        per=None if stored["per"] is None else finite(stored["per"], "per", positive=True),
        derived=tuple((str(name), str(base)) for name, base in stored["derived"]),
        wholes=tuple(Whole(_texts(w["names"]), float(w["total"])) for w in stored["wholes"]),
        answers=Answers.checked(**stored["answers"]),
        groupings=tuple(map(groups.from_stored, stored["groupings"])),
        limits=_ends(stored["limits"]),
        censored=_ends(stored["censored"]),
        zeros_shown=bool(stored["zeros_shown"]),
        margin=_number_field(stored["margin"]) if stored["margin"] else None,
        recipes=tuple(RECIPES[each.pop("kind")](**each) for each in stored.get("recipes", ())),
        steady=_texts(stored.get("steady", [])),
        revealing=_texts(stored.get("revealing", [])),
        sources=tuple(map(_number_field, stored.get("sources", ()))),
    )


def _class_field(stored: dict[str, Any]) -> ClassField:
    field = ClassField(str(stored["name"]), _texts(stored["levels"]), str(stored["kind"]))
    if len(set(field.labels)) < max(2, len(field.levels)):
        raise ValueError("the classes are not distinct")
    return field


def _field(stored: dict[str, Any]) -> Field:
    if "levels" in stored:
        return CategoryField(str(stored["name"]), _texts(stored["levels"]))
    return _number_field(stored)


def _number_field(stored: dict[str, Any]) -> NumberField:
    codes, form = tuple(map(float, stored.get("codes", ()))), stored.get("form", "")
    if stored["decimal"] not in OTHER_MARK or form not in FORMS:
        raise ValueError("unknown form of numbers")
    known = bool(stored["decimal_known"])
    return NumberField(str(stored["name"]), stored["decimal"], known, codes, form)


def _scale(stored: dict[str, Any]) -> Scale:
    if not stored["spread"] > 0:
        raise ValueError("a scale is not positive")
    return Scale(float(stored["centre"]), float(stored["spread"]))


def _projection(stored: dict[str, Any]) -> Projection:
    pole = _pair(stored["pole"]) if stored["pole"] else None
    return Projection(
        pole, _pair(stored["centre"]), float(stored["spread"]), bool(stored["mercator"])
    )


def _pair(stored: list[float]) -> tuple[float, float]:
    first, second = stored
    return float(first), float(second)


def _texts(stored: list[str]) -> tuple[str, ...]:
    return tuple(map(str, stored))
