"""A table as a stream of blocks of rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Integers, Mask, select, to_mask

HEAD_ROWS = 100_000  # what is settled for a whole table is settled from these
BLOCK_ROWS = 50_000  # enough to hide the cost of a call, and few enough to stay in the cache
REACH = 100_000  # how many rows above a block are at hand, to tell a total by
BLOCK_BYTES = 2**24  # a block has fewer rows where they are wide, and the head and the reach a few times this
Index: TypeAlias = "pd.Index[Any]"


class Mark(Enum):
    """A fact about a row that its cells do not hold."""

    FIELDS = auto()  # how many fields the row has, where that is the wrong number
    SWALLOWED = auto()  # per column: the cell is quoted, and seems to hold further rows
    PART = auto()  # the file of a data set that the row is from
    ORIGIN = auto()  # the position of the row that this one is a copy of
    PARTNER = auto()  # the row of the second table that it was joined with
    MATCHES = auto()  # how many rows of the second table have its key
    MERGED = auto()  # per column: the cell is merged with the one above
    MERGED_ACROSS = auto()  # per column: the cell is merged with one beside it
    HEADER_AGAIN = auto()
    OTHER_HEADER = auto()  # the row of the second, different header that this row is under
    TOTAL = auto()  # which kind of total the row is
    PARTNER_ALONE = auto()  # the row is one of the second table's, with none of the first's
    FILLED = auto()  # per column: the cell, or the last one above it that is not empty


Marks: TypeAlias = Mapping[tuple[Mark, Any], pa.Array]  # by mark and column, which is None for the whole row


@dataclass(frozen=True)
class Block:
    """Some rows of a table."""

    columns: tuple[pa.Array, ...]
    lines: Index  # what the user calls each row: its number in a file, its label in a frame
    positions: Index  # each row's place in its table, from 0
    marks: Marks = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Integers) -> "Block":
        marks = {key: select(mark, rows) for key, mark in self.marks.items()}
        columns = tuple(select(column, rows) for column in self.columns)
        return Block(columns, self.lines[rows], self.positions[rows], marks)

    def mark(self, mark: Mark, column: int | None = None) -> pa.Array | None:
        return self.marks.get((mark, column))

    def cells(self, column: int) -> pa.Array:
        """Return a column as it is read, which differs from how it is written where it is filled down."""
        return self.marks.get((Mark.FILLED, column), self.columns[column])

    @property
    def origins(self) -> Integers:
        mark = self.mark(Mark.ORIGIN)
        return (self.positions if mark is None else mark).to_numpy()

    def marked(self, marks: Marks) -> "Block":
        return replace(self, marks={**self.marks, **marks})

    def keeping(self, places: Sequence[int]) -> "Block":
        """Return the block with only those columns."""
        moved: dict[int | None, int | None] = {None: None} | {old: new for new, old in enumerate(places)}
        marks = {(mark, moved[place]): values for (mark, place), values in self.marks.items() if place in moved}
        return replace(self, columns=tuple(self.columns[place] for place in places), marks=marks)

    def flagged(self, mark: Mark, column: int | None = None) -> Mask:
        flags = self.mark(mark, column)
        return np.zeros(len(self), bool) if flags is None else to_mask(flags)

    def merged(self, column: int) -> Mask:
        return self.flagged(Mark.MERGED, column)

    @property
    def size(self) -> int:
        """Return how many bytes its cells take."""
        return sum(column.nbytes for column in self.columns)

    @property
    def longest_row(self) -> int:
        """Return how many bytes a row takes at most."""
        return sum(cells.longest(column) for column in self.columns)

    def split(self, rows: int) -> Iterator["Block"]:
        if len(self) <= rows:
            return iter([self])
        return (self[start : start + rows] for start in range(0, len(self), rows))


def concat(blocks: Sequence[Block]) -> Block:
    first, *rest = blocks
    if not rest:
        return first
    types = {key: mark.type for block in blocks for key, mark in block.marks.items()}
    return Block(
        tuple(cells.concat(parts) for parts in zip(*(block.columns for block in blocks), strict=True)),
        first.lines.append([block.lines for block in rest]),
        first.positions.append([block.positions for block in rest]),
        {
            key: cells.concat([b.marks[key] if key in b.marks else pa.nulls(len(b), kind) for b in blocks])
            for key, kind in types.items()
        },
    )


def rows_at_once(row_bytes: float) -> int:
    return int(np.clip(BLOCK_BYTES // max(row_bytes, 1), 1, BLOCK_ROWS))


def within_reach(blocks: Sequence[Block]) -> list[Block]:
    """Return the last `REACH` rows of some blocks."""
    kept, rows, size = [], 0, 0
    for block in reversed(blocks):
        if len(block) and rows < REACH and size < 2 * BLOCK_BYTES:
            size += block.size
            kept.append(block[max(rows + len(block) - REACH, 0) :] if rows + len(block) > REACH else block)
            rows += len(block)
    return kept[::-1]


def numbered(blocks: Iterable[Block], start: int = 0) -> Iterator[Block]:
    """Give the rows their positions in the stream."""
    for block in blocks:
        yield replace(block, positions=pd.RangeIndex(start, start + len(block)))
        start += len(block)


def peek(blocks: Iterator[Block]) -> tuple[Block | None, bool, Iterator[Block]]:
    """Return the head of a stream if it has a row, whether that is all of it, and the whole stream again."""
    seen: list[Block] = []
    rows = size = 0
    for block in blocks:
        seen.append(block)
        rows, size = rows + len(block), size + block.size
        if rows >= HEAD_ROWS or size > 2 * BLOCK_BYTES:
            return next(concat(seen).split(HEAD_ROWS)), False, chain(seen, blocks)
    return concat(seen) if seen else None, True, iter(seen)


class Formats(Enum):
    """What is known of how a table's numbers were shown to their writer."""

    KNOWN = "known"  # text, or a workbook whose percent formats were read
    UNREADABLE = "unreadable"  # a workbook whose formats cannot be read
    LOST = "lost"  # a frame or a Parquet file, which may have come from either


@dataclass(frozen=True)
class Origin:
    """Where a table is from."""

    file: str | None = None  # None for a frame
    sheet: str | None = None
    separator: str | None = None
    formats: Formats = Formats.KNOWN
    sha256: str | None = None  # of a file that has been read to its end
    has_bom: bool = False
    titles: tuple[str, ...] = ()  # the texts above the header
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    origin: Origin
    headers: tuple[str, ...]  # as written: some may be empty or repeated
    letters: tuple[str, ...] | None  # each column's letter in the file
    head: Block
    blocks: Iterable[Block]  # all the rows, the head's too; it may be read only once
    is_whole: bool = True  # whether the head has all the rows
    hidden: frozenset[int] = frozenset()  # the columns that its sheet hides
    format_units: Mapping[int, str] = field(default_factory=dict)  # by column, a format's text that is not understood


def distinct_names(headers: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """Name the empty headers, and number the repeated ones.

    >>> distinct_names(["a", "", "a", "a_2"])
    ['a', 'column_2', 'a_3', 'a_2']
    """
    names, used, written = [], set(taken), set(headers)
    for place, header in enumerate(headers, 1):
        name = stem = header if header.strip() else f"column_{place}"
        copy = 1
        while name in used or (name != header and name in written):
            copy += 1
            name = f"{stem}_{copy}"
        used.add(name)
        names.append(name)
    return names


def column_letter(index: int) -> str:
    """Return a spreadsheet's name for the column at `index`, from 0."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
