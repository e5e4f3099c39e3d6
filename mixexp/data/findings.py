"""What the checks find in data: mended if it is certain, asked about if not, or only noted."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import Choice, Stop
from .answers import Answers

# What is kept under one name would be found again under these, and nobody should be asked twice.
IMPLIED = {
    **dict.fromkeys(["missing_code", "possible_code", "zero_rows"], ("wild_value",)),
    "far_field": ("wild_value",),
    "null_island": ("far_places",),
    "total_rows": ("overlaps", "wild_value"),
    "derived_input": ("dependent_inputs",),
}


class Remark(str):
    """A note that names no row and quotes no cell but a level. Files and reports keep no other."""


def fixing(label: str, name: str) -> Choice:
    return Choice(label, {"fix": [name]})


def keeping(label: str, name: str) -> Choice:
    return Choice(label, {"as_is": [name]})


class Findings:
    """Of one reading of the data."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.notes: list[str] = []
        self.used = Answers()  # the answers that mattered, which a model keeps for later data

    def note(self, text: str) -> None:
        if text and text not in self.notes:
            self.notes.append(text)

    def remark(self, text: str) -> None:
        self.note(Remark(text))

    def certain(self, name: str, note: str = "") -> bool:
        """Whether to mend it, as `note` says."""
        if name in self.answers.as_is and name not in self.answers.fix:
            kept = Answers(as_is=(name, *IMPLIED.get(name, ())))
            self.used, self.answers = self.used.over(kept), self.answers.over(kept)
            return False
        self.note(note)
        return True

    def unclear(self, name: str, problem: str, *choices: Choice) -> str | None:
        """The fix that was chosen, or None to go on as it is. Without an answer, it stops."""
        offered: Sequence[str] = [fix for c in choices for fix in c.keywords.get("fix", ())]
        for fix in self.answers.fix:
            if fix in offered:
                self.used = self.used.over(Answers(fix=(fix,)))
                return fix
        if self.certain(name) and name not in self.answers.as_is:
            raise Stop(name, problem, choices)
        return None
