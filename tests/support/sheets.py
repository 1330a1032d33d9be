"""Workbooks from raw XML, for what Excel can write and openpyxl cannot."""

import io
import zipfile
from xml.sax.saxutils import escape

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"


def row(*cells):
    """A cell is a text, or XML if it starts as a cell does."""
    inline = '<c t="inlineStr"><is><t>{}</t></is></c>'
    return f"<row>{''.join(c if c[:2] == '<c' else inline.format(escape(c)) for c in cells)}</row>"


def workbook(rows, claimed="A1", shared="", merged=()):
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{_TYPE}.sharedStrings+xml"/></Types>',
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        '<sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": "<Relationships>"
        f'<Relationship Id="a" Type="{_RELATION}/worksheet" Target="sheet.xml"/></Relationships>',
        "xl/strings.xml": f"<sst {_MAIN}><si><t>{shared}</t></si></sst>",
        "xl/sheet.xml": f'<worksheet {_MAIN}><dimension ref="{claimed}"/>'
        f"<sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells></worksheet>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()
