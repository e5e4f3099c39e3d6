"""The failures that a caller is expected to handle."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and the remedy."""


class InputWarning(UserWarning):
    """The data can be used, and there is something to know about how it was read."""


class Cancelled(Exception):
    """The caller asked the work to stop."""


@dataclass(frozen=True)
class Choice:
    """One way to go on from a Stop."""

    label: str  # for a button, such as "Leave those rows out"
    keywords: Mapping[str, Any]

    def added_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The call's keywords with this choice made. A list keeps the earlier answers in it."""
        merged = dict(given)
        for name, value in self.keywords.items():
            earlier = given.get(name)
            if isinstance(value, list) and earlier is True:
                continue
            if isinstance(value, list) and earlier:
                value = [*([earlier] if isinstance(earlier, str) else earlier), *value]
            merged[name] = value
        return merged


class Stop(InputError):
    """The data can be read in several ways that give different answers, so the user must choose."""

    def __init__(self, name: str, problem: str, choices: Sequence[Choice]) -> None:
        super().__init__(name, problem, tuple(choices))
        self.name, self.problem, self.choices = name, problem, tuple(choices)

    def __str__(self) -> str:
        return self.worded(lambda keyword, value: f"{keyword}={value!r}")

    def worded(self, spell: Callable[[str, Any], str]) -> str:
        """The message, where `spell` says how the caller sets a keyword."""
        lines = [
            f"- {choice.label}: {', '.join(spell(*pair) for pair in choice.keywords.items())}"
            for choice in self.choices
        ]
        return "\n".join([f"{self.problem} Correct the data, or choose:", *lines])
