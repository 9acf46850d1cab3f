"""A result workbook, put together from analysed tables."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.reducers import LONGEST_LOG, AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable, OwnColumn
from bayes_batch.parallel import in_order
from bayes_batch.problems.table import PROBLEM_COLUMNS, WHOLE_ROW, in_row_order
from bayes_batch.report.pages import page_of
from bayes_batch.report.summary import TableSummary
from bayes_batch.spec.results import MEANING, NOTE, STATUS, Result, ResultStyle
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Mask, one_piece
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import grids, live, method, summary
from bayes_batch.workbook.assembler import WorkbookAssembler, sheet_names
from bayes_batch.workbook.charts import DATA_SHEET, ChartDrawer
from bayes_batch.workbook.grids import RowBatch, SheetColumn
from bayes_batch.workbook.package import OutputKind
from bayes_batch.workbook.streams import SheetPage, SheetStream

MOST_LINKS = 65_000  # Excel takes 65,530 on a sheet
_SAMPLE = 2000
_PROBLEM_FIELDS = [
    SheetColumn(name, figures=name == "row", link=name == "cell", widest=80 if name == "message" else 32)
    for name in PROBLEM_COLUMNS
]


@dataclass
class _Table:
    """The sheets of one analysed table."""

    results: SheetStream | None = None
    log: SheetStream | None = None
    held: list[AnalysedRows] = field(default_factory=list)  # the rows of a log that are not yet on a sheet
    read: int = 0  # how many rows the log has
    linked: list[tuple[int, int]] = field(default_factory=list)  # the position and the column of each problem


class ResultWorkbook:
    def __init__(self, folder: Path | None, formulas: bool = False) -> None:
        self._folder, self._formulas = folder, formulas
        self._tables: list[_Table] = []
        self._problems = SheetStream.of(_PROBLEM_FIELDS, folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for stream in (self._problems, *(each for table in self._tables for each in (table.results, table.log))):
            if stream:
                stream.close()

    def add(self, table: AnalysedTable) -> None:
        self._tables.append(sheets := _Table())
        _render(piece for rows in table.rows for piece in self._pieces(table, sheets, rows))

    def _pieces(self, table: AnalysedTable, sheets: _Table, rows: AnalysedRows) -> Iterator[tuple[SheetPage, RowBatch]]:
        if rows.values is None:
            sheets.held.append(rows)
            sheets.read += len(rows.block) + rows.omitted
            if sheets.read > LONGEST_LOG and sum(len(each.block) for each in sheets.held) > LONGEST_LOG:
                sheets.held = [AnalysedRows.concat([each.only_problems() for each in sheets.held])]
                if len(sheets.held[0].block) > LONGEST_LOG // 2:
                    yield from self._log(table, sheets)
        else:
            if rows.pooled or sheets.log:
                yield from self._log(table, sheets)
            yield from self._results(table, sheets, rows)
        if len(problems := rows.status.problems):
            linked = problems[: max(MOST_LINKS - self._problems.rows, 0)]
            sheets.linked += zip(linked["position"].to_pylist(), linked["index"].to_pylist(), strict=True)
            yield from self._problems.cut(_problem_columns(problems))

    def _log(self, table: AnalysedTable, sheets: _Table) -> Iterator[tuple[SheetPage, RowBatch]]:
        """Place the rows that were held until it was known whether they are pooled."""
        while sheets.held:
            rows = sheets.held.pop(0)
            rows = rows.only_problems() if sheets.read > LONGEST_LOG else rows
            columns = [*rows.block.columns, rows.column(STATUS), rows.column(NOTE)]
            sheets.log = sheets.log or SheetStream.of(
                _fields(table.read_columns, rows, (STATUS, NOTE)), self._folder, columns
            )
            if not sheets.log.pages:
                sheets.log.turn()
            sheets.log.positions.append(rows.block.positions)
            yield from sheets.log.cut(columns, _at_fault(rows.block, rows.status.all_problems))

    def _results(
        self, table: AnalysedTable, sheets: _Table, rows: AnalysedRows
    ) -> Iterator[tuple[SheetPage, RowBatch]]:
        columns = [*rows.block.columns, *map(rows.column, table.results)]
        fields = []
        formulas = {}
        is_live = self._formulas and bool(table.analysis.editable)
        groups = rows.groups(table.keys) if is_live and table.source is not None else None
        if groups:
            columns.append(groups.codes + 1.0)
            fields.append(SheetColumn(live.GROUP, ResultStyle.WHOLE, "For the formulas.", hidden=True))
        stream = sheets.results = sheets.results or SheetStream.of(
            [*_fields(table.columns, rows, table.results), *fields], self._folder, columns
        )
        if is_live:
            found = live.formulas(table, rows, groups, stream.rows, stream.capacity)
            formulas = {
                index: found[each.name]
                for index, each in enumerate(table.results, len(table.columns))
                if each.name in found
            }
        stream.positions.append(rows.block.positions)
        problems = in_row_order(each.status.all_problems for each in (*sheets.held, rows))
        yield from stream.cut(columns, {} if rows.pooled else _at_fault(rows.block, problems), formulas)

    def save(
        self,
        stream: BinaryIO,
        summaries: Sequence[TableSummary],
        facts: Mapping[str, str | None],
        parts: Mapping[str, str] = {},
    ) -> None:
        assembler = WorkbookAssembler()
        name = sheet_names(reserved=("Summary", "Problems", "Method", DATA_SHEET))
        titles = [each.table.sheet if len(summaries) > 1 else None for each in summaries]
        for table, title in zip(self._tables, titles, strict=True):
            if table.log and table.read > LONGEST_LOG:
                _say_it_is_partial(table.log, table.read)
            for own, wanted in ((table.results, title or "Results"), (table.log, f"Input {title or ''}")):
                for page in own.pages if own else ():
                    page.name = name(wanted)
        for table, each in zip(self._tables, summaries, strict=True):
            if table.results:
                keys = max(each.chosen_labels or each.table.names or each.table.labels[:1], default=0) + 1
                assembler.add_stream(table.results, hide_empty=bool(table.log), keys=keys)
        sheet = assembler.add_prose("Summary", summary.WIDTHS)
        sheet.sheet.activate()
        _add_problems(assembler, self._problems, self._links())
        for table in self._tables:
            if table.log:
                assembler.add_stream(table.log)
        method.write(assembler.add_prose("Method", method.WIDTHS), summaries, facts, parts, self._formulas)
        pages = [
            (", ".join(filter(None, [facts.get("File"), title and f"sheet {title}"])), page_of(each))
            for each, title in zip(summaries, titles, strict=True)
        ]
        summary.write(sheet, ChartDrawer(assembler.workbook, assembler.add_sheet(DATA_SHEET)), pages, self._formulas)
        assembler.save(stream, OutputKind.RESULT)

    def _links(self) -> list[str]:
        """Return where each problem's cell stands in this workbook. One of a whole row points at its status."""
        links = []
        for table in self._tables:
            if table.linked and (stream := table.log or table.results):
                status = [each.header for each in stream.fields].index(STATUS.name)
                sheets = [page.name.replace("'", "''") for page in stream.pages]
                placed = stream.positions[0].append(stream.positions[1:])
                for at, (_, index) in zip(
                    placed.get_indexer_for(pd.Index([position for position, _ in table.linked])),
                    table.linked,
                    strict=False,
                ):
                    page, row = divmod(at, stream.capacity)
                    links.append(
                        f"'{sheets[page]}'!{column_letter(index if 0 <= index < status else status)}{row + 2}"
                        if at >= 0
                        else ""
                    )
        return links


def write_problems(stream: BinaryIO, folder: Path | None, tables: Iterable[pa.Table]) -> None:
    """Write a workbook that has only the Problems sheet."""
    problems = SheetStream.of([replace(each, link=False) for each in _PROBLEM_FIELDS], folder)
    assembler = WorkbookAssembler()
    problems.turn()
    try:
        _render(piece for table in tables for piece in problems.cut(_problem_columns(table)))
        _add_problems(assembler, problems)
        assembler.save(stream, OutputKind.PROBLEMS)
    finally:
        problems.close()


def _add_problems(assembler: WorkbookAssembler, problems: SheetStream, links: Sequence[str] = ()) -> None:
    name = sheet_names()
    for page in problems.pages:
        page.name = name("Problems")
    assembler.add_stream(problems, links=links)


def _say_it_is_partial(log: SheetStream, rows: int) -> None:
    """Add a last column to the Input sheet, whose header says why it lacks most rows."""
    notice = f"The input has {rows:,} rows, so this sheet holds only the rows with problems."
    log.fields = [*log.fields, SheetColumn(notice, ResultStyle.TEXT, widest=110)]
    log.pages = [replace(page, widths=np.append(page.widths, len(notice))) for page in log.pages]


def _render(pieces: Iterable[tuple[SheetPage, RowBatch]]) -> None:
    pages: deque[SheetPage] = deque()

    def rows() -> Iterator[RowBatch]:
        for page, each in pieces:
            pages.append(page)
            yield each

    for rendered in in_order(grids.render, rows()):
        pages.popleft().take(rendered)


def _fields(columns: Sequence[OwnColumn], rows: AnalysedRows, results: Sequence[Result]) -> list[SheetColumn]:
    own = [
        replace(
            grids.own_field(each.header, column[:_SAMPLE], each.holds_an_input, each.decimal_point), hidden=each.hidden
        )
        for each, column in zip(columns, rows.block.columns, strict=True)
    ]
    return own + [
        SheetColumn(
            each.name,
            each.style,
            each.help,
            figures=each.style is not ResultStyle.TEXT,
            widest=110 if each == MEANING else 80,
        )
        for each in results
    ]


def _at_fault(block: Block, problems: pa.Table) -> dict[int, Mask]:
    """Return by column the cells that have a problem."""
    if not len(problems):
        return {}
    positions, indexes = problems["position"].to_numpy(), problems["index"].to_numpy()
    return {
        index: block.positions.isin(positions[indexes == index])
        for index in set(np.unique(indexes).tolist()) - {WHOLE_ROW}
    }


def _problem_columns(problems: pa.Table) -> list[pa.Array]:
    columns = {name: one_piece(problems[name]) for name in PROBLEM_COLUMNS}
    columns["cell"] = columns["cell"].fill_null(text.join("row ", columns["row"].cast(text.TEXT)))
    return list(columns.values())
