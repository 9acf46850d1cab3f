"""The Summary sheet: a page for each table, which runs on to further sheets of paper where it is long."""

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
_PAPER = 1080  # the pixels from top to bottom that both A4 and Letter hold at that width
_MOST_SHRUNK = 1300  # the pixels that are still put on one sheet of paper
_ABOUT_A_ROW = 45  # pixels, where it has two lines


class _Paper:
    """The page breaks of a sheet that is written from top to bottom."""

    def __init__(self, sheet: TextSheet) -> None:
        self.sheet = sheet
        self.breaks: list[int] = []
        self._top = 0.0

    def turn(self) -> None:
        self.breaks.append(self.sheet.row - 1)
        self._top = self.sheet.pixels

    def make_room(self, pixels: float) -> None:
        """Start a new page unless this one has that much room."""
        if self.sheet.pixels - self._top + pixels > _PAPER:
            self.turn()


def write(sheet: TextSheet, drawer: ChartDrawer, pages: Sequence[tuple[str, Page]], formulas: bool) -> None:
    """Write each page, under the name of what it was made from."""
    paper = _Paper(sheet)
    for number, (made_from, page) in enumerate(pages):
        if number:
            paper.turn()
        _page(paper, drawer, page, made_from, formulas)
    sheet.sheet.print_area(0, 0, sheet.row - 2, _COLUMNS - 1)
    # The width is always fitted, since it depends on the fonts that the reader has.
    if len(pages) == 1 and sheet.pixels <= _MOST_SHRUNK:
        sheet.sheet.fit_to_pages(1, 1)
    else:
        sheet.sheet.fit_to_pages(1, 0)
        sheet.sheet.set_h_pagebreaks(paper.breaks)


def _page(paper: _Paper, drawer: ChartDrawer, page: Page, made_from: str, formulas: bool) -> None:
    sheet = paper.sheet
    sheet.line(page.title, look="title")
    if made_from:
        sheet.line(made_from, look="aside")
    sheet.skip(height=5)
    sheet.line(" ".join(page.answer), look="answer")
    for table in page.tables:
        sheet.skip(height=8)
        _table(paper, table)
    for figures in in_rows(page.figures):
        sheet.skip(height=6)
        paper.make_room(max(figure.height for figure in figures) + _ROW_PIXELS)
        _side_by_side(sheet, drawer, figures)
    stale = ["This page does not follow changes that are made in the results."] if formulas else []
    for heading, lines in (("Assumed", [*page.assumed, *stale]), ("Left out", page.left_out)):
        if lines:
            paper.make_room(_ABOUT_A_ROW)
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


def _table(paper: _Paper, table: PageTable) -> None:
    sheet = paper.sheet
    labels = short_labels([row[0] for row in table.rows], 90)
    rows = [[label, *row[1:]] for label, row in zip(labels, table.rows, strict=True)]
    spans = _spans(table.headers, rows)
    is_cramped = sum(_needed(table.headers, rows)[1:]) > sum(spans[1:])
    if is_cramped or spans[0] < min(max(map(len, labels)) * 0.4, 15):  # each interval gets a second line
        rows = [[label, *(cell.replace(" (", "\n(") for cell in cells)] for label, *cells in rows]
        spans = _spans(table.headers, rows)
    paper.make_room(3 * _ABOUT_A_ROW)
    sheet.cells(table.headers, spans, "header")
    for number, row in enumerate(rows):
        pages = len(paper.breaks)
        paper.make_room(_ABOUT_A_ROW)
        # A page that is only a little too long is shrunk, and must not have its header twice.
        if len(paper.breaks) > pages and (len(rows) - number) * _ROW_PIXELS > _MOST_SHRUNK - _PAPER:
            sheet.cells(table.headers, spans, "header")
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
