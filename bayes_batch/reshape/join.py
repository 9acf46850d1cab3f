"""Each row put beside the row of a second table that has its keys.

region  test      region  prevalence        region  test  prevalence
South   A     +   North   1%           ->   South   A     2%
                  South   2%
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.problems import rules
from bayes_batch.tables import keys, text
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.block import Block, Index, concat
from bayes_batch.tables.table import BLOCK_ROWS, Table, TableColumn, rows_at_once


@dataclass(frozen=True)
class Lookup:
    """A second table, ready for its rows to be found by their keys."""

    columns: tuple[TableColumn, ...]  # all but the keys
    rows: Block  # likewise
    keys: tuple[pa.Array, ...]
    distinct: Index
    firsts: Integers  # for each distinct key its first row, and last that of no key
    counts: Integers  # likewise, how many rows have it
    notices: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, key_indexes: Sequence[int]) -> "Lookup":
        rows = concat(table.blocks)
        added = [index for index in range(len(table.columns)) if index not in key_indexes]
        own = tuple(rows.cells(index) for index in key_indexes)
        codes, distinct = pd.factorize(_as_one(own).to_pandas()) if own else (np.zeros(0, int), pd.Index([]))
        named = np.flatnonzero(codes >= 0)[::-1]
        firsts = np.zeros(len(distinct) + 1, int)
        firsts[codes[named]] = named
        counts = np.bincount(codes[named], minlength=len(firsts))
        columns = tuple(table.columns[index] for index in added)
        names = pd.Index(distinct, dtype=object)
        return cls(columns, rows.rearranged(added), own, names, firsts, counts, table.notices)


def join(table: Table, second: Lookup, on: Sequence[int], several_may_match: bool = False) -> Table:
    """Add the second table's columns. A row needs exactly one match, or with `several_may_match` at least one."""
    step = rows_at_once(second.rows.longest_row)

    def joined(block: Block) -> Block:
        names = _as_one([block.cells(index) for index in on]).dictionary_encode(null_encoding="encode")
        codes = second.distinct.get_indexer(pd.Index(names.dictionary.to_pylist(), dtype=object))[
            names.indices.to_numpy()
        ]
        counts, theirs = second.counts[codes], second.rows[second.firsts[codes]]
        if (unmatched := counts == 0 if several_may_match else counts != 1).any():
            kept = pa.array(np.arange(len(block)), mask=unmatched)
            lines = replace(theirs.lines, rows=pd.Index(np.where(unmatched, -1, theirs.lines.rows)))
            theirs = replace(theirs, columns=tuple(column.take(kept) for column in theirs.columns), lines=lines)
        return block.flagging(rules.NO_MATCH, unmatched, on[0], text.digits(counts)).beside(theirs)

    return table.mapped(
        lambda blocks: (joined(part) for block in blocks for part in block.split(step)),
        (*table.columns, *second.columns),
    )


def with_second_rows(table: Table, second: Lookup, on: Sequence[int]) -> Table:
    """Return a joined table followed by each row of the second, beside only its keys."""
    width = len(table.columns) - len(second.columns)
    own = Block(second.keys, second.rows.lines).rearranged([on.index(at) if at in on else None for at in range(width)])

    def extended(blocks: Iterable[Block]) -> Iterator[Block]:
        yield from blocks
        yield from own.beside(second.rows).split(BLOCK_ROWS)

    return table.mapped(extended)


def _as_one(columns: Sequence[pa.Array]) -> pa.Array:
    """Return one text for each row's keys, or null where any is empty."""
    return text.join(*(keys.encode(column).dictionary_decode() for column in columns), separator="\x1f")
