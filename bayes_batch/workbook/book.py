"""A result workbook, put together from the outcomes of its tables."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import GROUP, Result, Style
from bayes_batch.analyses.pooling import Pooling
from bayes_batch.inputs.columns import Kind
from bayes_batch.inputs.findings import PROBLEM_COLUMNS, WHOLE_ROW
from bayes_batch.inputs.rules import Status
from bayes_batch.parallel import in_order
from bayes_batch.plans.plan import MEANING, NOTE, STATUS, Outcome, Plan
from bayes_batch.plans.tally import Tally
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Mask, one_piece
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import grids, live, method, summary
from bayes_batch.workbook.binder import Binder, sheet_names
from bayes_batch.workbook.grids import Field, Rows
from bayes_batch.workbook.package import Product
from bayes_batch.workbook.streams import Page, Stream

MOST_LINKS = 65_000  # Excel takes 65,530 on a sheet
_SAMPLE = 2000
_PROBLEM_FIELDS = [
    Field(name, figures=name == "row", link=name == "cell", widest=80 if name == "message" else 32)
    for name in PROBLEM_COLUMNS
]


@dataclass
class _Table:
    tally: Tally
    results: Stream | None = None
    log: Stream | None = None
    faults: list[tuple[int, int]] = field(default_factory=list)  # the position and place of each linked problem


class Book:
    def __init__(self, folder: Path | None, formulas: bool = False) -> None:
        self._folder, self._formulas = folder, formulas
        self._tables: list[_Table] = []
        self._problems = Stream.of(_PROBLEM_FIELDS, folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for stream in (self._problems, *(each for table in self._tables for each in (table.results, table.log))):
            if stream:
                stream.close()

    def add(self, tally: Tally, outcomes: Iterable[Outcome]) -> None:
        self._tables.append(table := _Table(tally))
        _render(piece for outcome in outcomes for piece in self._pieces(table, outcome))

    def _pieces(self, table: _Table, outcome: Outcome) -> Iterator[tuple[Page, Rows]]:
        plan, problems = table.tally.plan, outcome.verdict.problems
        results = (STATUS, NOTE) if outcome.is_log else plan.results
        columns = [*outcome.block.columns, *map(outcome.column, results)]
        is_live = self._formulas and bool(plan.analysis.live) and not outcome.is_log
        grouped = is_live and isinstance(plan.analysis, Pooling)
        stream = table.log if outcome.is_log else table.results
        if stream is None:
            fields = [*_own_fields(plan, outcome), *map(_result_field, results)]
            fields += [Field("group_number", Style.WHOLE, "For the formulas.", hidden=True)] * grouped
            stream = Stream.of(fields, self._folder, columns)
            table.log, table.results = (stream, table.results) if outcome.is_log else (table.log, stream)
        formulas = {}
        if is_live:
            sound = outcome.verdict.status < Status.ERROR
            found = live.formulas(plan, outcome.values, sound, stream.rows, stream.capacity)
            formulas = {
                place: found[each.header]
                for place, each in enumerate(stream.fields)
                if each.style and each.header in found
            }
            columns += [outcome.values[GROUP]] if grouped else []
        yield from stream.cut(columns, {} if outcome.pooled else _at_fault(outcome), formulas)
        if len(problems):
            linked = problems[: max(MOST_LINKS - self._problems.rows, 0)]
            table.faults += zip(linked["position"].to_pylist(), linked["place"].to_pylist(), strict=True)
            yield from self._problems.cut(_problem_columns(problems))

    def save(self, stream: BinaryIO, facts: Mapping[str, str | None]) -> None:
        binder, several = Binder(), len(self._tables) > 1
        name = sheet_names(reserved=("Summary", "Problems", "Method"))
        titles = [table.tally.plan.layout.sheet if several else None for table in self._tables]
        for table, title in zip(self._tables, titles, strict=True):
            if table.results:
                binder.add_stream(table.results, name, title or "Results", hide_empty=bool(table.log))
        tallies = [table.tally for table in self._tables]
        summary.write(binder.add_prose("Summary", summary.WIDTHS), tallies, facts.get("File"), self._formulas)
        problems_at = len(binder)
        for table, title in zip(self._tables, titles, strict=True):
            if table.log:
                binder.add_stream(table.log, name, f"Input {title or ''}")
        if self._problems.rows:
            binder.add_stream(self._problems, sheet_names(), "Problems", links=self._links(), at=problems_at)
        method.write(binder.add_prose("Method", method.WIDTHS), tallies, facts, self._formulas)
        binder.save(stream, Product.RESULT)

    def _links(self) -> list[str]:
        """Return where each problem's cell stands in this workbook. One of a whole row points at its status."""
        links = []
        for table in self._tables:
            if stream := table.log or table.results:
                status = [each.header for each in stream.fields].index(STATUS.name)
                sheets = [page.name.replace("'", "''") for page in stream.pages]
                for position, place in table.faults:
                    page, row = divmod(position, stream.capacity)
                    links.append(f"'{sheets[page]}'!{column_letter(status if place == WHOLE_ROW else place)}{row + 2}")
        return links


def write_problems(stream: BinaryIO, folder: Path | None, tables: Iterable[pa.Table]) -> None:
    """Write a workbook that has only the Problems sheet."""
    problems, binder = Stream.of([replace(each, link=False) for each in _PROBLEM_FIELDS], folder), Binder()
    problems.turn()
    try:
        _render(piece for table in tables for piece in problems.cut(_problem_columns(table)))
        binder.add_stream(problems, sheet_names(), "Problems")
        binder.save(stream, Product.PROBLEMS)
    finally:
        problems.close()


def _render(pieces: Iterable[tuple[Page, Rows]]) -> None:
    pages: deque[Page] = deque()

    def rows() -> Iterator[Rows]:
        for page, each in pieces:
            pages.append(page)
            yield each

    for rendered in in_order(grids.render, rows()):
        pages.popleft().take(rendered)


def _own_fields(plan: Plan, outcome: Outcome) -> list[Field]:
    bindings = plan.layout.bindings.values()
    inputs = {each.place for each in bindings if each.column.kind not in (Kind.RESULT, Kind.STEP, Kind.INTERVAL)}
    return [
        replace(
            grids.own_field(header, column[:_SAMPLE], index in inputs, place.has_decimal_point), hidden=place.hidden
        )
        for index, (header, place, column) in enumerate(
            zip(plan.headers, plan.layout.places, outcome.block.columns, strict=True)
        )
    ]


def _result_field(result: Result) -> Field:
    widest = 110 if result == MEANING else 80
    return Field(result.name, result.style, result.help, figures=result.style is not Style.TEXT, widest=widest)


def _at_fault(outcome: Outcome) -> dict[int, Mask]:
    problems, marked = outcome.verdict.faults, {}
    if len(problems):
        rows, places = (problems["position"].to_numpy() - outcome.block.positions[0], problems["place"].to_numpy())
        for place in set(np.unique(places).tolist()) - {WHOLE_ROW}:
            marked[place] = np.zeros(len(outcome.block), bool)
            marked[place][rows[places == place]] = True
    return marked


def _problem_columns(problems: pa.Table) -> list[pa.Array]:
    columns = {name: one_piece(problems[name]) for name in PROBLEM_COLUMNS}
    columns["cell"] = columns["cell"].fill_null(text.join("row ", columns["row"].cast(text.TEXT)))
    return list(columns.values())
