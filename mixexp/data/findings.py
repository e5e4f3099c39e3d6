"""What the checks find in data, and the user's answers: what to pass over, and what to mend."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Union

from ..errors import Choice, InputError, Stop

# What is kept under one name would be found again under these, and nobody should be asked twice.
IMPLIED = {
    **dict.fromkeys(["missing_code", "possible_code", "zero_rows"], ("wild_value",)),
    "far_field": ("wild_value",),
    "null_island": ("far_places",),
    "total_rows": ("overlaps", "wild_value"),
    "derived_input": ("dependent_inputs",),
}
AsIs = Union[bool, str, Iterable[str]]
Fix = Union[str, Iterable[str]]

# docs/data.md says what each means.
FINDINGS = (
    *("missing_code", "possible_code", "wild_value", "zero_rows", "blank_counts"),
    *("flagged_numbers", "decimal_mark", "thousands", "mixed_units", "encoding", "swallowed_rows"),
    *("category_twins", "null_island", "far_places"),
    *("repeated_rows", "possible_repeats", "total_rows", "overlaps", "several_times"),
    *("moved_areas", "changed_units"),
    *("derived_input", "dependent_inputs", "copy_of_target", "two_values", "capped", "many_zeros"),
    *("logged_exposure", "rate_as_count", "no_exposure", "margin_as_weights", "margin_units"),
    *("far_field", "far_map", "far_features", "broken_whole", "district_input"),
    *("percentage", "logged_target", "other_weights", "per_of_cases", "impossible_total"),
    *("input_percentage", "multiplied_noise"),
)
FIXES = (
    *("possible_code", "wild_value", "zero_rows", "blank_counts", "thousands"),
    *("decimal_point", "decimal_comma", "category_twins", "far_places", "possible_repeats"),
    *("keep_larger", "keep_smaller", "several_times", "logged_exposure", "total_rows"),
)


@dataclass(frozen=True)
class Answers:
    as_is: tuple[str, ...] = ()
    fix: tuple[str, ...] = ()

    @classmethod
    def checked(cls, as_is: AsIs | None = (), fix: Fix | None = ()) -> Answers:
        kept = FINDINGS if as_is is True else _names("as_is", as_is or (), FINDINGS)
        return cls(kept, _names("fix", fix or (), FIXES))

    def over(self, earlier: Answers) -> Answers:
        """Both, with these preferred where they disagree."""
        # Passing over everything names nothing, so it leaves a fit's own way of reading in place.
        overruled = () if self.as_is == FINDINGS else self.as_is
        fixes = [name for name in earlier.fix if name not in overruled]
        return Answers(_once([*self.as_is, *earlier.as_is]), _once([*self.fix, *fixes]))


NO_ANSWERS = Answers()


class Remark(str):
    """A note that names no row and quotes no cell but a level. Files and reports keep no other."""


def fixing(label: str, name: str) -> Choice:
    return Choice(label, {"fix": [name]})


def keeping(label: str, name: str) -> Choice:
    return Choice(label, {"as_is": [name]})


class Findings:
    """Of one reading. Each is mended if it is certain, asked about if not, or only noted."""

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


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _names(keyword: str, given: object, known: tuple[str, ...]) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    names = _once(map(str, given if several else [given]))  # type: ignore[call-overload]
    for name in names:
        if name not in known:
            hint = "".join(f" Did you mean “{c}”?" for c in get_close_matches(name, known, n=1))
            raise InputError(f"{keyword} takes the names that a stop gives, not “{name}”.{hint}")
    return names
