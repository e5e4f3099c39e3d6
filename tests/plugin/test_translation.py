import ast
import re
from pathlib import Path

UI = Path(__file__).parents[2] / "ui"
WORDS = re.compile(r"^&?[A-Z]&?[a-z]+…?$|[a-z]{2} [a-z]{2}|\b[A-Z][a-z]+ [a-z0]")
CODE = re.compile(
    r"\dpx|conda install|flatpak run|^SELECT |^UPDATE |^<span "
)  # style sheets, commands, SQL, markup
# A key's name, QGIS's and Qt's own names, a stored document's kind, and values in an exported CSV.
NOT_SHOWN = {"Space", "Aggregates", "Double", "Int", "String", "list of scenarios"}
NOT_SHOWN |= {"per unit", "per standard deviation", "between levels"}
NOT_SHOWN |= {"Arrow", "Parquet", "System", "is locked"}  # GDAL's and Qt's
NOT_SHOWN |= {
    "Mean",
    "Majority",
    "Memory",
    "Feature",
    "Point",
    "Float",
}  # QGIS's, GDAL's and GeoJSON's
NOT_SHOWN |= {"Delimited text file"}
NOT_SHOWN |= {"the boundaries", "the plan"}  # columns made for the engine
# The brief's item ids, by which a script finds them in any language.
NOT_SHOWN |= {"Title", "Question", "Total", "Detail", "Trust", "Credit"}
NOT_SHOWN |= {"Map", "Legend", "Scale bar", "Top places"}


def unmarked(node):
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr":
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    if isinstance(node, ast.JoinedStr):
        node = ast.Constant(
            "".join(p.value if isinstance(p, ast.Constant) else "0" for p in node.values)
        )
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and WORDS.search(node.value):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from unmarked(child)


def test_all_text_for_the_user_is_marked_for_translation():
    found = {text for file in UI.rglob("*.py") for text in unmarked(ast.parse(file.read_bytes()))}
    assert {text for text in found if not CODE.search(text)} == NOT_SHOWN
