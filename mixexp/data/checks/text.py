"""Text that was not read as it was meant: flags, decimal marks, units, encodings and quotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...errors import Choice
from .. import bounds, cells
from ..codes import MANY, is_long_code
from ..extent import Range
from ..fields import NumberField
from ..findings import Findings, Remark, fixing, keeping
from ..recognition import PADDED, proven_marks
from ..table import Categories, Column, Table, listed
from .far import ranges_outside

# What offices put after a provisional or estimated figure. Letters for units are not among them.
FLAGGED = re.compile(
    r"(.*?[\d%])(?:\s+(?:[bdefprsuEPR]|[bdepu]{2,3})|(?<=[.,]\d)[epr]|(?<=[.,]\d\d)[epr]"
    r"|\s*(?:\([a-zEPR]\)|\[(?:[a-z ,]{1,6}|note \d+)\]|[*†‡ᵃᵇᶜᵈᵉᵖʳ]+))\s*"
)
UNDECODED = re.compile("[\ufffd\udc80-\udcff]")
MARK_FIXES = {"decimal_point": ".", "decimal_comma": ","}
UNSEEN = (-np.inf, np.inf)
SEARCHED_ROWS = 100_000


def texts_of(column: Column) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return []
    return list(dict.fromkeys(value for value in column if isinstance(value, str)))


def without_flags(table: Table, names: Iterable[str], findings: Findings, *, sure: bool) -> Table:
    """Unless it is `sure` that the fields hold numbers, only many numbers show it."""
    columns = dict(table.columns)
    for name in dict.fromkeys(names):
        column, plain, worded = columns[name], {}, False
        texts = texts_of(column)
        pounds = any("£" in text for text in texts)
        for text in texts:
            found = FLAGGED.fullmatch(text)
            if text.endswith("p") and text[-2:-1].isdigit() and pounds:
                worded = True  # pence
            elif found and cells.marks_of(found[1]):
                plain[text] = found[1]
            elif re.match(r"\s*-?\d.*[a-zA-Z]\s*$", text) and not cells.marks_of(text):
                worded = True  # beside "300 m", the b of "1.2 b" is no flag
        if not plain or worded or isinstance(column, Categories):
            continue
        stripped = [
            plain.get(value, value) if isinstance(value, str) else value for value in column
        ]
        note = f"“{name}” has flags after its numbers, as in {listed(list(plain), 2)}."
        if (sure or len(set(map(str, stripped))) > MANY) and findings.certain(
            "flagged_numbers", f"{note} The numbers are used without them."
        ):
            columns[name] = stripped
    return replace(table, columns=columns)


def marks_shown(table: Table, fields: Iterable[NumberField]) -> dict[str, str]:
    """For each decimal mark, a field that has it."""
    shown = {f.name: proven_marks(texts_of(table.column(f.name))) for f in fields}
    return {mark: name for name, marks in shown.items() for mark in marks}


def settle_number(
    field: NumberField,
    table: Table,
    witnesses: dict[str, str],
    findings: Findings,
    fitted: Range | None = None,
) -> NumberField:
    """How to read a field of numbers, given the marks that the rest of the table shows.

    `fitted` is None at a fit, and UNSEEN for a field that only a later question uses.
    """
    texts = texts_of(table.column(field.name))
    if not texts:
        asks = "," in witnesses and not field.form and fitted in (None, UNSEEN)
        return _lost_thousands(field, table, witnesses[","], findings) if asks else field
    _mixed_units(field, table, texts, findings)
    unclear = list(filter(cells.is_ambiguous, texts))
    if not unclear:
        return _with_mark_of_bounds(field, table.column(field.name), texts, fitted)
    own = proven_marks(texts)
    marks = own or ({field.decimal} if field.decimal_known else set(witnesses))
    if fitted and fitted != UNSEEN and not own:  # the two readings are a thousand times apart
        readings = {m: np.array([cells.number(t, m) for t in unclear]) for m in cells.OTHER_MARK}
        near = {m for m, r in readings.items() if np.median(ranges_outside(r, fitted)) <= 0}
        marks = near if len(near) == 1 else marks
    if len(own) == 2 and field.decimal_known:
        marks = {field.decimal}
    if not marks and len(table) <= SEARCHED_ROWS:
        marks = set().union(*(_sure_marks(texts_of(read())) for read in table.others.values()))
    if len(marks) != 1:
        point, comma = (f"{cells.number(unclear[0], mark):.15g}" for mark in ".,")
        choices = [fixing(f"It is {n}", fix) for n, fix in zip((point, comma), MARK_FIXES)]
        if fitted is None:
            choices = [Choice(c.label, {"decimal": mark}) for c, mark in zip(choices, ".,")]
        fix = findings.unclear(
            "decimal_mark",
            f"In “{field.name}”, “{unclear[0].strip()}” can be read as {point} or as {comma}, in "
            f"{table.rows(_holding(table.column(field.name), unclear))}.",
            *choices,
        )
        marks = {MARK_FIXES.get(fix or "", field.decimal)}
    return replace(field, decimal=marks.pop(), decimal_known=True)


def note_padded(field: NumberField, table: Table, findings: Findings) -> None:
    texts = texts_of(table.column(field.name))
    code = next(filter(PADDED.fullmatch, map(str.strip, texts)), None)
    if code and not proven_marks(texts):
        findings.note(
            f"“{field.name}” is read as an amount, though “{code}” looks like a code. "
            "If it is one, declare the field a category or remove it."
        )


def require_decoded(name: str, table: Table, findings: Findings) -> None:
    column = table.column(name)
    lost = list(filter(UNDECODED.search, texts_of(column)))
    if lost:
        findings.unclear(
            "encoding",
            f"Some letters of “{name}” could not be decoded, in "
            f"{table.rows(_holding(column, lost))}, so different names may look the same. Set the "
            "file's encoding where you open it: in QGIS, under Layer Properties, Source.",
            keeping("Use the names as they are", "encoding"),
        )


def require_whole_rows(table: Table, findings: Findings) -> None:
    """A quote that is never closed makes one cell of the lines after it."""
    least = max(2, len({*table.columns, *table.others}) - 2)
    columns = dict(table.columns)
    if len(table) <= SEARCHED_ROWS:
        columns.update({name: read() for name, read in table.others.items()})
    for name, column in columns.items():
        for text in texts_of(column):
            lines = text.splitlines()[1:] if "\n" in text else []
            counts = Counter((mark, line.count(mark)) for line in lines for mark in ",;\t|")
            rows = max((n for (_, count), n in counts.items() if count >= least), default=0)
            if rows > len(lines) / 3 and sum(map(str.isdigit, text)) > len(text) / 4:
                findings.unclear(
                    "swallowed_rows",
                    f"“{name}” holds {len(lines):,} more lines of the file in "
                    f"{table.rows(_holding(column, [text]))}. A quotation mark that is not closed "
                    "has swallowed those rows.",
                    keeping("Go on without them", "swallowed_rows"),
                )


def settle_levels(name: str, counts: Counter[str], findings: Findings) -> Counter[str]:
    """The counts of a category's levels, without codes for "no data" or second spellings."""
    codes = [level for level in counts if re.fullmatch(r"-9+", level) and is_long_code(int(level))]
    note = Remark(
        f"In “{name}”, {listed(codes)} is a code for “no data”, so it is read as missing."
    )
    if codes and findings.certain("missing_code", note):
        counts = Counter({level: n for level, n in counts.items() if level not in codes})
    spellings: dict[str, list[str]] = {}
    for level in sorted(counts, key=lambda level: (-counts[level], level)):
        spellings.setdefault(cells.folded(level), []).append(level)
    twins = [level for same in spellings.values() if len(same) > 1 for level in same]
    if not twins:
        return counts
    problem = f"In “{name}”, {listed(twins)} differ only in how they are typed."
    if min(map(len, twins)) > 2:
        merge = findings.certain("category_twins", Remark(f"{problem} They are merged."))
    else:  # short codes, as of soils and climates, tell things apart by their capitals
        merging = fixing("Merge them", "category_twins")
        apart = keeping("They are different", "category_twins")
        merge = bool(findings.unclear("category_twins", problem, merging, apart))
    merged = {same[0]: sum(counts[level] for level in same) for same in spellings.values()}
    return Counter(merged) if merge else counts


def _with_mark_of_bounds(
    field: NumberField, column: Column, texts: Sequence[str], fitted: Range | None
) -> NumberField:
    """Beside plain numbers, "250,000+" is read in the way that puts it near their end."""
    found = filter(None, map(bounds.parse, texts))
    unclear = [(t, end) for b in found for end, t in enumerate(b[:2]) if cells.is_ambiguous(t)]
    if not unclear or field.decimal_known:
        return field
    sizes = np.abs(np.r_[field.read(column, ()), fitted or ()])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes):
        return field
    near = np.quantile(sizes, [0.95, 0.05])[[end for _, end in unclear]]

    def distance(mark: str) -> float:
        return float(np.abs(np.log([abs(cells.number(t, mark)) for t, _ in unclear] / near)).sum())

    return replace(field, decimal=min(cells.OTHER_MARK, key=distance), decimal_known=True)


def _holding(column: Column, texts: Sequence[str]) -> np.ndarray:
    wanted = set(texts)
    return np.array([isinstance(value, str) and value in wanted for value in column])


def _sure_marks(texts: Sequence[str]) -> set[str]:
    """Of a field that the model does not use, which may hold versions or lists instead."""
    numbers = len(texts) > MANY and sum(bool(cells.marks_of(t)) for t in texts) > 0.9 * len(texts)
    return proven_marks(texts) if numbers else set()


def _lost_thousands(
    field: NumberField, table: Table, witness: str, findings: Findings
) -> NumberField:
    """A CSV reader that leaves "24,8" as text has also taken "15.744" for a fraction."""
    column = field.read(table.column(field.name), ())
    values = column[np.isfinite(column)]
    fine = values[~np.isclose(values, values.round(2), rtol=1e-12, atol=0)]
    thousandths = len(fine) and np.allclose(fine, fine.round(3), rtol=1e-12, atol=0)
    if not thousandths or np.abs(values).max() >= 1000 or np.abs(fine).min() < 1:
        return field
    choices = [keeping(f"It is {fine[0]:.3f}", "thousands")]
    # 12 may have been "12" or "12.000". A few such can be left out, but not many.
    if np.mean(values % 1 == 0) < 0.02:
        choices.insert(0, fixing(f"It is {1000 * fine[0]:.0f}", "thousands"))
    fix = findings.unclear(
        "thousands",
        f"“{field.name}” has values such as {fine[0]:.3f}, in "
        f"{table.rows(column == fine[0])}, but “{witness}” has decimal commas, so the point may "
        "have marked thousands. Open the file again with every field as text.",
        *choices,
    )
    return replace(field, form="thousands") if fix else field


def _mixed_units(
    field: NumberField, table: Table, texts: Sequence[str], findings: Findings
) -> None:
    """Such as "24.8%" beside 0.31, which is how a spreadsheet holds 31%."""
    column, examples = table.column(field.name), dict[str, object]()
    for text in texts:
        unit = cells.UNIT.search(text)
        if unit and cells.marks_of(text):
            examples.setdefault(unit[0], text)
    if "%" in examples:
        bare = [v for v in column if "%" not in str(v) and cells.number(v, field.decimal) > 0]
        if bare and max(cells.number(value, field.decimal) for value in bare) <= 1:
            examples[""] = bare[0]
    if len(examples) > 1:
        rows = np.array([list(column).index(example) for example in examples.values()])
        findings.unclear(
            "mixed_units",
            f"“{field.name}” seems to have more than one unit: it is "
            f"{listed([str(e).strip() for e in examples.values()])} in {table.rows(rows)}.",
            keeping("They have one unit", "mixed_units"),
        )
