"""Empty cells read as the cell above them.

machine  output        machine  output
A        10       ->   A        10
         20            A        20
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa

from bayes_batch.tables import cells
from bayes_batch.tables.arrays import latest
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table


def fill_down(table: Table, indexes: Collection[int]) -> Table:
    def filled(block: Block, above: Sequence[Block]) -> Block:
        columns = {}
        for index in indexes:
            column = block.cells(index)
            if (empty := cells.is_empty(column)).any():
                # Arrow's fill_null_forward takes no column of mixed types. -1 is the cell above the block.
                extended = cells.concat([column, above[-1].cells(index)[-1:] if above else pa.nulls(1, column.type)])
                columns[index] = extended.take(latest(~empty) % len(extended))
        return replace(block, filled={**block.filled, **columns})

    return table.looking_back(filled) if indexes else table
