"""Where a table starts among the first rows of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from bayes_batch import limits
from bayes_batch.spec.cell_range import CellRange
from bayes_batch.tables import cells
from bayes_batch.tables.block import Addresses, Block, Mark, Origin
from bayes_batch.tables.table import Table, TableColumn, column_letter

SEARCHED_ROWS = 50
_NUMBER = re.compile(r"(?!(19|20)\d\d$)-?\d[\d.,]* ?%?")  # but not a year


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

    def is_sideways(self, rows: Sequence[Sequence[str]], header: HeaderFit) -> bool: ...

    def is_units_row(self, headers: Sequence[str], row: Sequence[str]) -> bool: ...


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
    """Return a table's header, with the titles above it and any row of units below it."""
    cells = test.cells
    inside = [[""] * cells.left + list(row[cells.columns]) for row in rows[: cells.bottom]]
    if cells.top is None:
        found = _search(inside, test)
    elif cells.top <= len(inside):
        found = HeaderRow(tuple(inside[cells.top - 1]), test.fit(inside[cells.top - 1]), cells.top)
    else:
        return HeaderRow((), HeaderFit(), 0)
    # The names reach as far as the rows do, so that the cells beside the range are no fields too many.
    width = max(map(len, rows[max(found.end - 1, 0) :]), default=0) if cells != CellRange() else 0
    return replace(found, names=(*found.names, *[""] * (width - len(found.names))), cells=cells)


def _search(rows: Sequence[Sequence[str]], test: HeaderTest) -> HeaderRow:
    best = _likeliest(rows, test)
    if not best.fit.complete and (sideways := _sideways(rows, test, best.fit)):
        return sideways
    titles = _filled_cells(rows[: max(best.end - 1, 0)])
    units = rows[best.end] if best.end < len(rows) else ()
    if best.fit.named and test.is_units_row(best.names, units):
        return HeaderRow(_with_units(best.names, units), best.fit, best.end + 1, titles)
    return replace(best, titles=titles)


def _likeliest(rows: Sequence[Sequence[str]], test: HeaderTest) -> HeaderRow:
    """Return the first row that names all the inputs, else the one that names most, else the widest."""
    best = HeaderRow((), HeaderFit(), 0)
    best_rank = (HeaderFit(), 0)
    values = _recurring_cells(rows)
    widest = 0
    for number, row in enumerate(rows[:SEARCHED_ROWS]):
        limits.COLUMNS.enforce(len(row))
        filled = sum(bool(cell.strip()) for cell in row)
        fit = test.fit(row) if filled else HeaderFit()
        may_be_data = best.fit.complete or best.fit.of_records or not fit.complete
        has_values = any(map(_NUMBER.fullmatch, row)) or (filled <= widest and not values.isdisjoint(enumerate(row)))
        if may_be_data and has_values:
            fit = HeaderFit()  # a row of data, one of whose labels happens to be an input's name
        widest = max(widest, filled)
        # A complete row right under another is the header, if the other may be its row of group names.
        is_under_groups = fit > best.fit or not all(cell.strip() for cell in best.names)
        if best.fit.complete and not (fit.complete and is_under_groups):
            break
        rank = (fit, min(filled, 2))
        if fit.complete or rank > best_rank:
            best = HeaderRow(tuple(row), fit, number + 1)
            best_rank = rank
    return best


def _recurring_cells(rows: Sequence[Sequence[str]]) -> set[tuple[int, str]]:
    """Return each column and text that three or more different rows have, as they have PASS."""
    counts = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row))
    return {(index, text) for (index, text), count in counts.items() if count >= 3 and text.strip()}


def _filled_cells(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(cell for row in rows for cell in row if cell.strip())


def _sideways(rows: Sequence[Sequence[str]], test: HeaderTest, header: HeaderFit) -> HeaderRow | None:
    """Return a header without names, above all the rows, if their first column names the inputs."""
    filled = [[index for index, cell in enumerate(row) if cell.strip()] for row in rows]
    first = min((indexes[0] for indexes in filled if len(indexes) > 1), default=None)
    if first is None:
        return None
    start = next(number for number, indexes in enumerate(filled) if indexes and indexes[-1] > first)
    if not test.is_sideways([row[first:] for row in rows[start:]], header):
        return None
    return HeaderRow(("",) * len(rows[start]), HeaderFit(named=2), start, _filled_cells(rows[:start]))


def _with_units(names: Sequence[str], units: Sequence[str]) -> tuple[str, ...]:
    """Fold a row of units into the header. A unit under no name belongs to the name on its left."""
    folded, last = [], ""
    for name, written in zip(names, [*units, *[""] * len(names)], strict=False):
        unit = "" if written == name else written.strip(" ()[]-")
        last = name or last
        folded.append(f"{last} ({unit})" if unit and last else name or unit)
    return tuple(folded)


def table_under(
    header: HeaderRow, origin: Origin, blocks: Iterable[Block], columns: Mapping[int, TableColumn] | None = {}
) -> FoundTable:
    """Return the table without its empty rows, and without the columns that have no header and no cell.

    `columns` has those of which more is known than their header. It is None where columns have no letters.
    """
    origin = replace(origin, titles=header.titles)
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
