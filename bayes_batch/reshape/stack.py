"""Several tables as one, each under the last.

machine  output     output  machine        machine  output  file
A        10      +  20      B         ->   A        10      mon.csv
                                           B        20      tue.csv
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from bayes_batch.tables import cells, coded, table, text
from bayes_batch.tables.block import Block, Origin
from bayes_batch.tables.table import Table, TableColumn, distinct_names

SAMPLE_ROWS = 5000  # that are kept of a part that is to be read again


@dataclass(frozen=True)
class Part:
    """One table of a stack, which need not be in memory."""

    name: str
    columns: tuple[TableColumn, ...]
    keys: tuple[Hashable, ...]  # what each column is. Those of one key become one column
    sample: Block  # its first rows
    read: Callable[[], Iterable[Block]] | None  # gives all its rows, unless the sample is all
    added: Mapping[str, str | None]  # columns that have one value for the whole part, such as `file`
    size: int = 0  # of its file
    like: Origin | None = None  # the first part of its data set that has the same columns

    @property
    def first_rows(self) -> Block:
        """Return its sample, or read one if the part has not been looked into."""
        return next(iter(self.read()), self.sample) if self.read and not len(self.sample) else self.sample


@dataclass(frozen=True)
class Stack:
    """The columns of all the parts together."""

    keys: tuple[Hashable, ...]
    columns: tuple[TableColumn, ...]
    types: tuple[pa.DataType, ...]
    added: tuple[str, ...]

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Stack":
        columns = defaultdict(list)
        types = defaultdict[Hashable, set[pa.DataType]](set)
        for part in parts:
            for key, column, sample in zip(part.keys, part.columns, part.sample.columns, strict=True):
                columns[key].append(column)
                types[key] |= {coded.type_of(sample)} if part.read or sample.null_count < len(sample) else set()
        origin = replace(parts[0].columns[0].origin, sheet=None)
        added = tuple(dict.fromkeys(name for part in parts for name in part.added))
        own = [
            replace(each[0], origin=origin, hidden=any(one.hidden for one in each), stacked=tuple(each))
            for each in columns.values()
        ]
        headers = distinct_names(added, [column.header for column in own])
        own += [TableColumn(header, origin, is_added=True) for header in headers]
        return cls(tuple(columns), tuple(own), tuple(map(_common_type, types.values())), added)

    def table(self, parts: Sequence[Part]) -> Table:
        """Return the parts as one table. Its head has rows of each, as each may write numbers in its own way."""
        blocks = (block for part in parts for block in _Reading(self, part))
        if not any(part.read for part in parts):
            whole = list(blocks)
            if sum(map(len, whole)) < table.HEAD_ROWS:
                return Table(self.columns, whole, whole)
            blocks = (block for block in whole)
        parts = [part for part in parts if len(part.sample)]
        rows = max(table.HEAD_ROWS // len(parts), 1)
        return Table(
            self.columns, blocks, [block for part in parts for block in self.placed(part, [part.sample[:rows]])], True
        )

    def part(self, part: Part) -> Table:
        """Return one part with the stack's columns, as a table that another process can read."""
        blocks = _Reading(
            replace(self, columns=tuple(replace(each, stacked=()) for each in self.columns)),
            replace(part, sample=part.sample[np.arange(0)]) if part.read else part,
        )
        return Table(blocks.stack.columns, blocks, blocks)

    def placed(self, part: Part, blocks: Iterable[Block]) -> Iterator[Block]:
        indexes = [part.keys.index(key) if key in part.keys else None for key in self.keys]
        written = {
            new: (self.columns[new].header, None)
            if old is None
            else (part.columns[old].header, part.columns[old].letter)
            for new, old in enumerate(indexes)
        }
        origin = replace(part.columns[0].origin, name=part.name, columns=written)
        origin = replace(origin, like=part.like and replace(part.like, columns=written))
        for block in blocks:
            block = block.rearranged(indexes)
            columns = [
                *map(_as_type, block.columns, self.types),
                *(coded.constant(part.added.get(name), len(block)) for name in self.added),
            ]
            moved = {index: replace(each, origins=(origin,)) for index, each in block.moved.items()}
            yield replace(block, columns=tuple(columns), lines=replace(block.lines, origins=(origin,)), moved=moved)


@dataclass(frozen=True)
class _Reading:
    stack: Stack
    part: Part

    def __iter__(self) -> Iterator[Block]:
        return self.stack.placed(self.part, self.part.read() if self.part.read else [self.part.sample])


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    if types == {pa.int64(), pa.float64()}:
        return pa.float64()
    return cells.MIXED if len(types) > 1 else next(iter(types), text.TEXT)


def _as_type(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if coded.type_of(column) == kind:
        return column
    if kind == cells.MIXED:
        return cells.to_mixed(column)
    return (
        pa.nulls(len(column), kind) if column.null_count == len(column) else coded.plain(column).cast(kind, safe=False)
    )
