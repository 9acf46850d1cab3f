"""Streamed rows bound into the workbook that XlsxWriter builds around them."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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
_NUMBERS_MAY_BE_TEXT = '<ignoredErrors><ignoredError sqref="A1:XFD1048576" numberStoredAsText="1"/></ignoredErrors>'


def sheet_names(reserved: Iterable[str] = ()) -> Callable[[str], str]:
    """Return a function that makes a valid sheet name of any text, and never gives the same name twice."""
    taken = {name.casefold() for name in (*reserved, "History")}

    def name(wanted: str) -> str:
        stem = re.sub(r"[][:*?/\\\x00-\x1f\ufffe-\U0010ffff]|_(?=x[0-9A-Fa-f]{4}_)", " ", wanted)
        found = stem[:31].strip("' ") or "Results"
        shorter = stem[:25].strip("' ") or "Results"
        copy = 1
        while found.casefold() in taken:
            copy += 1
            found = f"{shorter} ({copy})"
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


def _tint(workbook: Any, sheet: Any, cells: str, status_letter: str) -> None:
    """Colour each row of the cells by the word in its status column."""
    for word, colour in looks.TINTS.items():
        tint = workbook.add_format({"bg_color": colour})
        sheet.conditional_format(cells, {"type": "formula", "criteria": f'=${status_letter}2="{word}"', "format": tint})


@cache
def _stylesheet() -> bytes:
    """Return the styles of a result, which are always the same. XlsxWriter numbers them in order of first use."""
    workbook = new_workbook()
    sheet = workbook.add_worksheet()
    for row, each in enumerate(FORMATS):
        sheet.write_blank(row, 0, None, workbook.add_format(looks.properties(each.number, each.look, each.marked)))
    _tint(workbook, sheet, "A2", "A")
    parts = parts_of(workbook)
    ids = re.findall(rb'<c r="A\d+" s="(\d+)"', parts["xl/worksheets/sheet1.xml"])
    if list(map(int, ids)) != list(map(format_id, FORMATS)):
        raise RuntimeError("The formats have other ids than the rows were written with.")
    return parts[_STYLES]


@dataclass(frozen=True)
class _SheetBody:
    """The rows of a sheet, rendered here. XlsxWriter writes the rest of the sheet around them."""

    sheet: Any
    rows: list[DeflatedXml]
    extent: str  # such as A1:F20
    ranges: str  # the XML of its links or its merged cells

    @classmethod
    def of_prose(cls, prose: TextSheet) -> "_SheetBody":
        rows = DeflatedXml.of("".join(prose.rows).encode())
        extent = f"A1:{column_letter(len(prose.widths) - 1)}{len(prose.rows)}"
        merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in prose.merged)
        return cls(prose.sheet, [rows], extent, f"<mergeCells>{merged}</mergeCells>" if merged else "")

    @property
    def part_name(self) -> str:
        return f"xl/worksheets/sheet{self.sheet.index + 1}.xml"

    def spliced_into(self, xml: str) -> list[DeflatedXml]:
        """Return the sheet's XML in pieces, with these rows in place of its own."""
        before, after = re.split(r"<sheetData\s*/>|<sheetData>.*</sheetData>", xml, flags=re.DOTALL)
        before = re.sub(r"<dimension [^>]*>", f'<dimension ref="{self.extent}"/>', before) + "<sheetData>"
        after = "</sheetData>" + after.replace("<pageMargins", f"{self.ranges}<pageMargins")
        after = re.sub(r"(?=<drawing|<legacyDrawing|</worksheet>)", _NUMBERS_MAY_BE_TEXT, after, count=1)
        return [DeflatedXml.of(before.encode()), *self.rows, DeflatedXml.of(after.encode())]


class WorkbookAssembler:
    """A workbook whose sheets stand in the order in which they are added."""

    def __init__(self) -> None:
        self.workbook = new_workbook()
        self._streamed: list[_SheetBody] = []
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
        """Add a sheet for each of a stream's named pages. The first `keys` columns repeat on each printed page."""
        fields = stream.fields
        header = [(each.header, _header_format(each)) for each in fields]
        for number, page in enumerate(stream.pages):
            sheet = self.add_sheet(page.name)
            last_cell = f"{column_letter(len(fields) - 1)}{page.rows + 1}"
            header_height = 6 + cell_xml.LINE_HEIGHT * _lay_out(sheet, fields, page, hide_empty, keys)
            sheet.autofilter(f"A1:{last_cell}")
            if page.rows:
                _tint(self.workbook, sheet, f"A2:{last_cell}", _status_letter(fields))
            rows = [DeflatedXml.of(cell_xml.one_row(1, header, header_height).encode()), page.xml]
            self._streamed.append(_SheetBody(sheet, rows, f"A1:{last_cell}", _hyperlinks(links) if number == 0 else ""))

    def save(self, stream: BinaryIO, kind: OutputKind) -> None:
        built = parts_of(self.workbook) | {_STYLES: _stylesheet()}
        # Every formula is stored with its value, so Excel need not calculate on loading.
        built["xl/workbook.xml"] = built["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")
        for name in built:
            if name.startswith("xl/charts/"):  # LibreOffice would break a label between its words
                built[name] = built[name].replace(b"<a:bodyPr/>", b'<a:bodyPr wrap="none"/>')
        bodies = {body.part_name: body for body in (*self._streamed, *map(_SheetBody.of_prose, self._prose))}
        parts = {
            name: bodies[name].spliced_into(xml.decode()) if name in bodies else [DeflatedXml.of(xml)]
            for name, xml in built.items()
        }
        package.write(stream, parts, kind)


def _hyperlinks(targets: Sequence[str]) -> str:
    """Return the XML that links the cells of the Problems sheet to their targets. An empty target gives no link."""
    letter = column_letter(PROBLEM_COLUMNS.index("cell"))
    links = [f'<hyperlink ref="{letter}{row}" location={quoteattr(to)}/>' for row, to in enumerate(targets, 2) if to]
    return f"<hyperlinks>{''.join(links)}</hyperlinks>" if links else ""


def _status_letter(fields: Sequence[grids.SheetColumn]) -> str:
    """Return the column by which rows are tinted. Only the Problems sheet does not end in a result."""
    header = "status" if fields[-1].style else "severity"
    return column_letter([each.header for each in fields].index(header))


def _header_format(field: grids.SheetColumn) -> int:
    return format_id(Format(look=COLUMN_HEADERS[field.style is not None, field.figures]))


def _lay_out(sheet: Any, fields: Sequence[grids.SheetColumn], page: SheetPage, hide_empty: bool, keys: int) -> int:
    """Set up a sheet around its rows, and return how many lines its header takes."""
    shown = []
    lines = 1
    for index, (each, needed) in enumerate(zip(fields, page.widths.tolist(), strict=True)):
        title = min(text_sheet.width(each.header[:300]), _HEADER_WIDTH) + 4  # with room for the filter's button
        width = max(min(needed, each.widest) * (1.0 if each.style else 1.15) + 3, title)
        hidden = each.hidden or (hide_empty and not needed and not each.style)
        sheet.set_column(index, index, round(width - 0.7, 1), None, {"hidden": hidden})
        shown.append(0 if hidden else width)
        lines = max(lines, text_sheet.lines(each.header[:300], width - 4))
        if each.comment:
            comment(sheet, index, each.comment)
    sheet.freeze_panes(1, 0)
    _set_up_printing(sheet, shown, keys)
    return min(lines, 8)


def _set_up_printing(sheet: Any, widths: Sequence[float], keys: int) -> None:
    """Spread the columns over pages, each of which repeats as many keys as fit on half of it."""
    keys = max(int(np.searchsorted(np.cumsum(widths[:keys]), _PAGE_WIDTH / 2)), 1)
    room = max(_PAGE_WIDTH - sum(widths[:keys]), 1)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(int(sum(widths[keys:]) // room) + 1, 0)
    if sum(widths) > _PAGE_WIDTH:
        sheet.repeat_columns(0, keys - 1)
