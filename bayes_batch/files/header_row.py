"""Where a table starts among the first rows of a file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from bayes_batch.spec.cell_range import CellRange
from bayes_batch.tables import cells
from bayes_batch.tables.block import Addresses, Block, Mark, Origin
from bayes_batch.tables.table import Table, TableColumn, column_letter

SEARCHED_ROWS = 50


class HeaderFit(NamedTuple):
    """How well a row would do as a header. A greater one is better."""

    complete: bool = False  # whether it names all that an analysis usually takes
    of_records: bool = False  # whether it could head specimens or parts, if its cells bear that out
    named: int = 0  # how many inputs it names


class HeaderTest(Protocol):
    @property
    def cells(self) -> CellRange:
        """Return the part of a sheet that is read."""

    def fit(self, row: Sequence[str]) -> HeaderFit: ...

    def search(self, rows: Sequence[Sequence[str]]) -> "HeaderRow": ...


@dataclass(frozen=True)
class HeaderRow:
    names: tuple[str, ...]
    fit: HeaderFit
    end: int  # how many rows come before the data
    titles: tuple[str, ...] = ()
    cells: CellRange = field(default_factory=CellRange)


@dataclass(frozen=True)
class FoundTable:
    """The likeliest header of a file or sheet, and the table under it if it has a row."""

    origin: Origin
    header: HeaderRow
    table: Table | None


def searched_rows(test: HeaderTest) -> int:
    return (test.cells.top or 0) + SEARCHED_ROWS + 1


def find(rows: Sequence[Sequence[str]], test: HeaderTest) -> HeaderRow:
    """Return the header that the range names, or else the one that the test finds within it."""
    cells = test.cells
    inside = [[""] * cells.left + list(row[cells.columns]) for row in rows[: cells.bottom]]
    if cells.top is None:
        found = test.search(inside)
    elif cells.top <= len(inside):
        found = HeaderRow(tuple(inside[cells.top - 1]), test.fit(inside[cells.top - 1]), cells.top)
    else:
        return HeaderRow((), HeaderFit(), 0)
    # The names reach as far as the rows do, so that the cells beside the range are no fields too many.
    width = max(map(len, rows[max(found.end - 1, 0) :]), default=0) if cells != CellRange() else 0
    return replace(found, names=(*found.names, *[""] * (width - len(found.names))), cells=cells)


def table_under(
    header: HeaderRow, origin: Origin, blocks: Iterable[Block], columns: Mapping[int, TableColumn] | None = {}
) -> FoundTable:
    """Return the table without its empty rows, and without the columns that have no header and no cell.

    `columns` has those of which more is known than their header. It is None where columns have no letters.
    """
    origin = replace(origin, titles=header.titles, header_row=header.end)
    described = []
    for index, name in enumerate(header.names):
        known = (columns or {}).get(index, TableColumn("", origin))
        letter = None if columns is None else column_letter(index)
        described.append(replace(known, header=name, origin=origin, letter=letter))
    if header.cells != CellRange():
        inside = range(len(described))[header.cells.columns]
        described, blocks = (
            described[header.cells.columns],
            _within(blocks, inside, header.cells.bottom) if inside else [],
        )
    table = Table.of(described, _addressed(filter(len, map(_without_empty_rows, blocks)), origin))
    return FoundTable(origin, header, table and _without_empty_columns(table))


def _within(blocks: Iterable[Block], columns: Sequence[int], bottom: int | None) -> Iterator[Block]:
    held = None
    for block in filter(len, (_without_empty_rows(each.rearranged(columns)) for each in blocks)):
        count = len(block) if bottom is None else int(np.count_nonzero(block.lines.labels <= bottom))
        if count:
            yield from [held] if held else []
            held = block[:count]
        if count < len(block):
            held = held and held.flagging(Mark.ABOVE_THE_CUT, np.arange(len(held)) == len(held) - 1)
            break
    yield from [held] if held else []


def _without_empty_columns(table: Table) -> Table:
    """Drop the columns that have no header and no cell. In a long table they stay, as a cell may yet turn up."""
    if all(header.strip() for header in table.headers) or not table.head_is_all:
        return table
    kept = [
        index
        for index, header in enumerate(table.headers)
        if header.strip() or not cells.is_empty(table.head.columns[index]).all()
    ]
    if len(kept) == len(table.columns):
        return table
    columns = [table.columns[index] for index in kept]
    return table.mapped(lambda blocks: (block.rearranged(kept) for block in blocks), columns)


def _addressed(blocks: Iterable[Block], origin: Origin) -> Iterator[Block]:
    rows = 0
    for block in blocks:
        yield replace(block, lines=Addresses.of(block.lines.labels, origin, rows))
        rows += len(block)


def _without_empty_rows(block: Block) -> Block:
    empty = np.ones(len(block), bool)
    for column in block.columns:
        empty &= cells.is_empty(column)
        if not empty.any():
            return block
    return block[np.flatnonzero(~empty)]
