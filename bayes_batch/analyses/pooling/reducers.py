"""The reducers whose rows of results each stand for several rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

import numpy as np

from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.problems.rules import Status
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups

Gathered: TypeAlias = list[tuple[PooledRows, Integers, Figures]]  # for each block: its groups, each row's, its figures


@dataclass(frozen=True)
class Pooling:
    """Sums some figures of each row by its keys, and then gives results for each sum."""

    entries: EntryReader
    conclude: Callable[[PooledRows], AnalysedRows]
    keys = ()
    pools = True

    def accumulate(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        pool, log = self.entries.of(block)
        return pool.merged(), log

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

    def accumulate(self, block: Block) -> tuple[Gathered, AnalysedRows]:
        pool, log = self.entries.of(block)
        groups = pool.groups()
        sound = np.flatnonzero(pool.status < Status.ERROR)
        figures = {name: values[sound] for name, values in pool.sums.items()}
        return [(replace(pool, sums={}).merged_as(groups), groups.codes[sound], figures)], log

    def merge(self, parts: Sequence[Gathered]) -> Gathered:
        return list(chain(*parts))

    def finish(self, whole: Gathered) -> AnalysedRows:
        pools, codes, figures = zip(*whole, strict=True)
        pool = PooledRows.concat(pools)
        groups, starts = pool.groups(), np.cumsum([0, *map(len, pools)])
        of_rows = groups.codes[np.concatenate([each + start for each, start in zip(codes, starts, strict=False)])]
        every = {name: np.concatenate([each[name] for each in figures]) for name in figures[0]}
        return self.conclude(pool.merged_as(groups), Groups(of_rows, groups.count), every)
