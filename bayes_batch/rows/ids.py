"""The ids of a block's rows, as hashes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from bayes_batch.rows.facts import Facts, SeenIds
from bayes_batch.rows.layout import Layout
from bayes_batch.tables import hashes
from bayes_batch.tables.block import Block
from bayes_batch.tables.hashes import Hashes


def seen(layout: Layout, block: Block) -> Facts:
    """Return every id's hash, and on a second pass the rows whose hashes were repeated."""
    if not layout.ids:
        return Facts()
    groups = None
    if keys := layout.id_groups:
        groups = hashes.of_rows([block.cells(index) for index in keys], len(block)).astype(np.uint32)
    found, suspected = [], np.zeros(len(block), bool)
    for number, (first, *rest) in enumerate(layout.ids):
        own = hashes.of_cells(block.cells(first))
        filled = own != 0
        own = reduce(hashes.mixed, (hashes.of_cells(block.cells(index)) for index in rest), own)
        found.append(SeenIds(number, own[filled], None if groups is None else groups[filled]))
        if layout.known.suspects is not None:
            suspected |= filled & np.isin(within_groups(own, groups), layout.known.suspects)
    return Facts(ids=tuple(found), suspects=(block[np.flatnonzero(suspected)],) if suspected.any() else ())


def groups_overlap(found: Sequence[SeenIds]) -> bool:
    """Tell whether some id stands in two groups, which then must not be summed."""
    numbers = {each.number for each in found if each.groups is not None}
    every = (np.concatenate([each.hashes for each in found if each.number == number]) for number in numbers)
    return any(len(hashes.repeated(each)) for each in every)


def within_groups(own: Hashes, groups: NDArray[np.uint32] | None) -> Hashes:
    return own if groups is None else hashes.mixed(own, groups.astype(np.uint64))
