"""The Summary sheet: a printed page for each table."""

from collections.abc import Sequence
from math import ceil

from bayes_batch.report.figures import Figure, in_rows
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.wording import short_labels
from bayes_batch.workbook import text_sheet
from bayes_batch.workbook.charts import ChartDrawer
from bayes_batch.workbook.text_sheet import TextSheet

# The sheet is a fine grid, so that each table can give its columns the widths that they need.
_COLUMNS, _COLUMN_PIXELS = 50, 16
WIDTHS = ((_COLUMN_PIXELS - 5) / 7,) * _COLUMNS
_PAGE_PIXELS = _COLUMNS * _COLUMN_PIXELS
_ROW_PIXELS = 20
_PRINTED_WIDTH, _PRINTED_HEIGHT = 700, 960  # the pixels that both A4 and Letter have within their margins


def write(sheet: TextSheet, drawer: ChartDrawer, pages: Sequence[tuple[str, Page]], formulas: bool) -> None:
    """Write each page, under the name of what it was made from."""
    breaks = []
    tallest = 1.0  # pixels
    for made_from, page in pages:
        start = sheet.height
        _page(sheet, drawer, page, made_from, formulas)
        breaks.append(sheet.row - 1)
        tallest = max(tallest, (sheet.height - start) * 4 / 3)
    sheet.sheet.print_area(0, 0, sheet.row - 2, _COLUMNS - 1)
    if len(pages) == 1:
        sheet.sheet.fit_to_pages(1, 1)
    else:  # Excel passes over page breaks where it fits a sheet to pages
        sheet.sheet.set_h_pagebreaks(breaks[:-1])
        scale = min(_PRINTED_WIDTH / _PAGE_PIXELS, _PRINTED_HEIGHT / tallest)
        sheet.sheet.set_print_scale(max(int(100 * scale), 10))


def _page(sheet: TextSheet, drawer: ChartDrawer, page: Page, made_from: str, formulas: bool) -> None:
    sheet.line(page.title, look="title")
    if made_from:
        sheet.line(made_from, look="aside")
    sheet.skip(height=5)
    sheet.line(" ".join(page.answer), look="answer")
    for table in page.tables:
        sheet.skip(height=8)
        _table(sheet, table)
    for figures in in_rows(page.figures):
        sheet.skip(height=6)
        _side_by_side(sheet, drawer, figures)
    stale = ["This page does not follow changes that are made in the results."] if formulas else []
    for heading, lines in (("Assumed", [*page.assumed, *stale]), ("Left out", page.left_out)):
        if lines:
            sheet.line(heading, look="small heading")
            sheet.line(" ".join(lines), look="aside")


def _side_by_side(sheet: TextSheet, drawer: ChartDrawer, figures: Sequence[Figure]) -> None:
    rows = ceil(max(figure.height for figure in figures) / _ROW_PIXELS)
    for number, figure in enumerate(figures):
        fills_the_page = figure.is_wide or (figure.rows and len(figures) == 1)
        width = _PAGE_PIXELS if fills_the_page else _PAGE_PIXELS // 2
        chart = drawer.chart(figure, width - 2, rows * _ROW_PIXELS - 2)
        sheet.sheet.insert_chart(sheet.row - 1, number * _COLUMNS // 2, chart, {"description": figure.title})
    sheet.skip(rows)


def _table(sheet: TextSheet, table: PageTable) -> None:
    labels = short_labels([row[0] for row in table.rows], 90)
    rows = [[label, *row[1:]] for label, row in zip(labels, table.rows, strict=True)]
    spans = _spans(table.headers, rows)
    is_cramped = sum(_needed(table.headers, rows)[1:]) > sum(spans[1:])
    if is_cramped or spans[0] < min(max(map(len, labels)) * 0.4, 15):  # each interval gets a second line
        rows = [[label, *(cell.replace(" (", "\n(") for cell in cells)] for label, *cells in rows]
        spans = _spans(table.headers, rows)
    sheet.cells(table.headers, spans, "header")
    for number, row in enumerate(rows):
        sheet.cells(row, spans, "stressed" if number in table.stressed else "ruled")
    if table.caption:
        sheet.line(table.caption, look="aside")


def _spans(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """Share the grid's columns out by what each column of a table needs. The widest give way first."""
    spans = _needed(headers, rows)
    while sum(spans) > _COLUMNS:
        spans[spans.index(max(spans))] -= 1
    for number in range(min(_COLUMNS - sum(spans), 6 * len(spans))):
        spans[number % len(spans)] += 1
    return spans


def _needed(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """Return how many of the grid's columns each column of a table needs. A long header may wrap between words."""
    spans = []
    for header, *cells in zip(headers, *rows, strict=True):
        unbroken = [*header.split(), *(line for cell in cells for line in cell.split("\n"))]
        characters = max(*map(text_sheet.width, unbroken), min(text_sheet.width(header) + 2, 14), 1)
        spans.append(int((characters * 6.6 + 10) / _COLUMN_PIXELS) + 1)
    return spans
