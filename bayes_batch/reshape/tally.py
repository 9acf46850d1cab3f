"""Rows that are alike, as one row with their number.

machine  outcome        machine  outcome  rows
A        OK        ->   A        OK       2
A        OK             A        NOK      1
A        NOK
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayes_batch.tables import cells, coded
from bayes_batch.tables.arrays import Integers, to_mask
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import combined


@dataclass(frozen=True)
class Tally:
    kinds: Integers  # each row's kind
    firsts: Integers  # the first row of each kind, in their order
    counts: Integers  # how many rows are of each of those

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return for each row the value of its kind, given those of the first rows."""
        own = self.kinds[self.firsts]
        by_kind = np.zeros(own.max(initial=0) + 1, values.dtype)
        by_kind[own] = values
        return by_kind.take(self.kinds)


def tally(block: Block, columns: Sequence[pa.Array]) -> Tally:
    """Count the rows that agree in those columns. One from another writer, or with a flag, is of another kind."""
    encoded = [cells.with_codes(each) for each in columns]
    codes: list[tuple[Any, int]] = [(coded.codes(each), len(each.dictionary) + 1) for each in encoded]
    codes += [(to_mask(details.is_valid()), 2) for details in block.flags.values()]
    if (writers := block.lines.writers()).which is not None:
        codes.append((writers.which, len(writers.origins)))
    kinds, span = combined(codes, len(block))
    kinds = kinds.astype(np.intp, copy=False)
    counts, firsts = np.bincount(kinds), np.empty(span, np.intp)
    firsts[kinds[::-1]] = np.arange(len(block) - 1, -1, -1)  # of several values for one place, the last one stays
    firsts = np.sort(firsts[np.flatnonzero(counts)])
    return Tally(kinds, firsts, counts[kinds[firsts]])
