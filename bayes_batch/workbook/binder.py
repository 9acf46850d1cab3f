"""Streamed rows bound into the workbook that openpyxl builds around them."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import BinaryIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import Cell
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from bayes_batch.analyses.analysis import Style
from bayes_batch.inputs.findings import PROBLEM_COLUMNS
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import grids, looks, package
from bayes_batch.workbook.formats import FORMATS, format_id
from bayes_batch.workbook.package import Deflated
from bayes_batch.workbook.streams import Page, Stream

_NO_DATE = datetime(2000, 1, 1)  # a real one would make the same workbook differ from run to run
_PAGE_WIDTH = 230  # the characters that can still be read across a landscape page
_HEADER_WIDTH = 24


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


class Binder:
    def __init__(self) -> None:
        self.workbook = Workbook()
        blank = self.workbook.worksheets[0]
        for each in FORMATS:
            cell = Cell(blank, 1, 1)
            looks.apply(cell, each)
            assert cell.style_id == format_id(each)
        self.workbook.remove(blank)
        self.workbook.properties.creator = "bayes-batch"
        self.workbook.properties.created = self.workbook.properties.modified = _NO_DATE
        self.workbook.calculation.fullCalcOnLoad = None
        self._streamed: list[tuple[Worksheet, list[Deflated], str]] = []

    def __len__(self) -> int:
        return len(self.workbook.sheetnames)

    def add_sheet(self, name: str, at: int | None = None) -> Worksheet:
        sheet: Worksheet = self.workbook.create_sheet(name, at)
        sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
        sheet.page_setup.fitToHeight = 0
        sheet.page_margins.left = sheet.page_margins.right = 0.4
        return sheet

    def add_stream(
        self,
        stream: Stream,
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
                f'<hyperlink ref="{letter}{row}" location={quoteattr(to)}/>' for row, to in enumerate(links, 2)
            )
            rows = [grids.header_row(stream.fields, 6 + 15 * lines), page.xml]
            self._streamed.append((sheet, rows, f"<hyperlinks>{linked}</hyperlinks>" if links and not number else ""))

    def save(self, stream: BinaryIO) -> None:
        held = io.BytesIO()
        ExcelWriter(self.workbook, ZipFile(held, "w")).save()  # Workbook.save would stamp the time
        streamed = {sheet.path.removeprefix("/"): (sheet, rows, links) for sheet, rows, links in self._streamed}
        parts: dict[str, list[Deflated]] = {}
        with ZipFile(held) as built:
            for name in sorted(built.namelist(), key=lambda name: name != "[Content_Types].xml"):
                xml = built.read(name)
                if name not in streamed:
                    parts[name] = [Deflated.of(xml)]
                    continue
                sheet, rows, links = streamed[name]
                before, after = re.split(r"<sheetData\s*/>|<sheetData>.*</sheetData>", xml.decode(), flags=re.DOTALL)
                before = re.sub(r'(?<=<dimension ref=")[^"]*', str(sheet.auto_filter.ref), before)
                after = after.replace("<pageMargins", f"{links}<pageMargins")
                ends = [Deflated.of(each.encode()) for each in (f"{before}<sheetData>", f"</sheetData>{after}")]
                parts[name] = [ends[0], *rows, ends[1]]
        package.write(stream, parts)


def _lay_out(sheet: Worksheet, fields: Sequence[grids.Field], page: Page, hide_empty: bool) -> int:
    """Set up a sheet around its rows, and return how many lines its header takes."""
    across, lines = 0.0, 1
    for place, (each, needed) in enumerate(zip(fields, page.widths.tolist(), strict=True)):
        title = looks.width(each.header[:300]) + 3  # and the filter's button
        width = max(
            min(needed, each.widest) * (1.0 if each.style is Style.TEXT else 1.15) + 2, min(title, _HEADER_WIDTH + 3)
        )
        column = sheet.column_dimensions[column_letter(place)]
        column.width = round(width, 1)
        column.hidden = each.hidden or (hide_empty and not needed and not each.style)
        across += 0 if column.hidden else width
        lines = max(lines, looks.lines(each.header[:300], width - 3))
        if each.comment:
            sheet.cell(1, place + 1).comment = Comment(each.comment, "bayes-batch", height=90, width=300)
    last = f"{column_letter(len(fields) - 1)}{page.rows + 1}"
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{last}"
    sheet.print_title_rows = "1:1"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToWidth = int(across // _PAGE_WIDTH) + 1
    headers = [each.header for each in fields]
    if page.rows:
        status = column_letter(headers.index("status" if fields[-1].style else "severity"))
        for word, fill in looks.TINTS.items():
            sheet.conditional_formatting.add(f"A2:{last}", FormulaRule([f'${status}2="{word}"'], fill=fill))
    return min(lines, 8)
