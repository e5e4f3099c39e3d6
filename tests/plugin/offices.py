"""The bundled sample, written as offices publish tables."""

import zipfile
from html import escape
from pathlib import Path

from qgis.core import QgsFeatureRequest, QgsVectorLayer

SAMPLE = str(Path(__file__).parents[2] / "resources" / "sample" / "georgia.gpkg")
NAMES = ["AreaKey", "PctBach", "PctFB", "PctRural", "PctPov", "TotPop90"]
TARGET, INPUTS = "PctBach", ["PctFB", "PctRural", "PctPov"]
XML = "http://schemas.openxmlformats.org"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def sample():
    """A copy that may be edited."""
    return QgsVectorLayer(SAMPLE, "georgia").materialize(QgsFeatureRequest())


def counties(count=60):
    features = QgsVectorLayer(SAMPLE).getFeatures(QgsFeatureRequest().setLimit(count))
    return [[int(feature["AreaKey"]), *(feature[n] for n in NAMES[1:])] for feature in features]


def publish(path, **sheets):
    """Each sheet is a list of rows."""
    if path.suffix == ".csv":
        [rows] = sheets.values()
        lines = [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
        path.write_text("\n".join(lines) + "\n", "utf-8")
    else:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in (_xlsx if path.suffix == ".xlsx" else _ods)(sheets).items():
                archive.writestr(name, text)
    return str(path)


def _xlsx(sheets):
    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'

    parts, entries, links = {}, "", ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        data = "".join(
            f'<row r="{r}">{"".join(cell(f"{chr(65 + c)}{r}", v) for c, v in enumerate(row))}</row>'
            for r, row in enumerate(rows, 1)
        )
        part = f"worksheets/sheet{number}.xml"
        parts[f"xl/{part}"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
        entries += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
        links += f'<Relationship Id="r{number}" Type="{XML}/worksheet" Target="{part}"/>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
    return {
        "[Content_Types].xml": f'<Types><Default Extension="xml" ContentType="{kind}"/></Types>',
        "xl/workbook.xml": f'<workbook xmlns:r="{XML}"><sheets>{entries}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        **parts,
    }


def _ods(sheets):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        text = f"<text:p>{escape(str(value))}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
    }


def run(name, **parameters):
    import processing

    quick = {"TARGET": TARGET, "INPUTS": INPUTS, "PREVIEW": True, "CHAINS": 1, "MAX_SWEEPS": 20}
    given = {**(quick if name in ("fit", "validate") else {}), "OUTPUT": "memory:", **parameters}
    return processing.run(f"whatif:{name}", given)
