"""A row for each filled cell of some columns.

patient  CT   MRI        patient  test  result
A        pos  neg   ->   A        CT    pos
B             neg        A        MRI   neg
                         B        MRI   neg
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from bayes_batch.problems import rules
from bayes_batch.reshape.transpose import picked
from bayes_batch.tables import cells, text
from bayes_batch.tables.block import Block, Flags, Mark
from bayes_batch.tables.table import BLOCK_ROWS, Table, TableColumn


def unpivot(table: Table, indexes: Sequence[int], into: Sequence[str]) -> Table:
    """Return the other columns, then each cell's header and the cell. A row with no such cell stays, marked."""
    kept = [index for index in range(len(table.columns)) if index not in indexes]
    headers = pa.array([table.headers[index].strip() for index in indexes], text.TEXT)
    letters = pa.array([table.columns[index].letter for index in indexes], text.TEXT)

    def lengthened(block: Block) -> Block:
        is_taken = np.column_stack([~cells.is_empty(block.columns[index]) for index in indexes])
        is_unfilled = is_taken.sum(axis=1) == 0
        is_taken[is_unfilled, 0] = True
        rows, places = np.nonzero(is_taken)
        values = cells.concat([block.columns[index] for index in indexes]).take(places * len(block) + rows)
        long = block.rearranged(kept)[rows].flagging(Mark.UNFILLED, is_unfilled[rows])
        long = long.with_column(headers.take(pa.array(places, mask=is_unfilled[rows]))).with_column(values)
        moved = {} if letters.null_count else {len(kept) + 1: replace(long.lines, letters=letters.take(places))}
        return replace(long, moved={**long.moved, **moved})

    columns = [replace(table.columns[index], position=None, in_index=False) for index in kept]
    step = max(BLOCK_ROWS // len(indexes), 1)
    return table.mapped(
        lambda blocks: (lengthened(part) for block in blocks for part in block.split(step)),
        [*columns, *(TableColumn(header, table.origin) for header in into)],
    )


def unpivot_grid(table: Table, across: Mapping[int, str], down: Mapping[int, str], headers: Sequence[str]) -> Table:
    """Return the cells in some columns and rows of a short table, each after the labels of both."""
    rows, indexes = zip(*product(down, across), strict=True)
    counts, addresses = picked(table, rows, indexes)
    labels = [
        pa.array([side[each] for each in places], text.TEXT) for side, places in ((across, indexes), (down, rows))
    ]
    flags: Flags = {
        (rule, None): each.take(list(rows)) for (rule, _), each in table.head.flags.items() if rule is rules.RAGGED
    }
    return Table.whole(
        [TableColumn(header, table.origin) for header in headers], Block((*labels, counts), addresses, flags=flags)
    )
