"""Small results as versioned JSON text."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ..errors import InputError

Result = TypeVar("Result")


def write_document(kind: str, version: int, content: dict[str, Any]) -> str:
    return json.dumps({"format": f"mixexp-{kind}", "version": version, **content}, allow_nan=False)


def read_document(text: str, kind: str, version: int, build: Callable[[Any], Result]) -> Result:
    try:
        content = json.loads(text)
        if content.pop("format") != f"mixexp-{kind}":
            raise ValueError("another kind of document")
        if content.pop("version") > version:
            raise InputError(
                f"This {kind} was saved by a newer version. Update Spatial What-If or mixexp."
            )
        return build(content)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"This is not a saved {kind}, or it is damaged. Make it again.") from error


def stored(value: Any, keys: Mapping[type, str]) -> Any:
    """As JSON's objects and lists. `keys` lists each class's, so no new attribute slips in."""
    if isinstance(value, (list, tuple)):
        return [stored(entry, keys) for entry in value]
    for kind in filter(keys.__contains__, type(value).__mro__):
        return {key: stored(getattr(value, key), keys) for key in keys[kind].split()}
    return value
