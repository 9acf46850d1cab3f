"""Empty cells that stand for the cell above them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from bayes_batch.tables import cells
from bayes_batch.tables.arrays import latest
from bayes_batch.tables.table import Block, Mark

Above: TypeAlias = Mapping[int, pa.Array]  # by column, the last cell above a block that is not empty


@dataclass(frozen=True)
class Filling:
    always: Collection[int]
    if_merged: Collection[int]

    def apply(self, block: Block, above: Above) -> tuple[Block, Above]:
        """Return the block with its filled columns marked, and what stands above the next block."""
        marks, below = {}, dict(above)
        merged = [place for place in self.if_merged if block.mark(Mark.MERGED, place) is not None]
        for place in {*self.always, *merged}:
            column = block.columns[place]
            empty = cells.is_empty(column)
            if not empty.all():
                below[place] = column.take([len(column) - 1 - int(empty[::-1].argmin())])
            if empty.any():
                sources = latest(~empty)  # -1 is the cell above the block, which is put last
                if place not in self.always:
                    sources = np.where(block.merged(place), sources, np.arange(len(column)))
                extended = cells.concat([column, above.get(place, pa.nulls(1, column.type))])
                column = extended.take(sources % len(extended))
            marks[Mark.FILLED, place] = column
        return block.marked(marks), below
