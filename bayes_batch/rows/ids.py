"""The ids of a block's rows, as hashes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from bayes_batch.rows.facts import Facts, SeenIds
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import hashes
from bayes_batch.tables.arrays import rows_of
from bayes_batch.tables.block import Block


def seen(layout: Layout, block: Block) -> Facts:
    """Return every id's hash, and on a second pass the rows whose hashes were repeated."""
    if not layout.ids:
        return Facts()
    groups = None
    if keys := layout.id_groups:
        groups = hashes.of_rows([block.cells(index) for index in keys], len(block))
    found, suspected = [], np.zeros(len(block), bool)
    for number, (first, *rest) in enumerate(layout.ids):
        own = hashes.of_cells(block.cells(first))
        filled = rows_of(own != 0)
        own = reduce(hashes.mixed, (hashes.of_cells(block.cells(index)) for index in rest), own)[filled]
        in_groups = own if groups is None else hashes.mixed(own, groups[filled])
        found.append(SeenIds(number, hashes.ordered(in_groups), None if groups is None else hashes.ordered(own)))
        if layout.known.suspects is not None:
            suspected[filled] |= np.isin(in_groups, layout.known.suspects)
    return Facts(ids=tuple(found), suspects=(block[np.flatnonzero(suspected)],) if suspected.any() else ())


def groups_overlap(found: Sequence[SeenIds]) -> bool:
    """Tell whether some id stands in two groups, which then must not be summed."""
    by_number: dict[int, list[hashes.Hashes]] = {}
    for each in found:
        if each.without_groups is not None:
            by_number.setdefault(each.number, []).append(each.without_groups)
    return any(len(hashes.repeated(each)) for each in by_number.values())
