"""The reducers whose rows of results each stand for several rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.problems.rules import Status
from bayes_batch.tables.arrays import Integers, rows_of
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups


class GatheredBlock(NamedTuple):
    pool: PooledRows  # an entry for each of the block's groups
    entry_of: Integers  # the entry of each sound row
    figures: Figures  # of the sound rows


@dataclass(frozen=True)
class Pooling:
    """Sums some figures of each row by its keys, and then gives results for each sum."""

    entries: EntryReader
    conclude: Callable[[PooledRows], AnalysedRows]
    keys = ()
    pools = True

    def accumulate(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        pool, log = self.entries.read(block)
        return pool.merged().plain(), log

    def merge(self, parts: Sequence[PooledRows]) -> PooledRows:
        return PooledRows.concat(parts).merged() if len(parts) > 1 else parts[0]

    def finish(self, whole: PooledRows) -> AnalysedRows:
        return self.conclude(whole)


@dataclass(frozen=True)
class Gathering:
    """Keeps some figures of every row, for a calculation that needs all those of a group at once."""

    entries: EntryReader
    conclude: Callable[[PooledRows, Groups, Figures], AnalysedRows]  # given an entry for each group, and the sound rows
    keys = ()
    pools = True

    def accumulate(self, block: Block) -> tuple[list[GatheredBlock], AnalysedRows]:
        pool, log = self.entries.read(block)
        groups = pool.groups()
        sound = rows_of(pool.status < Status.ERROR)
        figures = {name: values[sound] for name, values in pool.sums.items()}
        return [GatheredBlock(replace(pool, sums={}).merged_as(groups).plain(), groups.codes[sound], figures)], log

    def merge(self, parts: Sequence[list[GatheredBlock]]) -> list[GatheredBlock]:
        return list(chain(*parts))

    def finish(self, whole: list[GatheredBlock]) -> AnalysedRows:
        pool = PooledRows.concat([part.pool for part in whole])
        groups = pool.groups()
        starts = np.cumsum([0, *(len(part.pool) for part in whole[:-1])])
        entry_of = np.concatenate([part.entry_of + start for part, start in zip(whole, starts, strict=True)])
        figures = {name: np.concatenate([part.figures[name] for part in whole]) for name in whole[0].figures}
        return self.conclude(pool.merged_as(groups), Groups(groups.codes[entry_of], groups.count), figures)
