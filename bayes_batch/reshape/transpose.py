"""A table on its side, stood upright.

Vendor   Alder  Birch        Vendor  Output  Defects
Output   1000   2000    ->   Alder   1000    30
Defects  30     20           Birch   2000    20
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.tables import cells, text
from bayes_batch.tables.block import Addresses, Block, Mark
from bayes_batch.tables.table import Table, TableColumn

# A column of the new table: its header, the row that it was, and the column that each of its cells was in.
Line: TypeAlias = tuple[str, int, Sequence[int | None]]


def transpose(table: Table, lines: Sequence[Line]) -> Table:
    """Return the upright table. The old one must be short enough to be all in its head."""
    block, columns, moved = table.head, [], {}
    flags: dict[tuple[Rule | Mark, int | None], pa.Array] = {}
    for index, (_, row, indexes) in enumerate(lines):
        column, moved[index] = picked(table, [row] * len(indexes), indexes)
        columns.append(column)
        for (rule, old), details in block.flags.items():
            if rule is rules.RAGGED and details[row].is_valid:
                flags[rule, index] = details.take([row] * len(indexes))
            elif (
                isinstance(rule, Rule) and old in indexes and details[row].is_valid
            ):  # a cell that is merged has no one place
                flags[rules.MERGED_ACROSS, index] = text.pick([None, ""], np.array(indexes) == old)
    upright = Block(tuple(columns), moved[0], moved, flags=flags)
    return replace(
        Table.whole([TableColumn(header, table.origin) for header, _, _ in lines], upright), notices=table.notices
    )


def picked(table: Table, rows: Sequence[int], indexes: Sequence[int | None]) -> tuple[pa.Array, Addresses]:
    """Return some cells of a table's head as a column, with their addresses. A column of None is an empty cell."""
    block, empty = table.head, text.nulls(1)
    column = cells.concat(
        [
            empty if index is None else block.cells(index)[row : row + 1]
            for row, index in zip(rows, indexes, strict=True)
        ]
    )
    labels = block.lines.labels.take(list(rows))
    letters = [None if index is None else table.columns[index].letter for index in indexes]
    if not any(letters):  # a frame's cell is known by its column's header, where the new header says the row
        labels = pd.Index(["" if index is None else table.columns[index].header for index in indexes])
    addresses = Addresses.of(labels, table.origin)
    return column, replace(addresses, letters=pa.array(letters, text.TEXT)) if any(letters) else addresses
