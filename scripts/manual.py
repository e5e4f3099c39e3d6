"""Rewrites the manual's generated tables: python -m scripts.manual

Each stands between `<!-- generated:NAME -->` and `<!-- /generated -->`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import mixexp
from mixexp.engines import ENGINES, methods
from mixexp.spec.option import Option, options_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
REGION = re.compile(r"(<!-- generated:(\w+) -->\n).*?(<!-- /generated -->)", re.DOTALL)


def options_table() -> str:
    rows = []
    for each in mixexp.options().values():
        parameter = "" if each.kind in ("python", "priors") else each.name.upper()
        rows.append(_option_row(each, parameter))
    return _table(["Label", "Python, Processing", "Default", "Meaning"], rows)


def priors_table() -> str:
    priors = options_of(mixexp.Priors).values()
    rows = [_option_row(each, f"PRIOR_{each.name.upper()}") for each in priors]
    return _table(["Label", "`Priors`, Processing", "Default", "Meaning"], rows)


def methods_table() -> str:
    engines = {method.name: name for name, engine in ENGINES.items() for method in engine.methods}
    rows = [
        [each.title, f"`{name}`", f"`{engines[name]}`, `{each.mixing}`", each.advice]
        for name, each in methods().items()
    ]
    return _table(["Method", "`model.option`", "`engine`, `mixing`", "When"], rows)


TABLES = {"options": options_table, "priors": priors_table, "methods": methods_table}


def refreshed(text: str) -> str:
    return REGION.sub(lambda found: f"{found[1]}{TABLES[found[2]]()}{found[3]}", text)


def main() -> None:
    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text("utf-8")
        if (fresh := refreshed(text)) != text:
            page.write_text(fresh, "utf-8")
            print(f"Rewrote {page}")


def _option_row(option: Option, parameter: str) -> list[str]:
    names = ", ".join(f"`{name}`" for name in (option.name, parameter) if name)
    unset = option.default in (None, "", ()) or option.kind == "priors"
    default = "" if unset else _literal(option.default)
    meaning = option.help
    if option.kind == "choice":
        numbered = (f"{number} {_literal(value)}" for number, value in enumerate(option.choices))
        meaning += f": {', '.join(numbered)}"
    if option.least:
        meaning += f". At least {option.least}"
    return [option.label, names, default, meaning]


def _literal(value: object) -> str:
    return f'`"{value}"`' if isinstance(value, str) else f"`{value}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return "".join([line(header), "|---" * len(header) + "|\n", *map(line, rows)])


if __name__ == "__main__":
    main()
