"""Streamed rows bound into the workbook that openpyxl builds around them."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import BinaryIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import Cell
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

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


def _workbook() -> Workbook:
    workbook = Workbook()
    workbook.properties.creator = "bayes-batch"
    workbook.properties.created = workbook.properties.modified = _NO_DATE
    workbook.calculation.fullCalcOnLoad = None
    return workbook


def _parts(workbook: Workbook) -> dict[str, bytes]:
    held = io.BytesIO()
    ExcelWriter(workbook, ZipFile(held, "w")).save()  # Workbook.save would stamp the time
    with ZipFile(held) as built:
        return {name: built.read(name) for name in sorted(built.namelist(), key=lambda name: "[" not in name)}


def _register_formats(sheet: Worksheet) -> None:
    for each in FORMATS:
        cell = Cell(sheet, 1, 1)
        looks.apply(cell, each)
        if cell.style_id != format_id(each):  # asking for the id is what registers the style
            raise RuntimeError(f"{each} has another id than the rows were written with.")


def _tint(sheet: Worksheet, cells: str, status: str) -> None:
    for word, fill in looks.TINTS.items():
        sheet.conditional_formatting.add(cells, FormulaRule([f'${status}2="{word}"'], fill=fill))


@cache
def _stylesheet() -> bytes:
    """Return the styles of a result, which are always the same and take openpyxl long to build."""
    workbook = _workbook()
    _register_formats(workbook.worksheets[0])
    _tint(workbook.worksheets[0], "A2", "A")
    return _parts(workbook)[_STYLES]


class WorkbookAssembler:
    def __init__(self, own_styles: bool = False) -> None:
        """With `own_styles`, a sheet's cells may be styled through openpyxl too."""
        self.workbook, self._own_styles = _workbook(), own_styles
        if own_styles:
            _register_formats(self.workbook.worksheets[0])
        self.workbook.remove(self.workbook.worksheets[0])
        self._streamed: list[tuple[Worksheet, list[DeflatedXml], str]] = []
        self._prose: list[TextSheet] = []

    def __len__(self) -> int:
        return len(self.workbook.sheetnames)

    def add_sheet(self, name: str, at: int | None = None) -> Worksheet:
        sheet: Worksheet = self.workbook.create_sheet(name, at)
        sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
        sheet.page_setup.fitToHeight = 0
        sheet.page_margins.left = sheet.page_margins.right = 0.4
        return sheet

    def add_prose(self, name: str, widths: tuple[int, ...]) -> TextSheet:
        self._prose.append(TextSheet(self.add_sheet(name), widths))
        return self._prose[-1]

    def add_stream(
        self,
        stream: SheetStream,
        name: Callable[[str], str],
        title: str,
        *,
        hide_empty: bool = False,
        links: Sequence[str] = (),
        at: int | None = None,
    ) -> None:
        for number, page in enumerate(stream.pages):
            page.name = name(title)
            sheet = self.add_sheet(page.name, None if at is None else at + number)
            lines = _lay_out(sheet, stream.fields, page, hide_empty)
            letter = column_letter(PROBLEM_COLUMNS.index("cell"))
            linked = "".join(
                f'<hyperlink ref="{letter}{row}" location={quoteattr(to)}/>' for row, to in enumerate(links, 2) if to
            )
            header = [(each.header, _header_format(each)) for each in stream.fields]
            rows = [DeflatedXml.of(cell_xml.one_row(1, header, 6 + cell_xml.LINE_HEIGHT * lines).encode()), page.xml]
            self._streamed.append((sheet, rows, f"<hyperlinks>{linked}</hyperlinks>" if linked and not number else ""))

    def save(self, stream: BinaryIO, product: OutputKind) -> None:
        built = _parts(self.workbook) | ({} if self._own_styles else {_STYLES: _stylesheet()})
        prose = [(each.sheet, [DeflatedXml.of("".join(each.rows).encode())], "") for each in self._prose]
        bound = {}
        for sheet, rows, links in (*self._streamed, *prose):
            name = sheet.path.removeprefix("/")
            before, after = re.split(
                r"<sheetData\s*/>|<sheetData>.*</sheetData>", built[name].decode(), flags=re.DOTALL
            )
            extent = f'<dimension ref="{sheet.auto_filter.ref}"/>' if sheet.auto_filter.ref else ""
            before = re.sub(r"<dimension [^>]*>", extent, before)
            after = after.replace("<pageMargins", f"{links}<pageMargins")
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


def _lay_out(sheet: Worksheet, fields: Sequence[grids.SheetColumn], page: SheetPage, hide_empty: bool) -> int:
    """Set up a sheet around its rows, and return how many lines its header takes."""
    across, lines = 0.0, 1
    for index, (each, needed) in enumerate(zip(fields, page.widths.tolist(), strict=True)):
        title = min(text_sheet.width(each.header[:300]), _HEADER_WIDTH) + 4  # and the filter's button
        width = max(min(needed, each.widest) * (1.0 if each.style else 1.15) + 3, title)
        column = sheet.column_dimensions[column_letter(index)]
        column.width = round(width, 1)
        column.hidden = each.hidden or (hide_empty and not needed and not each.style)
        across += 0 if column.hidden else width
        lines = max(lines, text_sheet.lines(each.header[:300], width - 4))
        if each.comment:
            sheet.cell(1, index + 1).comment = Comment(each.comment, "bayes-batch", height=90, width=300)
    last = f"{column_letter(len(fields) - 1)}{page.rows + 1}"
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{last}"
    sheet.print_title_rows = "1:1"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToWidth = int(across // _PAGE_WIDTH) + 1
    if across > _PAGE_WIDTH:
        sheet.print_title_cols = "A:A"
    headers = [each.header for each in fields]
    if page.rows:
        _tint(sheet, f"A2:{last}", column_letter(headers.index("status" if fields[-1].style else "severity")))
    return min(lines, 8)
