"""Each row several times in a row, once for each value of an option such as --prevalence.

test        test
A      ->   A
            A
"""

from collections.abc import Iterable, Iterator

import numpy as np

from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table, rows_at_once


def repeat(table: Table, times: int) -> Table:
    def repeated(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            for part in block.split(max(rows_at_once(block.longest_row) // times, 1)):
                yield part[np.arange(len(part)).repeat(times)]

    return table.mapped(repeated) if times > 1 else table
