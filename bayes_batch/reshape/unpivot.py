"""A grid of counts as one row for each cell.

     yes  no         across  down  count
yes  36   20    ->   yes     yes   36
no   4    140        no      yes   20 ...
"""

from collections.abc import Mapping, Sequence
from itertools import product

import pyarrow as pa

from bayes_batch.problems import rules
from bayes_batch.reshape.transpose import picked
from bayes_batch.tables import text
from bayes_batch.tables.block import Block, Flags
from bayes_batch.tables.table import Table, TableColumn


def unpivot(table: Table, across: Mapping[int, str], down: Mapping[int, str], headers: Sequence[str]) -> Table:
    """Return the cells in those columns and rows, each after the labels of both."""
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
