"""Each row put beside every row of a second table.

test      region        test  region
A     +   North    ->   A     North
          South         A     South
"""

from collections.abc import Iterable, Iterator

import numpy as np

from bayes_batch import limits
from bayes_batch.reshape.join import Lookup
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table, rows_at_once


def cross(table: Table, second: Lookup) -> Table:
    others, longest = len(second.rows), second.rows.longest_row
    limits.JOINED_ROWS.enforce(len(table.head) * others)

    def crossed(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in limits.JOINED_ROWS.counting(blocks, others):
            pairs = len(block) * others
            step = rows_at_once(block.longest_row + longest)
            for start in range(0, max(pairs, 1), step):
                mine, theirs = np.divmod(np.arange(start, min(start + step, pairs)), others)
                yield block[mine].beside(second.rows[theirs])

    return table.mapped(crossed, (*table.columns, *second.columns))
