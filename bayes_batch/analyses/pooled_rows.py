"""Rows that have the same keys summed into one, block by block."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.recorder import ProblemRecorder
from bayes_batch.problems.table import RowStatus, in_row_order
from bayes_batch.spec.results import Values
from bayes_batch.tables import cells, text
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
    rows: Floats
    alone: Mask  # the entries that are never merged with others
    status: Integers  # the worst among the rows
    note: pa.Array  # of the first row with that status
    cause: pa.Array  # the cell at fault in that row
    differs: tuple[Mask, ...]  # by column: whether the rows disagree
    problems: tuple[pa.Table, ...] = ()  # those found in entries, after their rows were read

    def __len__(self) -> int:
        return len(self.block)

    @property
    def pooled(self) -> bool:
        return bool((self.rows > 1).any())

    def groups(self, *by: str) -> Groups:
        return Groups.of([key for name in by for key in self.keys[name]], len(self), self.alone)

    def has(self, name: str) -> Mask:
        """Return the entries in which any of those keys is filled."""
        return np.logical_or.reduce([np.zeros(len(self), bool), *(to_mask(key.is_valid()) for key in self.keys[name])])

    def merged(self, *by: str) -> "PooledRows":
        """Return the pool with the entries made one that agree in those keys, or in all."""
        groups = self.groups(*by or self.keys)
        if groups.count == len(self):
            return self
        firsts = groups.firsts
        status = np.zeros(groups.count, np.int8)
        np.maximum.at(status, groups.codes, self.status)
        worst = groups.first_where(self.status == status[groups.codes])
        differs = []
        for column, known in zip(self.block.columns, self.differs, strict=True):
            known = groups.sums(known) > 0
            if not known.all():
                known |= groups.sums(_unequal(column, firsts[groups.codes])) > 0
            differs.append(known)
        return PooledRows(
            self.block[firsts],
            {name: [key.take(firsts) for key in keys] for name, keys in self.keys.items()},
            {name: groups.sums(values) for name, values in self.sums.items()},
            groups.sums(self.rows),
            self.alone[firsts],
            status,
            self.note.take(worst),
            self.cause.take(worst),
            tuple(differs),
            self.problems,
        )

    def recorder(self, layout: Layout) -> ProblemRecorder:
        """Return a record for the problems of the entries, which starts from those of their rows."""
        recorder = ProblemRecorder(layout, self.block)
        recorder.status[:] = self.status
        return recorder

    def noting(self, problems: ProblemRecorder) -> "PooledRows":
        late = problems.row_status()
        both = to_mask(late.note.is_valid()) & to_mask(self.note.is_valid())
        note = text.where(both, text.join(late.note, self.note, separator=" "), late.note.fill_null(self.note))
        cause = self.cause.fill_null(problems.causes())
        return replace(self, status=late.status, note=note, cause=cause, problems=(*self.problems, late.all_problems))

    def analysed(self, block: Block, values: Values, notices: tuple[str, ...] = ()) -> AnalysedRows:
        status = RowStatus(self.status, self.note, in_row_order(self.problems))
        return AnalysedRows(block, status, values, self.pooled, notices)


def combine(pools: Sequence[PooledRows]) -> PooledRows:
    if len(pools) == 1:
        return pools[0]
    return PooledRows(
        concat([pool.block for pool in pools]),
        {
            name: list(map(pa.concat_arrays, zip(*(pool.keys[name] for pool in pools), strict=True)))
            for name in pools[0].keys
        },
        {name: np.concatenate([pool.sums[name] for pool in pools]) for name in pools[0].sums},
        np.concatenate([pool.rows for pool in pools]),
        np.concatenate([pool.alone for pool in pools]),
        np.concatenate([pool.status for pool in pools]),
        pa.concat_arrays([pool.note for pool in pools]),
        pa.concat_arrays([pool.cause for pool in pools]),
        tuple(map(np.concatenate, zip(*(pool.differs for pool in pools), strict=True))),
    ).merged()


def _unequal(column: pa.Array, others: Integers) -> Mask:
    comparable = column if cells.is_number(column) else cells.to_text(column)
    empty = cells.is_empty(column)
    return ~to_mask(pc.equal(comparable, comparable.take(others))) & ~(empty & empty[others])


@dataclass(frozen=True)
class Pooling:
    """The reducer that sums some figures of each row by its keys, and then gives a row of results for each sum."""

    layout: Layout
    summands: Callable[[CheckedRows], tuple[dict[str, Floats], Keys]]  # the keys under "name" come first
    conclude: Callable[[PooledRows], AnalysedRows]
    keys = ()
    pools = True

    def accumulate(self, block: Block) -> tuple[PooledRows, AnalysedRows]:
        rows = CheckedRows(self.layout, block)
        (figures, keys), status = self.summands(rows), rows.final_status
        alone = rows.skipped | (rows.failed & ~to_mask(keys["name"][-1].is_valid()))
        agree = (np.zeros(len(rows), bool),) * len(block.columns)
        pool = PooledRows(
            block, keys, figures, np.ones(len(rows)), alone, status.status, status.note, rows.causes(), agree
        )
        return pool.merged(), AnalysedRows(block, status, None, clues=rows.clues)

    def merge(self, parts: Sequence[PooledRows]) -> PooledRows:
        return combine(parts)

    def finish(self, whole: PooledRows) -> AnalysedRows:
        return self.conclude(whole)
