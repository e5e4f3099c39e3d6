"""AS_IS and FIX, and a stop's choices in the words of Processing."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsProcessingParameterString

from ...mixexp import Stop
from ...mixexp.readers import FINDINGS, Answers
from ..options import offered
from ..translation import tr
from .parameters import to_parameter
from .run import Run

EVERYTHING, NOTHING = {"all", "true", "1"}, {"false", "0"}


def answer_parameters() -> list[QgsProcessingParameterString]:
    labels = {
        "AS_IS": tr("AS_IS: findings to pass over (names from a stop, or all)"),
        "FIX": tr("FIX: corrections to make (names from a stop)"),
    }
    return [QgsProcessingParameterString(*named, optional=True) for named in labels.items()]


def given_answers(run: Run) -> Answers:
    def names(parameter: str) -> list[str]:
        value = run.parameters.get(parameter)
        several = isinstance(value, (list, tuple))  # from a script, or given twice to qgis_process
        text = str(value) if several else run.text(parameter)
        return [name for name in re.findall(r"[\w-]+", text.lower()) if name not in NOTHING]

    as_is = names("AS_IS")
    return Answers.checked(bool(EVERYTHING.intersection(as_is)) or as_is, names("FIX"))


def answer_values(as_is: tuple[str, ...], fix: tuple[str, ...]) -> dict[str, str]:
    return {"AS_IS": "all" if as_is == FINDINGS else ",".join(as_is), "FIX": ",".join(fix)}


def stop_text(stop: Stop, given: dict[str, Any]) -> str:
    """`given` holds the run's own lists, so that each choice can be copied as it stands."""

    def spell(keyword: str, value: Any) -> str:
        if value is None:
            return tr("leave {name} empty").format(name=keyword.upper())
        option = offered()[keyword]
        if option.kind == "choice":
            value = to_parameter(option, value)
        elif isinstance(value, (list, tuple)):
            earlier = given.get(keyword, ()) if isinstance(value, list) else ()
            joint = "," if option.kind == "findings" else ";"
            value = joint.join(dict.fromkeys(map(_text, [*earlier, *value])))
        return f"{keyword.upper()}={_text(value)}"

    return stop.worded(spell)


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
