"""The rows of each source summed into one, block by block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.analysis import Analysis, Setup, Values
from bayes_batch.inputs.findings import Findings
from bayes_batch.inputs.rules import Status
from bayes_batch.tables import cells, table
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block


@dataclass(frozen=True)
class Pool:
    """One entry for each group and source, so its size does not grow with the rows behind it."""

    block: Block  # the first row of each
    keys: tuple[pa.DictionaryArray, ...]  # the group's, then the source
    sums: dict[str, Floats]  # of the figures that the analysis computed for each row
    rows: Floats
    status: Integers  # the worst among the rows
    note: pa.Array  # of the first row with that status
    cause: pa.Array  # the cell at fault in that row
    differs: tuple[Mask, ...]  # by column: whether the rows disagree

    def __len__(self) -> int:
        return len(self.block)

    @property
    def pooled(self) -> bool:
        return bool((self.rows > 1).any())

    def merged(self) -> "Pool":
        """Return the pool with the entries of each source made one."""
        unnamed = ~to_mask(self.keys[-1].is_valid())
        sources = Groups.of(self.keys, len(self), alone=unnamed | (self.status == Status.SKIPPED))
        if sources.count == len(self):
            return self
        firsts = sources.firsts
        status = np.zeros(sources.count, np.int8)
        np.maximum.at(status, sources.codes, self.status)
        worst = sources.first_where(self.status == status[sources.codes])
        differs = []
        for column, known in zip(self.block.columns, self.differs, strict=True):
            known = sources.sums(known) > 0
            if not known.all():
                known |= sources.sums(_unequal(column, firsts[sources.codes])) > 0
            differs.append(known)
        return Pool(
            self.block[firsts],
            tuple(key.take(firsts) for key in self.keys),
            {name: sources.sums(values) for name, values in self.sums.items()},
            sources.sums(self.rows),
            status,
            self.note.take(worst),
            self.cause.take(worst),
            tuple(differs),
        )

    def agreed(self, keys: Sequence[int], summed: Sequence[int | None]) -> tuple[Block, dict[int, Mask]]:
        """Return the rows with only the cells that hold for all behind them, and where cells were emptied."""
        columns, emptied = list(self.block.columns), {}
        for place, differs in enumerate(self.differs):
            if place in keys:
                columns[place] = self.block.cells(place)
            elif (lost := self.rows > 1 if place in summed else differs).any():
                columns[place] = columns[place].take(pa.array(np.arange(len(self)), mask=lost))
                emptied[place] = lost
        return replace(self.block, columns=tuple(columns)), emptied


def combine(pools: Sequence[Pool]) -> Pool:
    if len(pools) == 1:
        return pools[0]
    return Pool(
        table.concat([pool.block for pool in pools]),
        tuple(map(pa.concat_arrays, zip(*(pool.keys for pool in pools), strict=True))),
        {name: np.concatenate([pool.sums[name] for pool in pools]) for name in pools[0].sums},
        np.concatenate([pool.rows for pool in pools]),
        np.concatenate([pool.status for pool in pools]),
        pa.concat_arrays([pool.note for pool in pools]),
        pa.concat_arrays([pool.cause for pool in pools]),
        tuple(map(np.concatenate, zip(*(pool.differs for pool in pools), strict=True))),
    ).merged()


def _unequal(column: pa.Array, others: Integers) -> Mask:
    comparable = column if pa.types.is_primitive(column.type) else cells.to_text(column)
    empty = cells.is_empty(column)
    return ~to_mask(pc.equal(comparable, comparable.take(others))) & ~(empty & empty[others])


@dataclass(frozen=True, kw_only=True)
class Pooling(Analysis):
    """An analysis whose `compute` gives figures to be summed by source, and `conclude` the results."""

    def conclude(self, pool: Pool, findings: Findings, setup: Setup) -> Values:
        raise NotImplementedError
