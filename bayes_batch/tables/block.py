"""Some rows of a table, each of which knows where its user wrote it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from math import ceil
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.problems.rules import Rule
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Integers, Mask, select, to_mask

Index: TypeAlias = "pd.Index[Any]"


class Mark(Enum):
    """What is known of a row, and is no problem of its own."""

    HIDDEN = auto()
    EARLIER = auto()  # than --last, so that it serves only as a baseline
    ABOVE_THE_CUT = auto()  # it is the last of a range that has further rows below it
    INVALID = auto()  # a specimen or a part with no valid result
    DISCORDANT = auto()  # a specimen on which two tests disagree
    UNFILLED = auto()  # it has no cell in the columns that were unpivoted
    TOTAL_AGREES = auto()
    TOTAL_DIFFERS = auto()
    BELOW_TOTAL = auto()
    LOOKS_SUMMED = auto()
    SAYS_TOTAL = auto()  # beside a name, although it is no sum


Flags: TypeAlias = Mapping[tuple[Rule | Mark, int | None], pa.Array]


class CellFormats(Enum):
    """What is known of how a table's numbers were shown to their writer."""

    KNOWN = "known"  # text, or a workbook whose percent formats were read
    UNKNOWN = "unknown"  # an xls, xlsb or ods workbook, or a frame or Parquet file that may have come from a workbook


@dataclass(frozen=True)
class Origin:
    """The file, sheet or frame that some rows are from."""

    file: str | None = None  # None for a frame
    sheet: str | None = None
    is_second: bool = False  # whether it is the table of --with
    name: str | None = None  # what a message calls it, where a table has rows from several
    separator: str | None = field(default=None, compare=False)
    has_bom: bool = field(default=False, compare=False)
    from_1904: bool = field(default=False, compare=False)  # whether its workbook counts days from that year
    formats: CellFormats = field(default=CellFormats.KNOWN, compare=False)
    titles: tuple[str, ...] = field(default=(), compare=False)  # the texts above the header
    header_row: int = field(default=1, compare=False)  # its number, or that of the row of units below it
    # By column of a stack of tables, the header and the letter that this one has for it.
    columns: Mapping[int, tuple[str, str | None]] = field(default_factory=dict, compare=False)
    like: "Origin | None" = field(default=None, compare=False)  # an earlier part of its data set, with the same columns

    @property
    def writer(self) -> "Origin":
        """Return the origin whose way of writing numbers and dates these rows have."""
        return self.like or self


@dataclass(frozen=True)
class Addresses:
    """Where some cells stand in the user's tables."""

    labels: Index  # what the user calls each row: its number in a file, its label in a frame
    rows: Index  # each row's position in its own table, from 0. It is -1 where a join found no row
    origins: tuple[Origin, ...]
    which: Integers | None = None  # each row's origin, where there are several
    letters: pa.Array | None = None  # each cell's column, where the table was on its side

    @classmethod
    def of(cls, labels: Index, origin: Origin, first_row: int = 0) -> "Addresses":
        return cls(labels, pd.RangeIndex(first_row, first_row + len(labels)), (origin,))

    def __getitem__(self, rows: slice | Integers) -> "Addresses":
        which, letters = (None if each is None else select(each, rows) for each in (self.which, self.letters))
        return Addresses(self.labels[rows], self.rows[rows], self.origins, which, letters)

    def by_origin(self) -> list[tuple[Origin, slice | Integers]]:
        """Return each origin with its rows."""
        if self.which is None:
            return [(self.origins[0], slice(None))]
        order = np.argsort(self.which, kind="stable")
        found, starts = np.unique(self.which[order], return_index=True)
        return list(zip((self.origins[each] for each in found), np.split(order, starts[1:]), strict=False))

    def writers(self) -> "Addresses":
        """Return the addresses with each origin's writer in its place."""
        if not any(origin.like for origin in self.origins):
            return self
        writers = {origin.writer: 0 for origin in self.origins}
        numbers = dict(zip(writers, range(len(writers)), strict=True))
        which = self._spread([numbers[origin.writer] for origin in self.origins]) if len(writers) > 1 else None
        return replace(self, origins=tuple(writers), which=which)

    def per_row(self, texts: Sequence[str | None]) -> text.Piece | None:
        """Return for each row the text of its origin, given one for each origin."""
        return texts[0] if self.which is None else text.pick(texts, self.which)

    @property
    def has_copies(self) -> bool:
        """Tell whether a row may be a copy of the one before it."""
        return not isinstance(self.rows, pd.RangeIndex) and bool((self.rows.values[1:] == self.rows.values[:-1]).any())

    @property
    def original_rows(self) -> Integers:
        """Return a number for each row, which the copies that follow it share."""
        is_new = np.diff(self.rows, prepend=-2) != 0
        if self.which is not None:
            is_new |= np.diff(self.which, prepend=-1) != 0
        return np.cumsum(is_new | (self.letters is not None)) - 1

    def origin(self, row: int) -> Origin:
        return self.origins[0 if self.which is None else self.which[row]]

    def name(self, row: int) -> str:
        """Return what a message calls a row."""
        origin = self.origin(row)
        return f"Row {self.labels[row]}" + (f" of {origin.name}" if origin.name else "")

    @property
    def in_second_table(self) -> Mask:
        are_second = [origin.is_second for origin in self.origins]
        return self._spread(are_second) if any(are_second) else np.zeros(len(self.labels), bool)

    def _spread(self, values: Sequence[Any]) -> Any:
        """Return for each row the value of its origin, given one for each origin."""
        array = np.array(values)
        return np.full(len(self.labels), array[0]) if self.which is None else array.take(self.which)

    @classmethod
    def concat(cls, parts: Sequence["Addresses"]) -> "Addresses":
        origins = tuple(dict.fromkeys(origin for part in parts for origin in part.origins))
        which = letters = None
        if len(origins) > 1:
            numbers = {origin: np.int32(number) for number, origin in enumerate(origins)}
            which = np.concatenate([part._spread([numbers[origin] for origin in part.origins]) for part in parts])
        if any(part.letters is not None for part in parts):
            letters = pa.concat_arrays(
                [text.nulls(len(part.labels)) if part.letters is None else part.letters for part in parts]
            )
        first, *rest = parts
        labels = first.labels.append([part.labels for part in rest])
        rows = first.rows.append([part.rows for part in rest])
        return cls(labels, rows, origins, which, letters)


@dataclass(frozen=True)
class Block:
    columns: tuple[pa.Array, ...]  # as they were written
    lines: Addresses  # of the rows
    moved: Mapping[int, Addresses] = field(default_factory=dict)  # by column, where its cells are from other rows
    filled: Mapping[int, pa.Array] = field(default_factory=dict)  # by column, where empty cells stand for others
    # The problems found while the rows were read and reshaped, by rule and column (None for the whole row).
    # Each has a detail for its message in the rows that have the problem, and null in the others.
    flags: Flags = field(default_factory=dict)
    positions: Index = field(default_factory=lambda: pd.RangeIndex(0))  # in the table as it is analysed

    def __len__(self) -> int:
        return len(self.lines.labels)

    def __getitem__(self, rows: slice | Integers) -> "Block":
        distinct = {id(each): each for each in self.moved.values()}  # many columns share their addresses
        taken = {key: each[rows] for key, each in distinct.items()}
        return Block(
            tuple(select(column, rows) for column in self.columns),
            self.lines[rows],
            {index: taken[id(each)] for index, each in self.moved.items()},
            {index: select(column, rows) for index, column in self.filled.items()},
            {key: select(details, rows) for key, details in self.flags.items()},
            self.positions[rows] if len(self.positions) else self.positions,
        )

    def cells(self, index: int) -> pa.Array:
        """Return a column as it is read, which differs from how it was written where it is merged or filled down."""
        return self.filled.get(index, self.columns[index])

    def addresses(self, index: int | None) -> Addresses:
        return self.lines if index is None else self.moved.get(index, self.lines)

    def flagged(self, rule: Rule | Mark, index: int | None = None) -> Mask:
        details = self.flags.get((rule, index))
        return np.zeros(len(self), bool) if details is None else to_mask(details.is_valid())

    def flagging(self, rule: Rule | Mark, rows: Mask, index: int | None = None, detail: text.Piece = "") -> "Block":
        if not rows.any():
            return self
        return replace(self, flags={**self.flags, (rule, index): text.where(rows, detail, None)})

    def filling(self, index: int, rows: Mask, words: text.Piece | None) -> "Block":
        """Return the block with those cells of a column read as other words."""
        if not rows.any():
            return self
        return replace(self, filled={**self.filled, index: text.where(rows, words, cells.to_text(self.cells(index)))})

    def rearranged(self, indexes: Sequence[int | None]) -> "Block":
        """Return the block with those columns in that order. None is an empty column."""
        new: dict[int | None, Any] = {old: at for at, old in enumerate(indexes)} | {None: None}
        return replace(
            self,
            columns=tuple(text.nulls(len(self)) if old is None else self.columns[old] for old in indexes),
            moved={new[old]: each for old, each in self.moved.items() if old in new},
            filled={new[old]: each for old, each in self.filled.items() if old in new},
            flags={(rule, new[old]): each for (rule, old), each in self.flags.items() if old in new},
        )

    def beside(self, other: "Block") -> "Block":
        """Return the block with another's columns on its right. A problem of a whole row goes to the first of them."""
        width = len(self.columns)
        return replace(
            self,
            columns=self.columns + other.columns,
            moved={**self.moved, **{width + index: other.addresses(index) for index in range(len(other.columns))}},
            filled={**self.filled, **{width + index: each for index, each in other.filled.items()}},
            flags={**self.flags, **{(rule, width + (index or 0)): each for (rule, index), each in other.flags.items()}},
        )

    def plain(self) -> "Block":
        """Return the block with no coded column."""
        filled = {index: coded.plain(column) for index, column in self.filled.items()}
        return replace(self, columns=tuple(map(coded.plain, self.columns)), filled=filled)

    def with_column(self, column: pa.Array) -> "Block":
        return replace(self, columns=(*self.columns, column))

    def split(self, most_rows: int) -> Iterator["Block"]:
        """Cut it into blocks of about the same length."""
        if len(self) <= most_rows:
            return iter([self])
        count = ceil(len(self) / most_rows)
        rows = ceil(len(self) / count)
        return (self[start : start + rows] for start in range(0, len(self), rows))

    @property
    def size(self) -> int:
        """Return how many bytes its cells take."""
        return sum(column.nbytes for column in self.columns)

    @property
    def longest_row(self) -> int:
        """Return how many bytes a row takes at most."""
        return sum(cells.longest(column) for column in self.columns)


def concat(blocks: Iterable[Block]) -> Block:
    blocks = list(blocks)
    first, *rest = blocks
    if not rest:
        return first
    moved = dict.fromkeys(index for each in blocks for index in each.moved)
    filled = dict.fromkeys(index for each in blocks for index in each.filled)
    flags = dict.fromkeys(key for each in blocks for key in each.flags)
    return Block(
        tuple(cells.concat(parts) for parts in zip(*(each.columns for each in blocks), strict=True)),
        Addresses.concat([each.lines for each in blocks]),
        {index: Addresses.concat([each.addresses(index) for each in blocks]) for index in moved},
        {index: cells.concat([each.cells(index) for each in blocks]) for index in filled},
        {key: pa.concat_arrays([each.flags.get(key, text.nulls(len(each))) for each in blocks]) for key in flags},
        first.positions.append([each.positions for each in rest]),
    )


def numbered(blocks: Iterable[Block], start: int = 0) -> Iterator[Block]:
    """Give the rows their positions in the stream."""
    for block in blocks:
        yield replace(block, positions=pd.RangeIndex(start, start + len(block)))
        start += len(block)
