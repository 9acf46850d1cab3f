"""A column for each name in one column, filled from another.

test  measure      value        test  Sensitivity  Specificity
A     Sensitivity  0.9     ->   A     0.9          0.8
A     Specificity  0.8
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch import limits
from bayes_batch.problems import rules
from bayes_batch.tables import cells, keys
from bayes_batch.tables.block import concat
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table


def pivot(table: Table, names: int, values: int, ignored: Collection[int]) -> Table:
    """Return a row for those that agree in all other columns. Ignored columns play no part, and are left empty."""
    block = concat(table.blocks)
    kept = [index for index in range(len(table.columns)) if index not in (names, values)]
    is_ragged = block.flagged(rules.RAGGED)
    rows = Groups.of([keys.encode(block.cells(index)) for index in kept if index not in ignored], len(block), is_ragged)
    named = keys.encode(block.cells(names)).dictionary_decode().fill_null("(no name)").dictionary_encode()
    limits.COLUMNS.enforce(len(kept) + len(named.dictionary))
    limits.SHEET_CELLS.enforce(rows.count * len(named.dictionary))
    wide = block.rearranged([None if index in ignored else index for index in kept])[rows.firsts]
    for code in range(len(named.dictionary)):
        is_own = named.indices.to_numpy() == code
        is_filled = is_own & ~cells.is_empty(block.cells(values))
        first = np.where(rows.sums(is_filled) > 0, rows.first_where(is_filled), rows.first_where(is_own))
        index, at = len(wide.columns), np.where(first < 0, rows.firsts, first)
        wide = wide.with_column(block.cells(values).take(pa.array(at, mask=first < 0)))
        wide = replace(wide, moved={**wide.moved, index: block.addresses(values)[at]})
        wide = wide.flagging(rules.TWO_VALUES, rows.sums(is_filled) > 1, index)
    own = [replace(table.columns[index], position=None, in_index=False) for index in kept]
    made = (
        replace(table.columns[values], header=name, position=None, in_index=False, stacked=())
        for name in named.dictionary.to_pylist()
    )
    return replace(Table.whole([*own, *made], wide), notices=table.notices)
