"""AS_IS and FIX, and a stop's choices in the words of Processing."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingParameterString

from ...mixexp.data.answers import FINDINGS, Answers
from ...mixexp.errors import Stop
from ..jobs import DECIMAL_MARKS
from ..options import OPTIONS
from ..translation import tr

EVERYTHING, NOTHING = {"all", "true", "1"}, {"false", "0"}


def answer_parameters() -> list[QgsProcessingParameterString]:
    labels = {
        "AS_IS": tr("AS_IS: findings to pass over (names from a stop, or all)"),
        "FIX": tr("FIX: corrections to make (names from a stop)"),
    }
    return [QgsProcessingParameterString(*named, optional=True) for named in labels.items()]


def given_answers(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> Answers:
    def names(parameter: str) -> list[str]:
        value = parameters.get(parameter)
        several = isinstance(value, (list, tuple))  # from a script, or given twice to qgis_process
        text = (
            str(value) if several else algorithm.parameterAsString(parameters, parameter, context)
        )
        return [name for name in re.findall(r"[\w-]+", text.lower()) if name not in NOTHING]

    as_is = names("AS_IS")
    return Answers.checked(bool(EVERYTHING.intersection(as_is)) or as_is, names("FIX"))


def answer_values(answers: Answers) -> dict[str, str]:
    as_is = "all" if answers.as_is == FINDINGS else ",".join(answers.as_is)
    return {"AS_IS": as_is, "FIX": ",".join(answers.fix)}


def stop_text(stop: Stop, given: dict[str, Any]) -> str:
    """`given` holds the run's own lists, so that each choice can be copied as it stands."""

    def spell(keyword: str, value: Any) -> str:
        if value is None:
            return tr("leave {name} empty").format(name=keyword.upper())
        if keyword in OPTIONS:
            value = list(OPTIONS[keyword].entries).index(value)
        elif keyword == "decimal":
            value = list(DECIMAL_MARKS.values()).index(value)
        elif isinstance(value, (list, tuple)):
            earlier = given.get(keyword, ()) if isinstance(value, list) else ()
            joint = "," if keyword in ("as_is", "fix") else ";"
            value = joint.join(dict.fromkeys(map(_text, [*earlier, *value])))
        return f"{keyword.upper()}={_text(value)}"

    return stop.worded(spell)


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
