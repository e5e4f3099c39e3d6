"""The JSON that describes a model's data. Its keys are the file format: see docs/model-file.md."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..data.cells import OTHER_MARK
from ..data.encoding import Encoding
from ..data.fields import CategoryField, ClassField, Field, NumberField
from ..data.scaling import Projection, Scale
from ..data.schema import Schema, Values
from ..data.training import LeftOut, Training


def describe_training(training: Training) -> dict[str, Any]:
    encoding, basis = asdict(training.encoding), training.basis
    del encoding["schema"]["chosen"]
    return {
        "encoding": encoding,
        "basis": basis.signature(training.rows.inputs).tolist() if basis else None,
        "left_out": [asdict(entry) for entry in training.left_out],
        "warnings": training.warnings,
    }


def rebuild_training(header: dict[str, Any], values: Values) -> Training:
    stored = header["encoding"]
    encoding = Encoding(
        schema=_schema(stored["schema"]),
        columns=tuple(_scale(scale) for scale in stored["columns"]),
        target=_scale(stored["target"]),
        typical_weight=float(stored["typical_weight"]),
        projection=_projection(stored["projection"]) if stored["schema"]["spatial"] else None,
    )
    left_out = tuple(
        LeftOut(int(entry["row"]), str(entry["label"]), str(entry["reason"]))
        for entry in header["left_out"]
    )
    return Training(encoding, values, left_out, _texts(header["warnings"]))


def _schema(stored: dict[str, Any]) -> Schema:
    return Schema(
        target=(_class_field if stored["family"] == "classes" else _number_field)(stored["target"]),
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
    if stored["decimal"] not in OTHER_MARK:
        raise ValueError("unknown decimal mark")
    return NumberField(str(stored["name"]), stored["decimal"], bool(stored["decimal_known"]))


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
