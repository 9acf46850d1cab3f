"""The Summary sheet: a page for each table, which runs on to further sheets of paper where it is long."""

from collections.abc import Sequence
from math import ceil, inf

from xlsxwriter.worksheet import Worksheet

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
    """A sheet that is written from top to bottom, with the places of its page breaks and its figures."""

    def __init__(self, sheet: TextSheet, height: float) -> None:
        self.sheet = sheet
        self.breaks: list[int] = []
        self.figures: list[tuple[int, Sequence[Figure]]] = []  # those that stand side by side, with their first row
        self._height = height
        self._top = 0.0

    def turn(self) -> None:
        self.breaks.append(self.sheet.row - 1)
        self._top = self.sheet.pixels

    def make_room(self, pixels: float) -> bool:
        """Start a new page unless this one has that much room, and tell whether it did."""
        is_full = self.sheet.pixels - self._top + pixels > self._height
        if is_full:
            self.turn()
        return is_full


def write(sheet: TextSheet, drawer: ChartDrawer, pages: Sequence[tuple[str, Page]]) -> None:
    """Write each page, under the name of what it was made from."""
    is_shrunk = len(pages) == 1 and _unbroken_height(*pages[0]) <= _MOST_SHRUNK
    paper = _Paper(sheet, inf if is_shrunk else _PAPER)
    for number, (made_from, page) in enumerate(pages):
        if number:
            paper.turn()
        _page(paper, made_from, page)
    for row, figures in paper.figures:
        _side_by_side(sheet, drawer, row, figures)
    sheet.sheet.print_area(0, 0, sheet.row - 2, _COLUMNS - 1)
    # The width is always fitted, since it depends on the fonts that the reader has.
    sheet.sheet.fit_to_pages(1, 1 if is_shrunk else 0)
    sheet.sheet.set_h_pagebreaks(paper.breaks)


def _unbroken_height(made_from: str, page: Page) -> float:
    draft = TextSheet(Worksheet(), WIDTHS)
    _page(_Paper(draft, inf), made_from, page)
    return draft.pixels


def _page(paper: _Paper, made_from: str, page: Page) -> None:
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
        paper.figures.append((sheet.row - 1, figures))
        sheet.skip(_rows_of(figures))
    for heading, sentences in page.notes:
        paper.make_room(_ABOUT_A_ROW)
        sheet.line(heading, look="small heading")
        sheet.line(" ".join(sentences), look="aside")


def _rows_of(figures: Sequence[Figure]) -> int:
    return ceil(max(figure.height for figure in figures) / _ROW_PIXELS)


def _side_by_side(sheet: TextSheet, drawer: ChartDrawer, row: int, figures: Sequence[Figure]) -> None:
    for number, figure in enumerate(figures):
        fills_the_page = figure.is_wide or (figure.rows and len(figures) == 1)
        width = _PAGE_PIXELS if fills_the_page else _PAGE_PIXELS // 2
        chart = drawer.chart(figure, width - 2, _rows_of(figures) * _ROW_PIXELS - 2)
        sheet.sheet.insert_chart(row, number * _COLUMNS // 2, chart, {"description": figure.title})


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
        if paper.make_room(_ABOUT_A_ROW):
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
