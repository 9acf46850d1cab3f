"""Rows that are alike, as one row with their number.

machine  outcome        machine  outcome  rows
A        OK        ->   A        OK       2
A        OK             A        NOK      1
A        NOK
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Integers, to_mask
from bayes_batch.tables.block import Block

_MOST_COMBINATIONS = 2**16  # past which they are numbered by hashing, and not by counting


@dataclass(frozen=True)
class Tally:
    kinds: Integers  # each row's kind
    firsts: Integers  # the first row of each kind, in their order
    counts: Integers  # how many rows are of each of those


def tally(block: Block, columns: Sequence[pa.Array]) -> Tally:
    """Count the rows that agree in those columns. One from another file, or with a flag, is of another kind."""
    encoded = [pc.dictionary_encode(each if each.type != cells.MIXED else cells.to_text(each)) for each in columns]
    codes = [(each.indices.fill_null(len(each.dictionary)).to_numpy(), len(each.dictionary) + 1) for each in encoded]
    codes += [(to_mask(details.is_valid()), 2) for details in block.flags.values()]
    if block.lines.which is not None:
        codes.append((block.lines.which, len(block.lines.origins)))
    kinds, span = np.zeros(len(block), np.intp), 1
    for column, size in codes:
        kinds *= size
        kinds += column
        if (span := span * size) > _MOST_COMBINATIONS:
            kinds, distinct = pd.factorize(kinds)
            span = len(distinct)
    counts, firsts = np.bincount(kinds), np.empty(span, np.intp)
    firsts[kinds[::-1]] = np.arange(len(block) - 1, -1, -1)  # of several values for one place, the last one stays
    firsts = np.sort(firsts[np.flatnonzero(counts)])
    return Tally(kinds, firsts, counts[kinds[firsts]])
