"""One run of an algorithm: the values of its parameters, and where it reports."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback

from ...mixexp import DataSummary
from ..options import Values
from ..wording import left_out_lines

NAMED_IN_SUMMARY = 5  # rows left out


@dataclass(frozen=True)
class Run:
    algorithm: QgsProcessingAlgorithm
    parameters: Values
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback

    def text(self, name: str) -> str:
        return str(self.algorithm.parameterAsString(self.parameters, name, self.context))

    def file(self, name: str) -> str:
        return str(self.algorithm.parameterAsFile(self.parameters, name, self.context))

    def flag(self, name: str) -> bool:
        return bool(self.algorithm.parameterAsBool(self.parameters, name, self.context))

    def enum(self, name: str) -> int:
        return int(self.algorithm.parameterAsEnum(self.parameters, name, self.context))

    def integer(self, name: str) -> int:
        return int(self.algorithm.parameterAsInt(self.parameters, name, self.context))

    def number(self, name: str) -> float | None:
        """None if it is left blank."""
        value = self.algorithm.parameterAsDouble(self.parameters, name, self.context)
        return value if self.text(name) else None

    def fields(self, name: str) -> list[str]:
        own = self.algorithm
        read = getattr(own, "parameterAsStrings", None) or own.parameterAsFields  # before 3.32
        return list(filter(None, read(self.parameters, name, self.context)))

    def log_summary(self, summary: DataSummary) -> None:
        for line in summary.lines:
            routine = line == summary.headline or line in summary.notes
            (self.feedback.pushInfo if routine else self.feedback.pushWarning)(line)
        if len(summary.left_out) > NAMED_IN_SUMMARY:
            self.feedback.pushInfo("\n".join(left_out_lines(summary.left_out)))
