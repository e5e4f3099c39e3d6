"""Workbooks and CSV files as offices publish them."""

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from spatial_whatif.mixexp.data import cells
from spatial_whatif.mixexp.errors import InputError, Stop
from spatial_whatif.mixexp.runtime.control import Control
from spatial_whatif.ui.jobs import fitting
from spatial_whatif.ui.layers.read import Source
from tests.plugin.offices import INPUTS, NAMES, TARGET, counties, publish, run
from tests.plugin.support import column, fill, run_fit, wait_until

TITLE = [["Table 1: Degrees by county"], ["Source: Census"], [None]]
NOTES = [[None], ["Source: Census"], ["[1] Provisional"]]
COVER = [["Cover sheet"], ["Published", 2021]]
FORMS = {
    "title": lambda rows: [*TITLE, NAMES, *rows],
    "padded title": lambda rows: [["Table 1", *[None] * 5], NAMES, *rows],
    "title of two cells": lambda rows: [["Table 1", "Degrees"], NAMES, *rows],
    "blank first line": lambda rows: [[None], NAMES, *rows],
    "margin": lambda rows: [[None, *row] for row in [*TITLE, NAMES, *rows]],
    "footnotes": lambda rows: [NAMES, *rows, *NOTES],
    "both": lambda rows: [*TITLE, NAMES, *rows, *NOTES],
    "blank cell": lambda rows: [[None, *NAMES[1:]], *rows],
    "year": lambda rows: [[2021, *NAMES[1:]], *rows],
}
CHOICES = {"target": TARGET, "inputs": INPUTS}


def opened(path, provider="ogr", options=""):
    uri = path if provider == "ogr" else f"file://{path}?type=csv&geomType=none{options}"
    return QgsVectorLayer(uri, "table", provider)


def check(layer, choices=CHOICES):
    return fitting.check(Source(layer), choices, Control())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ["xlsx ogr", "ods ogr", "csv ogr", "csv delimitedtext"])
def test_the_table_is_that_of_the_clean_file(tmp_path, form, kind):
    (suffix, provider), rows = kind.split(), counties()
    layer = opened(publish(tmp_path / f"t.{suffix}", Data=FORMS[form](rows)), provider)
    if form == "blank first line" and not layer.isValid():
        pytest.skip("older GDAL cannot open it")
    source = Source(layer)
    found = source.columns(source.read(Control()), NAMES[1:]).values()
    assert [[cells.number(v, ".") for v in row] for row in zip(*found)] == [r[1:] for r in rows]


def test_the_dialog_lists_the_real_names_and_fits_as_on_the_clean_file(desktop, project, tmp_path):
    rows, results = counties(), []
    for name, sheets in {
        "clean": {"Data": [NAMES, *rows]},
        "untidy": {"Notes": COVER, "Data": FORMS["both"](rows)},
    }.items():
        layer = project.addMapLayer(opened(publish(tmp_path / f"{name}.xlsx", **sheets)))
        results.append(run_fit(desktop, layer, target=TARGET, inputs=INPUTS))
    clean, untidy = results
    assert "sheet “Data”" in desktop.fit_dialog.outcome.notes.toPlainText()
    assert untidy.fields().names() == clean.fields().names()
    assert all(column(untidy, name) == column(clean, name) for name in [*NAMES, "pred_mean"])


def test_processing_takes_the_real_names_and_those_in_its_own_lists(plugin, tmp_path):
    clean = publish(tmp_path / "clean.xlsx", Data=[NAMES, *counties()])
    titled = publish(tmp_path / "titled.xlsx", Data=FORMS["title"](counties()))
    fitted = run("fit", INPUT=clean, OUTPUT=str(tmp_path / "fit.gpkg"))
    expected = column(QgsVectorLayer(fitted["OUTPUT"]), "pred_mean")
    for name, given in [
        ("fit", {}),
        ("fit", {"TARGET": "Field2"}),
        ("predict", {"MODEL": fitted["MODEL"]}),
    ]:
        assert column(run(name, INPUT=titled, **given)["OUTPUT"], "pred_mean") == expected
    scenario = {"CHANGES": ["PctPov", "add", -1], "WHERE": '"PctPov" > 20', "PER": 1}
    scenario["MODEL"] = fitted["MODEL"]
    totals = [run("scenario", INPUT=file, **scenario)["TOTAL"] for file in (clean, titled)]
    assert totals[0] == totals[1]


@pytest.mark.parametrize("cover", [{}, {"Notes": COVER}])
def test_a_sheet_in_doubt_is_asked_for(plugin, tmp_path, cover):
    table = [NAMES, *counties()]
    book = publish(tmp_path / "book.xlsx", **cover, Men=table, Women=table[:41])
    with pytest.raises(QgsProcessingException, match=r"“Men” and “Women”.*layername="):
        run("fit", INPUT=book)
    assert check(opened(f"{book}|layername=Women")).rows_used == 40


def test_a_chosen_cover_and_a_lookup_sheet_are_no_doubt(tmp_path):
    table = [NAMES, *counties()]
    book = publish(tmp_path / "a.xlsx", Notes=COVER, Data=table)
    assert check(opened(f"{book}|layername=Notes")).rows_used == 60
    book = publish(tmp_path / "b.xlsx", Data=table, Codes=[["low", "high"], [1, 2], [3, 4]])
    assert check(opened(book)).rows_used == 60


def test_two_rows_of_names_are_named_as_the_cause(tmp_path):
    book = publish(tmp_path / "t.xlsx", Data=[*TITLE, [*"abcdef"], NAMES, *counties()])
    with pytest.raises(InputError, match="one line of distinct names"):
        check(opened(book))


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
@pytest.mark.parametrize("strays", [[29], [29, 40], [58]])
def test_a_stray_quote_stops(tmp_path, provider, strays):
    rows = [[f'"Name {n}' if n in strays else f'"Name, {n}"', *r] for n, r in enumerate(counties())]
    layer = opened(publish(tmp_path / "t.csv", Data=[["Name", *NAMES], *rows]), provider)
    with pytest.raises(Stop, match=f"Line {strays[0] + 2} of t.csv .* of its 60 rows"):
        check(layer)


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
def test_quotes_that_lose_no_row_go_through(tmp_path, provider):
    rows = [[f'"Name\n""{n}"""', *row] for n, row in enumerate(counties())]
    layer = opened(publish(tmp_path / "t.csv", Data=[["Name", *NAMES], *rows]), provider)
    assert check(layer).rows_used == 60
    layer.setSubsetString("\"AreaKey\" <> '13001'")
    assert check(layer).rows_used == 59


def test_the_rows_that_were_read_can_be_used_all_the_same(desktop, project, tmp_path):
    rows = [['"A' if n == 40 else "A", *row] for n, row in enumerate(counties())]
    layer = opened(publish(tmp_path / "t.csv", Data=[["Name", *NAMES], *rows]))
    dialog = fill(desktop, project.addMapLayer(layer), TARGET, INPUTS)
    wait_until(lambda: not dialog.summary.busy)
    dialog.question.buttons[0].click()
    wait_until(lambda: not dialog.summary.busy)
    assert "40 rows are used" in dialog.summary.toPlainText()


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
def test_text_that_was_not_decoded_stops_until_the_encoding_is_set(tmp_path, provider):
    rows = [[*row, ["Å", "Ö", "Mitt"][n % 3]] for n, row in enumerate(counties())]
    file = tmp_path / "t.csv"
    publish(file, Data=[*TITLE, [*NAMES, "Region"], *rows])
    file.write_bytes(file.read_text("utf-8").encode("cp1252"))
    choices, layer = {"target": TARGET, "inputs": ["PctFB", "Region"]}, opened(str(file), provider)
    with pytest.raises(InputError, match="encoding"):
        check(layer, choices)
    layer = opened(str(file), provider, "&encoding=windows-1252")
    layer.setProviderEncoding("windows-1252")
    assert all(letter in repr(check(layer, choices)) for letter in "ÅÖ")
