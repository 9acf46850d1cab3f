"""A second table that gives further inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.inputs import keys
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.table import Block, Index, Mark, Marks, rows_at_once


@dataclass(frozen=True)
class Partner:
    rows: Block  # without the columns that it is matched on
    keys: tuple[pa.Array, ...] = ()  # those columns
    on: tuple[int, ...] = ()  # the first table's columns that they are matched with
    counts_once: bool = False  # whether its rows hold the output, so that each counts once, matched or not

    @cached_property
    def _lookup(self) -> tuple[Index, Integers, Integers]:
        """Return the distinct keys, and for each its first row and how many rows have it. The last is for no match."""
        codes, distinct = pd.factorize(_joined(self.keys).to_pandas())
        named = np.flatnonzero(codes >= 0)[::-1]
        firsts = np.zeros(len(distinct) + 1, int)
        firsts[codes[named]] = named
        return pd.Index(distinct, dtype=object), firsts, np.bincount(codes[named], minlength=len(firsts))

    def join(self, block: Block) -> Iterator[Block]:
        """Put the partner's columns beside the block's: the matching row, or else each row in turn."""
        if not self.on:
            pairs, step = len(block) * len(self.rows), rows_at_once(block.longest_row + self._longest_row)
            for start in range(0, max(pairs, 1), step):
                mine, theirs = np.divmod(np.arange(start, min(start + step, pairs)), len(self.rows))
                yield self._beside(copied(block, mine), pa.array(theirs), {})
            return
        yield from map(self._matched, block.split(rows_at_once(self._longest_row)))

    @cached_property
    def _longest_row(self) -> int:
        return self.rows.longest_row

    def _matched(self, block: Block) -> Block:
        distinct, firsts, counts = self._lookup
        names = _joined([block.cells(place) for place in self.on]).dictionary_encode(null_encoding="encode")
        codes = distinct.get_indexer(pd.Index(names.dictionary.to_pylist(), dtype=object))[names.indices.to_numpy()]
        matches = counts[codes].clip(0, 1) if self.counts_once else counts[codes]
        return self._beside(
            block, pa.array(firsts[codes], mask=matches != 1), {(Mark.MATCHES, None): pa.array(matches)}
        )

    def alone(self, width: int) -> Block:
        """Return the partner's rows beside empty columns of the first table, of which only its keys are filled."""
        columns = [text.nulls(len(self.rows))] * width
        for place, key in zip(self.on, self.keys, strict=False):
            columns[place] = key
        block = replace(self.rows, columns=tuple(columns), marks={})
        alone: Marks = {(Mark.PARTNER_ALONE, None): pa.array(np.ones(len(block), bool))}
        return self._beside(block, pa.array(np.arange(len(block))), alone)

    def _beside(self, block: Block, theirs: pa.Array, marks: Marks) -> Block:
        width = len(block.columns)
        moved = {(mark, width + (place or 0)): values.take(theirs) for (mark, place), values in self.rows.marks.items()}
        return Block(
            block.columns + tuple(column.take(theirs) for column in self.rows.columns),
            block.lines,
            block.positions,
            {**block.marks, **moved, **marks, (Mark.PARTNER, None): theirs},
        )


def _joined(columns: Sequence[pa.Array]) -> pa.Array:
    """Return one text for each row's keys, or null where any is empty."""
    return text.join(*(keys.encode(column).dictionary_decode() for column in columns), separator="\x1f")


def copied(block: Block, rows: Integers) -> Block:
    """Return those rows, some perhaps several times, each remembering the row that it came from."""
    return block[rows].marked({(Mark.ORIGIN, None): pa.array(block.origins[rows])})
