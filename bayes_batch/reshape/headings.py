"""The headings among a table's rows, as a column.

study     tp        study     tp  heading
Adults              Adults        Adults
Study 1   84   ->   Study 1   84  Adults
Children            Children      Children
Study 2   45        Study 2   45  Children
"""

from dataclasses import replace

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.messages import option, worded
from bayes_batch.tables import cells, text
from bayes_batch.tables.arrays import latest
from bayes_batch.tables.table import Table, TableColumn

HEADING = "heading"


def with_headings(table: Table) -> Table:
    """Return a short table with each row's heading, which is the last row above it that has only one cell."""
    block = table.head
    is_heading = cells.count_filled(block.columns) == 1
    if not table.head_is_all or not is_heading.any():
        raise UnusableInput(
            worded(option(by=HEADING), " needs a short table with rows that hold nothing but a heading.")
        )
    words = text.join(*map(cells.to_text, block.columns), skip_nulls=True)
    above = latest(is_heading)
    columns = [*table.columns, TableColumn(HEADING, table.origin, is_added=True)]
    headed = Table.whole(columns, block.with_column(words.take(pa.array(above, mask=above < 0))))
    return replace(headed, notices=table.notices)
