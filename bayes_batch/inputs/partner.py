"""A second table that gives further inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.inputs import keys
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.table import BLOCK_ROWS, Block, Mark, Marks


@dataclass(frozen=True)
class Partner:
    rows: Block  # without the column that it is matched on
    key: pa.DictionaryArray | None = None  # that column
    on: int | None = None  # the first table's column that `key` is matched with

    def join(self, block: Block) -> Iterator[Block]:
        """Put the partner's columns beside the block's: the matching row, or else each row in turn."""
        if self.key is None or self.on is None:
            pairs = len(block) * len(self.rows)
            for start in range(0, max(pairs, 1), BLOCK_ROWS):
                mine, theirs = np.divmod(np.arange(start, min(start + BLOCK_ROWS, pairs)), len(self.rows))
                yield self._beside(copied(block, mine), pa.array(theirs), {})
            return
        names = keys.encode(block.cells(self.on))
        unknown = len(self.key.dictionary)
        codes = pc.index_in(names.dictionary, self.key.dictionary).take(names.indices)
        codes = codes.fill_null(unknown).to_numpy()
        named = np.flatnonzero(self.key.is_valid())
        their_codes = self.key.indices.drop_null().to_numpy()
        matches = np.bincount(their_codes, minlength=unknown + 1)[codes]
        rows = np.zeros(unknown + 1, int)
        rows[their_codes] = named
        marks: Marks = {(Mark.MATCHES, None): pa.array(matches)}
        yield self._beside(block, pa.array(rows[codes], mask=matches != 1), marks)

    def _beside(self, block: Block, theirs: pa.Array, marks: Marks) -> Block:
        width = len(block.columns)
        moved = {(mark, width + (place or 0)): values.take(theirs) for (mark, place), values in self.rows.marks.items()}
        return Block(
            block.columns + tuple(column.take(theirs) for column in self.rows.columns),
            block.lines,
            block.positions,
            {**block.marks, **moved, **marks, (Mark.PARTNER, None): theirs},
        )


def copied(block: Block, rows: Integers) -> Block:
    """Return those rows, some perhaps several times, each remembering the row that it came from."""
    return block[rows].marked({(Mark.ORIGIN, None): pa.array(block.origins[rows])})
