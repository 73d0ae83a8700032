"""Writes the smallest workbooks that spreadsheets open."""

import zipfile
from xml.sax.saxutils import escape

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATIONS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
)
ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
ODS_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "manifest")
)


def workbook(file, **sheets):
    """Each sheet is a list of rows, or else the XML of its rows."""
    rows_of, members = (_xlsx_rows, _xlsx) if file.endswith(".xlsx") else (_ods_rows, _ods)
    xml = {name: rows if isinstance(rows, str) else rows_of(rows) for name, rows in sheets.items()}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members(xml).items():
            archive.writestr(name, text)
    return file


def _xlsx_rows(rows):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else "<c/>"
        return f'<c t="{"b" if isinstance(value, bool) else "n"}"><v>{value + 0}</v></c>'

    return "".join(f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in enumerate(rows, 1))


def _xlsx(sheets):
    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>' for n, name in enumerate(sheets, 1))
    linked = "".join(
        f'<Relationship Id="s{n}" Type="{RELATION}/worksheet" Target="worksheets/sheet{n}.xml"/>'
        for n in range(1, len(sheets) + 1)
    )
    return {
        "_rels/.rels": RELATIONS.format(
            f'<Relationship Id="w" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>'
        ),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": RELATIONS.format(linked),
    } | {
        f"xl/worksheets/sheet{n}.xml": f'<worksheet xmlns="{MAIN}"><sheetData>{xml}</sheetData></worksheet>'
        for n, xml in enumerate(sheets.values(), 1)
    }


def _ods_rows(rows):
    def cell(value):
        if value == "":
            return "<table:table-cell/>"
        if isinstance(value, str):
            kind = '"string"'
        elif isinstance(value, bool):
            kind = f'"boolean" office:boolean-value="{str(value).lower()}"'
        else:
            kind = f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    # LibreOffice fills each sheet out to its full size with empty cells.
    filler = '<table:table-cell table:number-columns-repeated="1000"/>'
    drawn = "".join(f"<table:table-row>{''.join(map(cell, row))}{filler}</table:table-row>" for row in rows)
    return f'{drawn}<table:table-row table:number-rows-repeated="1040000">{filler}</table:table-row>'


def _ods(sheets):
    tables = "".join(f'<table:table table:name="{name}">{xml}</table:table>' for name, xml in sheets.items())
    return {
        "mimetype": ODS_TYPE,
        "META-INF/manifest.xml": f"<manifest:manifest {ODS_SPACES}/>",
        "content.xml": f"<office:document-content {ODS_SPACES}><office:body><office:spreadsheet>{tables}"
        "</office:spreadsheet></office:body></office:document-content>",
    }
