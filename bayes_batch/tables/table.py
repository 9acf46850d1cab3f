"""A table as a stream of blocks of rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from bayes_batch.tables.block import Block, Origin, concat

HEAD_ROWS = 100_000  # the rows that a table's units are first settled from
BLOCK_ROWS = 50_000  # enough to hide the cost of a call, and few enough for the CPU's cache
BLOCK_BYTES = 2**24  # Wide rows make shorter blocks. The head, and the rows looked back on, take twice this.


@dataclass(frozen=True)
class TableColumn:
    header: str  # as written: it may be empty or repeated
    origin: Origin
    letter: str | None = None
    hidden: bool = False
    format_unit: str | None = None  # what its cells' format shows beside their numbers, if that is not understood
    is_added: bool = False  # by this program, as `file` and `period` are
    in_index: bool = False  # of a frame
    stacked: tuple["TableColumn", ...] = ()  # the columns of several tables that it is made of
    position: int | None = None  # among the columns of its own frame


@dataclass(frozen=True)
class Table:
    columns: tuple[TableColumn, ...]
    blocks: Iterable[Block]  # all the rows. They may be read only once
    first_blocks: Iterable[Block]  # the first of them, for the head. They may be read again
    is_sampled: bool = False  # whether those leave rows out, even if they are read to their end
    above: Sequence[Block] = ()  # the rows before these, where the table is a part of a longer one
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Sequence[TableColumn], blocks: Iterable[Block]) -> "Table | None":
        """Return the table, unless it has no rows."""
        stream = _Stream(iter(blocks))
        return cls(tuple(columns), stream.once(), stream) if next(iter(stream), None) else None

    @classmethod
    def whole(cls, columns: Sequence[TableColumn], block: Block) -> "Table":
        return cls(tuple(columns), [block], [block])

    @property
    def origin(self) -> Origin:
        return self.columns[0].origin

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @cached_property
    def _head(self) -> tuple[Block, bool]:
        seen, is_all = _first(iter(self.first_blocks))
        *earlier, last = seen
        if not is_all:
            last = last[: HEAD_ROWS - sum(map(len, earlier))]
        return concat([*earlier, last]).plain(), is_all and not self.is_sampled

    @property
    def head(self) -> Block:
        return self._head[0]

    @property
    def head_is_all(self) -> bool:
        return self._head[1]

    def mapped(
        self, change: Callable[[Iterable[Block]], Iterable[Block]], columns: Sequence[TableColumn] = ()
    ) -> "Table":
        """Return the table that a lazy change to its blocks makes, perhaps with other columns."""
        first_blocks = _Again(change, self.first_blocks)
        columns = tuple(columns) or self.columns
        return replace(self, columns=columns, blocks=change(self.blocks), first_blocks=first_blocks)

    def looking_back(self, change: Callable[[Block, Sequence[Block]], Block], rows: int = 1) -> "Table":
        """Return the table with each block changed, given up to so many changed rows above it in the same file."""

        def changed(blocks: Iterable[Block]) -> Iterator[Block]:
            above = self.above
            for block in blocks:
                above = [each for each in last_rows(above, rows) if block.lines.origins[0] in each.lines.origins]
                if len(block):
                    block = change(block, above)
                yield block
                above = [*above, block]

        return self.mapped(changed)


@dataclass(frozen=True)
class _Stream:
    """Blocks that are read once. Those that are looked at before then are kept."""

    rest: Iterator[Block]
    seen: list[Block] = field(default_factory=list)

    def __iter__(self) -> Iterator[Block]:
        yield from self.seen
        for block in self.rest:
            self.seen.append(block)
            yield block

    def once(self) -> Iterator[Block]:
        yield from self.seen
        yield from self.rest


@dataclass(frozen=True)
class _Again:
    """Changed blocks that can be gone through more than once."""

    change: Callable[[Iterable[Block]], Iterable[Block]]
    blocks: Iterable[Block]

    def __iter__(self) -> Iterator[Block]:
        return iter(self.change(self.blocks))


def _first(blocks: Iterator[Block]) -> tuple[list[Block], bool]:
    """Take the blocks of a head from a stream, and tell whether they are all."""
    seen, rows, size = [], 0, 0
    for block in blocks:
        seen.append(block)
        rows += len(block)
        size += block.size
        if rows >= HEAD_ROWS or size > 2 * BLOCK_BYTES:
            return seen, False
    return seen, True


def last_rows(blocks: Sequence[Block], most: int) -> list[Block]:
    """Return at most so many rows from the end of the blocks, and fewer where they are wide."""
    kept, rows, size = [], 0, 0
    for block in filter(len, reversed(blocks)):
        if rows >= most or size >= 2 * BLOCK_BYTES:
            break
        rows += len(block)
        kept.append(block[rows - most :] if rows > most else block)
        if rows < most:
            size += block.size
    return kept[::-1]


def rows_at_once(row_bytes: float, most: int = BLOCK_ROWS) -> int:
    return int(np.clip(BLOCK_BYTES // max(row_bytes, 1), 1, most))


def distinct_names(headers: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """Name the empty headers, and number the repeated ones.

    >>> distinct_names(["a", "", "a", "a_2"])
    ['a', 'column_2', 'a_3', 'a_2']
    """
    names, used, written = [], set(taken), set(headers)
    for index, header in enumerate(headers, 1):
        name = stem = header if header.strip() else f"column_{index}"
        copy = 1
        while name in used or (name != header and name in written):
            copy += 1
            name = f"{stem}_{copy}"
        used.add(name)
        names.append(name)
    return names


@cache
def column_letter(index: int) -> str:
    """Return a spreadsheet's name for the column at `index`, from 0."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
