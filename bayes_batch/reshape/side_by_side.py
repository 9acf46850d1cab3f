"""Tests that stand side by side in one row, each given a row of its own.

region  old sens  new sens        region  sens  strategy
North   0.8       0.9        ->   North   0.8   old
                                  North   0.9   new
"""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa

from bayes_batch.tables import text
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.table import Table, TableColumn, distinct_names


def one_under_another(table: Table, tests: Mapping[str, Mapping[str, int]]) -> Table:
    """Return a short table with its rows once for each test. `tests` has each one's columns, by their new headers."""
    taken = {index for own in tests.values() for index in own.values()}
    shared = [index for index in range(len(table.columns)) if index not in taken]
    headers = list(dict.fromkeys(header for own in tests.values() for header in own))

    def rows_of(name: str) -> Block:
        indexes = [tests[name].get(header) for header in headers]
        block = table.head.rearranged([*shared, *indexes])
        moved = {
            at: replace(block.lines, letters=pa.repeat(text.literal(table.columns[index].letter), len(block)))
            for at, index in enumerate(indexes, len(shared))
            if index is not None and table.columns[index].letter
        }
        return replace(block, moved=moved).with_column(pa.repeat(text.literal(name), len(block)))

    kept = [replace(table.columns[index], position=None, in_index=False) for index in shared]
    added = [*headers, *distinct_names(["strategy"], table.headers)]
    columns = [*kept, *(TableColumn(header, table.origin) for header in added)]
    return replace(Table.whole(columns, concat(map(rows_of, tests))), notices=table.notices)
