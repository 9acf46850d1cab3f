"""A result workbook, put together from analysed tables."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.reducers import LONGEST_LOG, AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable, Logged, OwnColumn
from bayes_batch.parallel import in_order
from bayes_batch.problems.rules import Status
from bayes_batch.problems.table import PROBLEM_COLUMNS, WHOLE_ROW, in_row_order
from bayes_batch.report.page import Page
from bayes_batch.report.pages import page_of
from bayes_batch.report.summary import TableSummary
from bayes_batch.spec.results import MEANING, NOTE, STATUS, Result, ResultStyle
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import Mask, one_piece
from bayes_batch.tables.block import Block, Mark
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import grids, live, method, summary
from bayes_batch.workbook.assembler import WorkbookAssembler, sheet_names
from bayes_batch.workbook.charts import DATA_SHEET, ChartDrawer
from bayes_batch.workbook.grids import RowBatch, SheetColumn
from bayes_batch.workbook.package import OutputKind
from bayes_batch.workbook.streams import PlacedBatch, SheetPage, SheetStream

MOST_LINKS = 65_000  # Excel takes 65,530 on a sheet
_SAMPLE_ROWS = 2000  # by which a column's look is chosen
_ADDRESS = SheetColumn("input_row", ResultStyle.WHOLE, "The row's number in its own table.", figures=True)
_PROBLEM_FIELDS = [
    SheetColumn(name, figures=name == "row", link=name == "cell", widest=80 if name == "message" else 32)
    for name in PROBLEM_COLUMNS
]


@dataclass
class _TableSheets:
    """The sheets of one analysed table."""

    results: SheetStream | None = None
    log: SheetStream | None = None
    held: list[AnalysedRows] = field(default_factory=list)  # the rows of a log that are not yet on a sheet
    log_places: dict[int, int] = field(default_factory=dict)  # where on that sheet each column that was read stands
    log_rows: int = 0  # including those that are left off its sheet
    linked: list[tuple[int, int]] = field(default_factory=list)  # the position and the column of each problem

    def name_pages(self, name: Callable[[str], str], title: str | None) -> None:
        if self.results:
            for page in self.results.pages:
                page.name = name(title or "Results")
        if self.log:
            for page in self.log.pages:
                page.name = name(f"Input {title or ''}")

    def links(self) -> Iterator[str]:
        """Yield where each problem's cell stands, or "" if on no sheet. A whole row's problem points at its status."""
        stream = self.log or self.results
        if not self.linked or not stream:
            return
        status = [each.header for each in stream.fields].index(STATUS.name)
        names = [page.name.replace("'", "''") for page in stream.pages]
        written = stream.positions[0].append(stream.positions[1:])
        places = written.get_indexer_for(pd.Index([position for position, _ in self.linked]))
        for place, (_, index) in zip(places, self.linked, strict=False):
            page, row = divmod(place, stream.capacity)
            column = self.log_places.get(index, status) if self.log else index
            letter = column_letter(column if 0 <= column < status else status)
            yield f"'{names[page]}'!{letter}{row + 2}" if place >= 0 else ""


class ResultWorkbook:
    def __init__(self, folder: Path | None, formulas: bool = False) -> None:
        self._folder = folder
        self._formulas = formulas
        self._tables: list[_TableSheets] = []
        self._problems = SheetStream.of(_PROBLEM_FIELDS, folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._problems.close()
        for sheets in self._tables:
            for stream in filter(None, (sheets.results, sheets.log)):
                stream.close()

    def add(self, table: AnalysedTable) -> None:
        sheets = _TableSheets()
        self._tables.append(sheets)
        _render(batch for rows in table.rows for batch in self._place(table, sheets, rows))

    def _place(self, table: AnalysedTable, sheets: _TableSheets, rows: AnalysedRows) -> Iterator[PlacedBatch]:
        """Give rows and their problems a place on the sheets. Rows without results yet are held back."""
        if rows.values is None:
            sheets.held.append(rows)
            sheets.log_rows += len(rows.block) + rows.omitted
            if sheets.log_rows > LONGEST_LOG and sum(len(each.block) for each in sheets.held) > LONGEST_LOG:
                sheets.held = [AnalysedRows.concat([each.only_problems() for each in sheets.held])]
                if len(sheets.held[0].block) > LONGEST_LOG // 2:
                    yield from self._place_log(table, sheets)
        else:
            if rows.pooled or sheets.log:
                yield from self._place_log(table, sheets)
            yield from self._place_results(table, sheets, rows)
        if len(problems := rows.status.problems):
            linked = problems[: max(MOST_LINKS - self._problems.rows, 0)]
            sheets.linked += zip(linked["position"].to_pylist(), linked["index"].to_pylist(), strict=True)
            yield from self._problems.cut(_problem_columns(problems))

    def _place_log(self, table: AnalysedTable, sheets: _TableSheets) -> Iterator[PlacedBatch]:
        """Place the rows that were held until it was known whether they are pooled."""
        while sheets.held:
            rows = sheets.held.pop(0)
            if sheets.log_rows > LONGEST_LOG:
                rows = rows.only_problems()
            rows = replace(rows, block=rows.block.plain())
            at_fault = _at_fault(rows.block, rows.status.all_problems)
            rows = replace(rows, block=_to_be_passed_on(rows, table.logged))
            columns = [
                *rows.block.columns,
                rows.column(STATUS),
                rows.column(NOTE),
                rows.block.lines.labels.to_numpy(float),
            ]
            if not sheets.log:
                sheets.log_places = {index: place for place, index in enumerate(table.logged.columns)}
                own = [table.read_columns[index] for index in table.logged.columns]
                fields = [*_fields(own, rows, (STATUS, NOTE)), _ADDRESS]
                sheets.log = SheetStream.of(fields, self._folder, columns)
                sheets.log.add_page()
            sheets.log.positions.append(rows.block.positions)
            yield from sheets.log.cut(
                columns, {place: at_fault[index] for index, place in sheets.log_places.items() if index in at_fault}
            )

    def _place_results(self, table: AnalysedTable, sheets: _TableSheets, rows: AnalysedRows) -> Iterator[PlacedBatch]:
        columns = [*rows.block.columns, *map(rows.column, table.results)]
        is_live = self._formulas and bool(table.analysis.editable)
        groups = rows.groups(table.keys) if is_live and table.source is not None else None
        if groups:
            columns.append(groups.codes + 1.0)
        if not sheets.results:
            fields = _fields(table.columns, rows, [replace(each, help=table.help_of(each)) for each in table.results])
            if groups:
                fields.append(SheetColumn(live.GROUP, ResultStyle.WHOLE, "For the formulas.", hidden=True))
            sheets.results = SheetStream.of(fields, self._folder, columns)
        stream = sheets.results
        by_name = live.formulas(table, rows, groups, stream.rows, stream.capacity) if is_live else {}
        indexes = {result.name: index for index, result in enumerate(table.results, len(table.columns))}
        formulas = {index: by_name[name] for name, index in indexes.items() if name in by_name}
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
        for sheets, title in zip(self._tables, titles, strict=True):
            if sheets.log and sheets.log_rows > LONGEST_LOG:
                _say_it_is_partial(sheets.log, sheets.log_rows)
            sheets.name_pages(name, title)
        for sheets, each in zip(self._tables, summaries, strict=True):
            if sheets.results:
                keys = max(each.chosen_labels or each.table.names or each.table.labels[:1], default=0) + 1
                assembler.add_stream(sheets.results, hide_empty=bool(sheets.log), keys=keys)
        sheet = assembler.add_prose("Summary", summary.WIDTHS)
        sheet.sheet.activate()
        _add_problems(assembler, self._problems, [link for sheets in self._tables for link in sheets.links()])
        for sheets in self._tables:
            if sheets.log:
                assembler.add_stream(sheets.log)
        method.write(assembler.add_prose("Method", method.WIDTHS), summaries, facts, parts, self._formulas)
        pages = [
            (", ".join(filter(None, [facts.get("File"), title and f"sheet {title}"])), self._page_of(each))
            for each, title in zip(summaries, titles, strict=True)
        ]
        summary.write(sheet, ChartDrawer(assembler.workbook, assembler.add_sheet(DATA_SHEET)), pages)
        assembler.save(stream, OutputKind.RESULT)

    def _page_of(self, table: TableSummary) -> Page:
        page = page_of(table)
        stale = "This page does not follow changes that are made in the results."
        return replace(page, assumed=[*page.assumed, stale]) if self._formulas else page


def write_problems(stream: BinaryIO, folder: Path | None, tables: Iterable[pa.Table]) -> None:
    """Write a workbook that has only the Problems sheet."""
    problems = SheetStream.of([replace(each, link=False) for each in _PROBLEM_FIELDS], folder)
    assembler = WorkbookAssembler()
    problems.add_page()
    try:
        _render(batch for table in tables for batch in problems.cut(_problem_columns(table)))
        _add_problems(assembler, problems)
        assembler.save(stream, OutputKind.PROBLEMS)
    finally:
        problems.close()


def _add_problems(assembler: WorkbookAssembler, problems: SheetStream, links: Sequence[str] = ()) -> None:
    name = sheet_names()
    for page in problems.pages:
        page.name = name("Problems")
    assembler.add_stream(problems, links=links)


def _to_be_passed_on(rows: AnalysedRows, logged: Logged) -> Block:
    """Return the columns that enter a number, with an id only where it names a problem or a discordant specimen."""
    is_named = np.isin(rows.status.status, (Status.WARNING, Status.ERROR)) | rows.block.flagged(Mark.DISCORDANT)
    columns = (
        text.where(is_named, cells.to_text(column), None) if index in logged.private else column
        for index, column in enumerate(rows.block.columns)
    )
    return replace(rows.block, columns=tuple(columns)).rearranged(logged.columns)


def _say_it_is_partial(log: SheetStream, rows: int) -> None:
    """Add a last column to the Input sheet, whose header says why it lacks most rows."""
    notice = f"The input has {rows:,} rows, so this sheet holds only the rows with problems."
    log.fields = [*log.fields, SheetColumn(notice, ResultStyle.TEXT, widest=110)]
    log.pages = [replace(page, widths=np.append(page.widths, len(notice))) for page in log.pages]


def _render(placed: Iterable[PlacedBatch]) -> None:
    """Render batches on several threads, and add each to its page in order."""
    pages: deque[SheetPage] = deque()

    def batches() -> Iterator[RowBatch]:
        for page, batch in placed:
            pages.append(page)
            yield batch

    for rendered in in_order(grids.render, batches()):
        pages.popleft().append(rendered)


def _fields(columns: Sequence[OwnColumn], rows: AnalysedRows, results: Sequence[Result]) -> list[SheetColumn]:
    fields = []
    for own, column in zip(columns, rows.block.columns, strict=True):
        found = grids.own_field(own.header, column[:_SAMPLE_ROWS], own.holds_an_input, own.decimal_point)
        fields.append(replace(found, hidden=own.hidden))
    for result in results:
        figures = result.style is not ResultStyle.TEXT
        widest = 110 if result == MEANING else 80
        fields.append(SheetColumn(result.name, result.style, result.help, figures=figures, widest=widest))
    return fields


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
