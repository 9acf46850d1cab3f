"""Empty cells that stand for the cell above them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bayes_batch.tables import cells
from bayes_batch.tables.arrays import latest
from bayes_batch.tables.table import Block, Mark


@dataclass(frozen=True)
class Filling:
    always: Collection[int]
    if_merged: Collection[int]

    def mark(self, block: Block, above: Sequence[Block] = ()) -> Block:
        """Return the block with its filled columns marked."""
        marks = {}
        merged = [place for place in self.if_merged if block.mark(Mark.MERGED, place) is not None]
        for place in {*self.always, *merged}:
            column = block.columns[place]
            empty = cells.is_empty(column)
            if empty.any():
                sources = latest(~empty)  # -1 is the cell above the block, which is put last
                if place not in self.always:
                    sources = np.where(block.merged(place), sources, np.arange(len(column)))
                extended = cells.concat([column, above[-1].cells(place)[-1:] if above else pa.nulls(1, column.type)])
                column = extended.take(sources % len(extended))
            marks[Mark.FILLED, place] = column
        return block.marked(marks)
