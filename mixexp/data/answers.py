"""What the user has said about findings: which to pass over, and which to mend."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Union

from ..errors import InputError

AsIs = Union[bool, str, Iterable[str]]
Fix = Union[str, Iterable[str]]

# docs/data.md says what each means.
FINDINGS = (
    *("missing_code", "possible_code", "wild_value", "zero_rows", "blank_counts"),
    *("flagged_numbers", "decimal_mark", "thousands", "mixed_units", "encoding", "swallowed_rows"),
    *("category_twins", "null_island", "far_places"),
    *("repeated_rows", "possible_repeats", "total_rows", "overlaps", "several_times"),
    *("derived_input", "dependent_inputs", "copy_of_target", "two_values"),
    *("logged_exposure", "rate_as_count", "no_exposure"),
    *("far_field", "far_map", "broken_whole"),
    *("percentage", "logged_target", "other_weights", "per_of_cases", "impossible_total"),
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
