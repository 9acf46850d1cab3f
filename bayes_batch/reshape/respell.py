"""Names that differ only in letter case, read in one spelling.

machine        machine
Mazak          Mazak
mazak     ->   Mazak
Mazak          Mazak
"""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import keys
from bayes_batch.tables.block import Block


def commonest_first(column: pa.Array) -> pa.Array:
    """Return the distinct names of a column, the commonest first."""
    counted = pc.value_counts(keys.encode(column).dictionary_decode().drop_null())
    return counted.field("values").take(pc.array_sort_indices(counted.field("counts"), order="descending"))


def respelled(block: Block, spellings: Mapping[int, pa.Array]) -> Block:
    """Read each name as the first of its column's spellings that it matches, and any other in capitals."""
    filled = dict(block.filled)
    for index, known in spellings.items():
        names = keys.encode(block.cells(index))
        capitals = pc.utf8_upper(names.dictionary)
        filled[index] = known.take(pc.index_in(capitals, pc.utf8_upper(known))).fill_null(capitals).take(names.indices)
    return replace(block, filled=filled)
