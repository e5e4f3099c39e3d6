"""Files and reports hold no label and no raw cell of a fitted row."""

import json
import shutil
import zipfile

import pandas as pd
import pytest

import mixexp
from mixexp.data.findings import Remark
from tests.api.files import rewrite
from tests.api.format_1.make import FOLDER
from tests.api.samples import COUNT, PLACES, columns

pytestmark = pytest.mark.filterwarnings("ignore::mixexp.InputWarning")
SECRETS = ("Smith", "hospice", "-9999", "-4321", "3615 p")
CONSTANT = "The input “year” is constant over the rows used, so it is dropped."
OPTIONS = {"weights": "people", "preview": True, "decimal": ".", **PLACES}
INPUTS = ["a", "b", "year"]


@pytest.fixture(scope="module")
def patients():
    frame = pd.DataFrame({**columns(), "year": 2021}, [f"Smith {n}" for n in range(COUNT)])
    frame = frame.astype(object)
    for row, name, cell in (
        (3, "a", "in hospice; “b” says hospice"),
        (5, "people", -4321),
        (8, "y", None),
        (9, "b", -9999),
        (11, "people", "3615 p"),
    ):
        frame.loc[frame.index[row], name] = cell
    return frame


@pytest.fixture(scope="module")
def fitted(patients):
    return mixexp.fit(patients, "y", INPUTS, chains=1, **OPTIONS)


def secrets_in(text):
    return [secret for secret in SECRETS if secret in text]


def header_of(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("model.json").decode()


def test_a_file_keeps_positions_and_remarks_only(fitted, tmp_path):
    assert secrets_in(f"{fitted.left_out} {fitted.warnings}") == list(SECRETS)
    fitted.share(tmp_path / "shared")
    fitted.save(tmp_path / "first")
    mixexp.load(tmp_path / "first").save(tmp_path / "second")
    for path in tmp_path.iterdir():
        assert not secrets_in(header_of(path)) and mixexp.load(path).warnings == (CONSTANT,)
    assert [tuple(vars(entry).values()) for entry in mixexp.load(tmp_path / "second").left_out] == [
        (3, "row 3", "“a” has no usable value"),
        (5, "row 5", "“people” has no usable value"),
        (8, "row 8", "“y” has no value"),
        (9, "row 9", "“b” has no usable value"),
    ]


def test_a_report_on_other_rows_holds_nothing_of_the_fitted(fitted, patients, tmp_path):
    validation = mixexp.validate(patients, "y", INPUTS, folds=2, **OPTIONS)
    fitted.report(tmp_path / "r.html", columns(), validation=validation)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert not secrets_in(page)
    for words in (CONSTANT, "56 used, 4 left out", "1 area (“a” has no usable value)"):
        assert words in page


def test_a_file_of_format_1_opens_whole_and_passes_nothing_on(fitted, tmp_path):
    remarks = [
        CONSTANT,
        "In “twin”, “-” is taken as a category. If it means “no data”, declare it missing.",
        "“rooms” is read as categories because it holds “3+”.",
    ]
    doubts = [*remarks, *(doubt for doubt in fitted.warnings if not isinstance(doubt, Remark))]
    stored = {
        "left_out": [{"row": 59, "label": "Smith", "reason": fitted.left_out[0].reason}],
        "warnings": doubts,
    }
    path = shutil.copy(FOLDER / "blend.mixexp", tmp_path)
    rewrite(path, "model.json", lambda text: json.dumps({**json.loads(text), **stored}), True)
    old = mixexp.load(path)
    assert [vars(old.left_out[0])] == stored["left_out"] and list(old.warnings) == doubts

    old.report(tmp_path / "r.html", json.loads((FOLDER / "expected.json").read_text())["rows"])
    old.save(tmp_path / "new")
    assert not secrets_in((tmp_path / "r.html").read_text("utf-8") + header_of(tmp_path / "new"))
    kept = mixexp.load(tmp_path / "new").warnings
    assert len(doubts) > 3 and list(kept) == remarks
