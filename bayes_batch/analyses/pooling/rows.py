"""Rows that have the same keys, summed into one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.problems.table import RowStatus, in_row_order
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import ProblemRecorder
from bayes_batch.spec.results import Values
from bayes_batch.tables import cells, coded, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.block import Block, concat
from bayes_batch.tables.groups import Groups

Keys: TypeAlias = Mapping[str, Sequence[pa.DictionaryArray]]  # by what they tell, such as "name" or "type"


@dataclass(frozen=True)
class PooledRows:
    """One entry for each combination of keys, so its size does not grow with the rows behind it."""

    block: Block  # the first row of each
    keys: Keys
    sums: dict[str, Floats]  # of the figures that the analysis computed for each row
    rows: Floats  # how many rows of the input each stands for
    alone: Mask  # the entries that are never merged with others
    status: Integers  # the worst among the rows
    note: pa.Array  # of the first row with that status
    cause: pa.Array  # the cell at fault in that row
    differs: Mapping[int, Mask]  # for the columns that are compared, whether the rows disagree
    gaps_agree: bool = False  # whether an empty cell agrees with the first row's
    problems: tuple[pa.Table, ...] = ()  # those found in entries, after their rows were read

    def __len__(self) -> int:
        return len(self.block)

    def __getitem__(self, rows: Integers) -> "PooledRows":
        return replace(
            self,
            block=self.block[rows],
            keys={name: [key.take(rows) for key in each] for name, each in self.keys.items()},
            sums={name: values[rows] for name, values in self.sums.items()},
            differs={index: mask[rows] for index, mask in self.differs.items()},
            rows=self.rows.take(rows),
            alone=self.alone.take(rows),
            status=self.status.take(rows),
            note=self.note.take(rows),
            cause=self.cause.take(rows),
        )

    def plain(self) -> "PooledRows":
        return replace(self, block=self.block.plain())

    def groups(self, *by: str) -> Groups:
        """Return the entries grouped by those keys, or by all."""
        return Groups.of([key for name in by or self.keys for key in self.keys[name]], len(self), self.alone)

    def has(self, name: str) -> Mask:
        """Return the entries in which any of those keys is filled."""
        return np.logical_or.reduce([np.zeros(len(self), bool), *(to_mask(key.is_valid()) for key in self.keys[name])])

    def merged(self, *by: str) -> "PooledRows":
        return self.merged_as(self.groups(*by))

    def merged_as(self, groups: Groups) -> "PooledRows":
        """Return one entry for each group, with its first row, its sums and its worst status."""
        if groups.count == len(self):
            return self
        status, worst = np.zeros(groups.count, np.int8), groups.firsts
        if len(troubled := np.flatnonzero(self.status)):
            np.maximum.at(status, groups.codes[troubled], self.status[troubled])
            worst = groups.first_where(self.status == status[groups.codes])
        differs = {index: groups.sums(mask) > 0 for index, mask in self.differs.items()}
        for index, known in differs.items():
            if not known.all():
                known |= groups.sums(self._unequal(self.block.columns[index], groups.firsts[groups.codes])) > 0
        return replace(
            replace(self, sums={})[groups.firsts],
            sums={name: groups.sums(values) for name, values in self.sums.items()},
            rows=groups.sums(self.rows),
            status=status,
            note=self.note.take(worst),
            cause=self.cause.take(worst),
            differs=differs,
        )

    def _unequal(self, column: pa.Array, others: Integers) -> Mask:
        """Return the entries whose cell differs from that of the entry which `others` gives for each."""
        comparable = column.indices if coded.is_coded(column) else cells.comparable(column)
        empty = cells.is_empty(column)
        excused = empty if self.gaps_agree or not empty.any() else empty & empty[others]
        return ~to_mask(pc.equal(comparable, comparable.take(others))) & ~excused

    def in_time_order(self, layout: Layout) -> Integers:
        """Return the entries by their period, if they have one, and else as they first came."""
        if layout.period is None:
            return np.arange(len(self))
        return pc.sort_indices(self.block.columns[layout.period]).to_numpy().astype(np.intp)

    def recorder(self, layout: Layout) -> ProblemRecorder:
        """Return a record for the problems of the entries, which starts from those of their rows."""
        recorder = ProblemRecorder(layout, self.block)
        recorder.status[:] = self.status
        return recorder

    def with_problems(self, problems: ProblemRecorder) -> "PooledRows":
        """Return the entries with those problems added to the ones that they have."""
        late = problems.final_status
        both = to_mask(late.note.is_valid()) & to_mask(self.note.is_valid())
        note = text.where(both, text.join(late.note, self.note, separator=" "), late.note.fill_null(self.note))
        cause = self.cause.fill_null(problems.causes())
        return replace(self, status=late.status, note=note, cause=cause, problems=(*self.problems, late.all_problems))

    def analysed(
        self, layout: Layout, values: Values, notices: Iterable[str] = (), pooled: bool = True
    ) -> AnalysedRows:
        """Return the entries as rows of results. Pooled ones show their names as read, with any gaps filled."""
        columns = [
            self.block.cells(index) if pooled and index in layout.names else each
            for index, each in enumerate(self.block.columns)
        ]
        status = RowStatus(self.status, self.note, in_row_order(self.problems))
        return AnalysedRows(replace(self.block, columns=tuple(columns)), status, values, pooled, tuple(notices))

    @classmethod
    def concat(cls, pools: Sequence["PooledRows"]) -> "PooledRows":
        first = pools[0]
        if len(pools) == 1:
            return first
        keys = {
            name: [pa.concat_arrays(parts) for parts in zip(*(pool.keys[name] for pool in pools), strict=True)]
            for name in first.keys
        }
        return cls(
            block=concat([pool.block for pool in pools]),
            keys=keys,
            sums={name: np.concatenate([pool.sums[name] for pool in pools]) for name in first.sums},
            rows=np.concatenate([pool.rows for pool in pools]),
            alone=np.concatenate([pool.alone for pool in pools]),
            status=np.concatenate([pool.status for pool in pools]),
            note=pa.concat_arrays([pool.note for pool in pools]),
            cause=pa.concat_arrays([pool.cause for pool in pools]),
            differs={index: np.concatenate([pool.differs[index] for pool in pools]) for index in first.differs},
            gaps_agree=first.gaps_agree,
        )
