"""Streamed rows bound into the workbook that XlsxWriter builds around them."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, BinaryIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

import numpy as np
import xlsxwriter

from bayes_batch.problems.table import PROBLEM_COLUMNS
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import cell_xml, grids, looks, package, text_sheet
from bayes_batch.workbook.formats import COLUMN_HEADERS, FORMATS, Format, format_id
from bayes_batch.workbook.package import DeflatedXml, OutputKind
from bayes_batch.workbook.streams import SheetPage, SheetStream
from bayes_batch.workbook.text_sheet import TextSheet

_NO_DATE = datetime(2000, 1, 1)  # a real one would make the same workbook differ from run to run
_PAGE_WIDTH = 230  # the characters that can still be read across a landscape page
_HEADER_WIDTH = 24
_STYLES = "xl/styles.xml"


def sheet_names(reserved: Iterable[str] = ()) -> Callable[[str], str]:
    """Return a function that makes a valid sheet name of any text, another each time."""
    taken = {name.casefold() for name in (*reserved, "History")}

    def name(wanted: str) -> str:
        stem = re.sub(r"[][:*?/\\\x00-\x1f\ufffe-\U0010ffff]|_(?=x[0-9A-Fa-f]{4}_)", " ", wanted)
        found, copy = stem[:31].strip("' ") or "Results", 1
        while found.casefold() in taken:
            copy += 1
            found = f"{stem[:25].strip(chr(39) + ' ') or 'Results'} ({copy})"
        taken.add(found.casefold())
        return found

    return name


def new_workbook() -> Any:
    workbook = xlsxwriter.Workbook(
        io.BytesIO(), {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    )
    workbook.set_properties({"author": "bayes-batch", "created": _NO_DATE})
    return workbook


def parts_of(workbook: Any) -> dict[str, bytes]:
    workbook.close()
    with ZipFile(workbook.filename) as built:
        return {name: built.read(name) for name in built.namelist()}


def comment(sheet: Any, index: int, words: str) -> None:
    sheet.write_comment(0, index, words, {"author": "bayes-batch", "width": 300, "height": 90})


def _tint(workbook: Any, sheet: Any, cells: str, status: str) -> None:
    for word, colour in looks.TINTS.items():
        sheet.conditional_format(
            cells,
            {
                "type": "formula",
                "criteria": f'=${status}2="{word}"',
                "format": workbook.add_format({"bg_color": colour}),
            },
        )


@cache
def _stylesheet() -> bytes:
    """Return the styles of a result, which are always the same. The library numbers them as it meets them."""
    workbook = new_workbook()
    sheet = workbook.add_worksheet()
    for row, each in enumerate(FORMATS):
        sheet.write_blank(row, 0, None, workbook.add_format(looks.properties(each.number, each.look, each.marked)))
    _tint(workbook, sheet, "A2", "A")
    parts = parts_of(workbook)
    if re.findall(rb'<c r="A\d+" s="(\d+)"', parts["xl/worksheets/sheet1.xml"]) != [
        b"%d" % format_id(each) for each in FORMATS
    ]:
        raise RuntimeError("The formats have other ids than the rows were written with.")
    return parts[_STYLES]


class WorkbookAssembler:
    """Sheets are added in their order."""

    def __init__(self) -> None:
        self.workbook = new_workbook()
        self._streamed: list[tuple[Any, list[DeflatedXml], str, str]] = []  # each with its extent and its links
        self._prose: list[TextSheet] = []

    def add_sheet(self, name: str) -> Any:
        sheet = self.workbook.add_worksheet(name)
        sheet.set_margins(0.4, 0.4, 0.5, 0.5)
        return sheet

    def add_prose(self, name: str, widths: tuple[float, ...]) -> TextSheet:
        self._prose.append(TextSheet(self.add_sheet(name), widths))
        return self._prose[-1]

    def add_stream(
        self, stream: SheetStream, *, hide_empty: bool = False, links: Sequence[str] = (), keys: int = 1
    ) -> None:
        """Add a stream's pages, which have their names. So many columns of `keys` repeat on each printed page."""
        letter = column_letter(PROBLEM_COLUMNS.index("cell"))
        linked = "".join(
            f'<hyperlink ref="{letter}{row}" location={quoteattr(to)}/>' for row, to in enumerate(links, 2) if to
        )
        for number, page in enumerate(stream.pages):
            sheet = self.add_sheet(page.name)
            extent = f"A1:{column_letter(len(stream.fields) - 1)}{page.rows + 1}"
            lines = _lay_out(sheet, stream.fields, page, hide_empty, keys)
            sheet.autofilter(extent)
            if page.rows:
                headers = [each.header for each in stream.fields]
                _tint(
                    self.workbook,
                    sheet,
                    extent.replace("A1:", "A2:"),
                    column_letter(headers.index("status" if stream.fields[-1].style else "severity")),
                )
            header = [(each.header, _header_format(each)) for each in stream.fields]
            rows = [DeflatedXml.of(cell_xml.one_row(1, header, 6 + cell_xml.LINE_HEIGHT * lines).encode()), page.xml]
            self._streamed.append(
                (sheet, rows, extent, f"<hyperlinks>{linked}</hyperlinks>" if linked and not number else "")
            )

    def save(self, stream: BinaryIO, product: OutputKind) -> None:
        built = parts_of(self.workbook) | {_STYLES: _stylesheet()}
        built["xl/workbook.xml"] = built["xl/workbook.xml"].replace(
            b' fullCalcOnLoad="1"', b""
        )  # the values are stored
        for name in (name for name in built if name.startswith("xl/charts/")):  # or LibreOffice breaks a label's words
            built[name] = built[name].replace(b"<a:bodyPr/>", b'<a:bodyPr wrap="none"/>')
        sheets = list(self._streamed)
        for each in self._prose:
            merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in each.merged)
            extent = f"A1:{column_letter(len(each.widths) - 1)}{len(each.rows)}"
            sheets.append(
                (
                    each.sheet,
                    [DeflatedXml.of("".join(each.rows).encode())],
                    extent,
                    merged and f"<mergeCells>{merged}</mergeCells>",
                )
            )
        bound = {}
        for sheet, rows, extent, before_margins in sheets:
            name = f"xl/worksheets/sheet{sheet.index + 1}.xml"
            before, after = re.split(
                r"<sheetData\s*/>|<sheetData>.*</sheetData>", built[name].decode(), flags=re.DOTALL
            )
            before = re.sub(r"<dimension [^>]*>", f'<dimension ref="{extent}"/>', before)
            after = after.replace("<pageMargins", f"{before_margins}<pageMargins")
            ignored = '<ignoredErrors><ignoredError sqref="A1:XFD1048576" numberStoredAsText="1"/></ignoredErrors>'
            after = re.sub(r"(?=<drawing|<legacyDrawing|</worksheet>)", ignored, after, count=1)
            bound[name] = [
                DeflatedXml.of(f"{before}<sheetData>".encode()),
                *rows,
                DeflatedXml.of(f"</sheetData>{after}".encode()),
            ]
        package.write(stream, {name: bound.get(name) or [DeflatedXml.of(xml)] for name, xml in built.items()}, product)


def _header_format(field: grids.SheetColumn) -> int:
    return format_id(Format(look=COLUMN_HEADERS[field.style is not None, field.figures]))


def _lay_out(sheet: Any, fields: Sequence[grids.SheetColumn], page: SheetPage, hide_empty: bool, keys: int) -> int:
    """Set up a sheet around its rows, and return how many lines its header takes."""
    shown, lines = [], 1
    for index, (each, needed) in enumerate(zip(fields, page.widths.tolist(), strict=True)):
        title = min(text_sheet.width(each.header[:300]), _HEADER_WIDTH) + 4  # and the filter's button
        width = max(min(needed, each.widest) * (1.0 if each.style else 1.15) + 3, title)
        hidden = each.hidden or (hide_empty and not needed and not each.style)
        sheet.set_column(index, index, round(width - 0.7, 1), None, {"hidden": hidden})
        shown.append(0 if hidden else width)
        lines = max(lines, text_sheet.lines(each.header[:300], width - 4))
        if each.comment:
            comment(sheet, index, each.comment)
    keys = max(int(np.searchsorted(np.cumsum(shown[:keys]), _PAGE_WIDTH / 2)), 1)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(int(sum(shown[keys:]) // max(_PAGE_WIDTH - sum(shown[:keys]), 1)) + 1, 0)
    if sum(shown) > _PAGE_WIDTH:
        sheet.repeat_columns(0, keys - 1)
    return min(lines, 8)
