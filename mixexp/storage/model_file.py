"""Save and load a model, and say plainly why a file cannot be used."""

from __future__ import annotations

import os
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO, Optional, Union

import numpy as np

from ..analysis.state import State, Synopsis
from ..data.basis import Function, UserBasis
from ..data.fields import NumberField
from ..data.mapped.features import Features
from ..data.mapped.recipes import OfFeatures
from ..data.scaling import Scale
from ..data.schema import Values
from ..data.training import Training
from ..engines import ENGINES, engine_of
from ..engines.base import Run
from ..engines.diagnostics import MonteCarloError, Outlook
from ..errors import InputError
from ..files.writing import write_whole
from ..protocol import Array, Rows
from ..spec.families import FAMILIES
from ..spec.priors import Priors
from ..spec.settings import Settings, later_priors
from .archive import (
    HEADER,
    MAX_BYTES,
    MAX_COMPRESSED_BYTES,
    read_arrays,
    read_header,
    write_archive,
)
from .header import describe, rebuild_synopsis, rebuild_training

FORMAT = "mixexp-model"
VERSION = 2
# What zipfile, json, NumPy and the constructors raise when the bytes are not what was written.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)

Parts = tuple[Union[Training, Synopsis], Settings, Run, dict[str, str], Optional[Outlook]]


class _Unusable(Exception):
    """The rest of a sentence that begins with the file's name."""


def write_model(path: Path, state: State) -> None:
    origin, settings, run = state.origin, state.settings, state.run
    header = {
        "format": FORMAT,
        "version": VERSION,
        "engine": settings.engine,
        "family": settings.family,
        "settings": {**settings.at("model", "effort"), "priors": asdict(settings.priors)},
        "misfits": list(state.misfits.items()),
        **({"outlook": _described(state.outlook)} if state.outlook else {}),
        **describe(origin),
    }
    rows = _rows(origin.values) if isinstance(origin, Training) else {}
    arrays = {f"training/{name}": array for name, array in rows.items()}
    arrays.update({f"run/{name}": array for name, array in run.to_arrays().items()})
    for number, recipe in enumerate(state.schema.recipes):
        if isinstance(recipe, OfFeatures):
            arrays.update(_feature_arrays(f"features{number}/", recipe.features))
    write_whole("The model", {path: lambda file: write_archive(file, header, arrays)})


def read_model(path: Path, functions: tuple[Function, ...]) -> Parts:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"The model file “{path}” could not be opened: {error.strerror}. Check its path."
        ) from error
    with file:
        try:
            return _read(file, functions)
        except _Unusable as error:
            raise InputError(f"“{path}” {error}") from None
        except MemoryError:
            raise InputError(
                f"There is not enough memory to open “{path}”. Close other programs and try again."
            ) from None
        except DAMAGE as error:
            raise InputError(
                f"The model file “{path}” is damaged. Use another copy, or fit the model again."
            ) from error


def _read(file: BinaryIO, functions: tuple[Function, ...]) -> Parts:
    foreign = _Unusable("is not a model file. Choose the .mixexp file that a fit saved.")
    # A model that was cut short has lost the ZIP's index, but still names its header first.
    if not zipfile.is_zipfile(file):
        file.seek(0)
        if HEADER.encode() not in file.read(64):
            raise foreign
    with zipfile.ZipFile(file) as archive:
        if HEADER not in archive.namelist():
            raise foreign
        _require_plausible_size(archive, os.fstat(file.fileno()).st_size)
        header = read_header(archive)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise foreign
        known = header["engine"] in ENGINES and header["family"] in FAMILIES
        if header["version"] > VERSION or not known:
            raise _Unusable(
                "was saved by a newer version. Update Spatial What-If or mixexp to open it."
            )
        arrays = read_arrays(archive)
    for number, recipe in enumerate(header["encoding"]["schema"].get("recipes", ())):
        if own := _under(f"features{number}/", arrays):
            columns = {recipe["field"]: own["amounts"]} if "amounts" in own else {}
            recipe["features"] = Features(int(own["count"]), own["vertices"], own["runs"], columns)
    origin: Training | Synopsis
    if "shared" in header:
        origin = rebuild_synopsis(header)
    else:
        origin = rebuild_training(header, Values(**_under("training/", arrays)))
    stored = header["settings"]
    settings = Settings(**{**stored, "priors": Priors(**stored["priors"])})
    lacked = dict.fromkeys(later_priors(settings) - set(stored["priors"]), 0)
    settings = replace(settings, priors=replace(settings.priors, **lacked))
    origin = replace(origin, basis=_same_basis(origin, header["basis"], functions))
    run = engine_of(settings).restore(_under("run/", arrays), settings, origin.basis)
    _check_parts_agree(origin, settings, run)
    misfits = {str(check): str(text) for check, text in header.get("misfits", [])}
    outlook = _outlook(header["outlook"]) if "outlook" in header else None
    return origin, settings, run, misfits, outlook


def _described(outlook: Outlook) -> dict[str, Any]:
    return {
        "means": outlook.means,
        "derivatives": list(outlook.derivatives.items()),
        "reliability": outlook.reliability,
        "advice": outlook.advice,
        "rows": outlook.rows,
    }


def _outlook(stored: dict[str, Any]) -> Outlook:
    return Outlook(
        MonteCarloError(*map(float, stored["means"])),
        {str(label): MonteCarloError(*map(float, each)) for label, each in stored["derivatives"]},
        str(stored["reliability"]),
        tuple(map(str, stored["advice"])),
        tuple(map(int, stored["rows"])),
    )


def _rows(values: Values) -> dict[str, Array]:
    more = [
        name
        for name in ("bounds", "groups", "errors", "moments", "usual")
        if getattr(values, name).size
    ]
    return {n: getattr(values, n) for n in ("inputs", "coordinates", "sizes", "target", *more)}


def _feature_arrays(folder: str, features: Features) -> dict[str, Array]:
    arrays = {
        "count": np.array(len(features)),
        "vertices": features.vertices,
        "runs": features.runs,
    }
    arrays.update(zip(["amounts"], features.columns.values()))
    return {folder + name: array for name, array in arrays.items()}


def _under(folder: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(folder): arrays[name] for name in arrays if name.startswith(folder)}


def _require_plausible_size(archive: zipfile.ZipFile, packed: int) -> None:
    """As the index declares. Reading never goes beyond that."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_BYTES, max(MAX_COMPRESSED_BYTES, packed)):
        raise _Unusable(
            f"would unpack to {unpacked / 2**20:,.0f} MB, which is too much for a model file of "
            "its size. Use the file as a fit saved it."
        )


def _same_basis(
    origin: Training | Synopsis, signature: Any, functions: tuple[Function, ...]
) -> UserBasis | None:
    if signature is None:
        if functions:
            raise _Unusable("was fitted without basis functions of your own. Leave basis unset.")
        return None
    remedy = "Open it in Python with mixexp.load(path, basis=...), giving those of the fit."
    if not functions:
        raise _Unusable(f"was fitted with basis functions, which a file cannot hold. {remedy}")
    other = f"was fitted with other basis functions, or in another order. {remedy}"
    if isinstance(origin, Synopsis):
        scales = tuple(Scale(**scale) for scale in signature["scales"])
        basis = UserBasis(functions, origin.encoding, scales)
        spreads = np.array([scale.spread for scale in scales])
        for found, stored in zip(basis.probes(), signature["probes"]):
            if found != stored and not _close(
                np.array(found, float), np.array(stored, float), spreads
            ):
                raise _Unusable(other)
        return basis
    inputs, stored = origin.rows.inputs, np.array(signature, float)
    try:
        basis = UserBasis.of(functions, origin.encoding, inputs)
    except InputError as error:
        raise _Unusable(f"{other} {error}") from None
    if not _close(basis.signature(inputs), stored, stored[:, 1:2]):
        raise _Unusable(other)
    return basis


def _close(found: Array, stored: Array, spreads: Array) -> bool:
    """Another machine's arithmetic may differ in the last digits."""
    slack = 1e-6 * spreads + 1e-12 * np.abs(stored)
    return found.shape == stored.shape and bool((np.abs(found - stored) <= slack).all())


def _check_parts_agree(origin: Training | Synopsis, settings: Settings, run: Run) -> None:
    encoding, schema = origin.encoding, origin.encoding.schema
    axes, classes = 2 * schema.spatial, len(schema.classes)
    if isinstance(origin, Synopsis):
        row = Rows(np.zeros((1, len(encoding.columns))), np.zeros((1, axes)), np.ones(1))
        numbers = [field.name for field in schema.used_inputs if isinstance(field, NumberField)]
        whole = list(origin.support.seen) == numbers and (
            len(origin.r_squared) == len(origin.target_sd) == 1 + classes
        )
    else:
        row, count = origin.rows[:1], len(origin.values)
        shapes = [array.shape for array in _rows(origin.values).values()]
        whole = (
            shapes[:4] == [(count, len(schema.inputs)), (count, axes), (count,), (count,)]
            and all(shape[0] == count for shape in shapes[4:])
            and len(origin.positions) == count
            and engine_of(settings).resumable(run)
        )
    mean = run.draws.mean(row)
    if (
        not whole
        or len(encoding.columns) != sum(effect.column is not None for effect in encoding.effects)
        or run.draws.shape[0] != settings.chains
        or schema.family != settings.family
        or mean.shape[3:] != (classes,) * bool(classes)
        or not np.isfinite(mean).all()
    ):
        raise ValueError("the parts of the file do not agree")
