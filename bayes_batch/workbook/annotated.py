"""A copy of the user's own workbook, with the results written into it."""

import io
import warnings
import weakref
from collections.abc import Iterable, Iterator, Sequence
from math import isinf
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from bayes_batch import limits
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.errors import UnwritableOutput
from bayes_batch.messages import advised, option
from bayes_batch.report.page import Page
from bayes_batch.spec.results import ResultStyle
from bayes_batch.tables import cells
from bayes_batch.tables.text import listed
from bayes_batch.workbook import losses, package
from bayes_batch.workbook.formats import FORMATS_BY_SIZE

_BOLD = Font(bold=True)
_FILLS = {"error": PatternFill("solid", "F8CBAD"), "warning": PatternFill("solid", "FFE699")}
_WIDTH = 18  # of a column that is added


class AnnotatedWorkbook:
    def __init__(self, original: bytes, has_macros: bool, force: bool) -> None:
        with ZipFile(io.BytesIO(original)) as parts:
            limits.ANNOTATED_BYTES.enforce(sum(each.file_size for each in parts.infolist()))
            self.lost = listed(losses.of(parts) or [""])
        if self.lost and not force:
            fact = f"A copy of this workbook would lose or change {self.lost}."
            advice = ("Leave out ", option(annotate=True), ", or accept that with ", option(force=True), ".")
            raise UnwritableOutput(advised(fact, *advice))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of what `losses` has named
            self._book = openpyxl.load_workbook(io.BytesIO(original), keep_vba=has_macros, rich_text=True)
        if has_macros:  # openpyxl leaves their archive open, which fails if its stream happens to be collected first
            weakref.finalize(self, self._book.vba_archive.close)

    def add(self, table: AnalysedTable, is_one_of_several: bool) -> None:
        """Mark a table's bad cells, and write its results beside its rows, or else on a sheet of their own."""
        computed, count = [], 0
        for rows in table.rows:
            limits.ANNOTATED_ROWS.enforce(count := count + len(rows.block))
            self._mark(rows.status.problems, table)
            computed += [rows] if rows.values is not None else []
        rows = AnalysedRows.concat(computed)
        if _are_the_users_own(rows, table):
            self._write_beside(rows, table)
        else:
            sheet = self._book.create_sheet(f"Results {table.sheet}"[:28] if is_one_of_several else "Results")
            for number, (own, column) in enumerate(zip(table.columns, rows.block.columns, strict=True), 1):
                _write_column(sheet, number, 1, own.header, enumerate(cells.to_text(column).to_pylist(), 2))
                sheet.column_dimensions[sheet.cell(1, number).column_letter].hidden = own.hidden
            _write_results(sheet, 1, range(2, len(rows.block) + 2), rows, table)

    def _write_beside(self, rows: AnalysedRows, table: AnalysedTable) -> None:
        for origin, which in rows.block.lines.by_origin():
            own = rows[np.arange(len(rows.block))[which]]
            _write_results(self._book[origin.sheet], origin.header_row, own.block.lines.labels, own, table)

    def _mark(self, problems: pa.Table, table: AnalysedTable) -> None:
        second = {index for index, each in enumerate(table.read_columns) if each.in_second_table}
        for problem in problems.to_pylist():
            if problem["index"] in second or problem["sheet"] not in self._book or not problem["row"]:
                continue
            sheet = self._book[problem["sheet"]]
            cell = sheet[problem["cell"] or f"A{problem['row']}"]
            if isinstance(cell, MergedCell):
                cell = next(each.start_cell for each in sheet.merged_cells.ranges if cell.coordinate in each)
            earlier = f"{cell.comment.text}\n\n" if cell.comment else ""
            author = cell.comment.author if cell.comment else "bayes-batch"
            cell.comment = Comment(earlier + _legal(problem["message"]), author, height=120, width=320)
            cell.fill = _FILLS[problem["severity"]]

    def save(self, stream: BinaryIO, pages: Sequence[Page]) -> None:
        sheet = self._book.create_sheet("Summary")
        sheet.column_dimensions["A"].width = 2 * _WIDTH
        for row, (texts, is_bold) in enumerate((line for page in pages for line in _lines(page)), 1):
            for column, words in enumerate(texts, 1):
                _put(sheet.cell(row, column), words, is_bold)
                if column > 1:
                    sheet.column_dimensions[sheet.cell(row, column).column_letter].width = 1.4 * _WIDTH
        self._book.calculation.fullCalcOnLoad = True  # since openpyxl keeps a formula, but not its value
        self._book.save(held := io.BytesIO())
        stream.write(package.sealed(held, package.OutputKind.RESULT))


def _are_the_users_own(rows: AnalysedRows, table: AnalysedTable) -> bool:
    """Tell whether each row of results belongs to one row of the sheet, and no row has two."""
    block = rows.block
    is_gathered = any(not table.columns[index].in_second_table for index in block.moved)
    are_distinct = all(block.lines.labels[which].is_unique for _, which in block.lines.by_origin())
    return are_distinct and not (rows.pooled or is_gathered or block.lines.letters is not None)


def _write_results(
    sheet: Any, header_row: int, places: Iterable[int], rows: AnalysedRows, table: AnalysedTable
) -> None:
    """Write the results to the right of every cell that is in use."""
    first = sheet.max_column + 1
    for number, result in enumerate(table.results, first):
        values = pa.array(rows.column(result), from_pandas=True).to_pylist()
        _write_column(sheet, number, header_row, result.name, zip(places, values, strict=True), result.style)


def _write_column(
    sheet: Any,
    column: int,
    header_row: int,
    header: str,
    values: Iterable[tuple[int, Any]],
    style: ResultStyle = ResultStyle.TEXT,
) -> None:
    _put(top := sheet.cell(header_row, column), header, is_bold=True)
    sheet.column_dimensions[top.column_letter].width = _WIDTH
    for row, value in values:
        if isinstance(value, str) or (value is not None and isinf(value)):
            _put(sheet.cell(row, column), str(value))
        elif value is not None:
            sheet.cell(row, column, value).number_format = FORMATS_BY_SIZE[style].of(value)


def _put(cell: Any, words: str, is_bold: bool = False) -> None:
    cell.value = _legal(words)
    cell.data_type = "s"  # whatever it begins with
    if is_bold:
        cell.font = _BOLD


def _legal(words: str) -> str:
    return str(ILLEGAL_CHARACTERS_RE.sub("", words))


def _lines(page: Page) -> Iterator[tuple[Sequence[str], bool]]:
    """Yield the page's rows of texts, each with whether it is a heading."""
    yield [page.title], True
    yield from (([each], False) for each in (*page.answer, ""))
    for table in page.tables:
        yield table.headers, True
        yield from ((row, False) for row in (*table.rows, [table.caption], []))
    for heading, sentences in page.notes:
        yield [heading], True
        yield from (([each], False) for each in sentences)
    yield [], False
