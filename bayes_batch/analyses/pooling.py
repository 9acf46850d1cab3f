"""Rows that have the same keys summed into one, block by block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch.analyses.analysis import Analysis, Setup, Values
from bayes_batch.inputs.findings import Findings
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.rows import Rows
from bayes_batch.tables import cells, table, text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block

Keys: TypeAlias = Mapping[str, Sequence[pa.DictionaryArray]]  # by what they tell, such as "name" or "type"


@dataclass(frozen=True)
class Pool:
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

    def merged(self, *by: str) -> "Pool":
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
        return Pool(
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

    def findings(self, layout: Layout) -> Findings:
        """Return a record for the problems of the entries, which starts from those of their rows."""
        findings = Findings(layout, self.block)
        findings.status[:] = self.status
        return findings

    def noting(self, findings: Findings) -> "Pool":
        late = findings.verdict()
        both = to_mask(late.note.is_valid()) & to_mask(self.note.is_valid())
        note = text.where(both, text.join(late.note, self.note, separator=" "), late.note.fill_null(self.note))
        cause = self.cause.fill_null(findings.causes())
        return replace(self, status=late.status, note=note, cause=cause, problems=(*self.problems, late.faults))

    def agreed(self, keys: Sequence[int], summed: Sequence[int | None]) -> tuple[Block, dict[int, Mask]]:
        """Return the rows with only the cells that hold for all behind them, and where cells were emptied."""
        columns, emptied = list(self.block.columns), {}
        for place, differs in enumerate(self.differs):
            if place in keys:
                columns[place] = self.block.cells(place) if self.pooled else columns[place]
            elif (lost := self.rows > 1 if place in summed else differs).any():
                columns[place] = columns[place].take(pa.array(np.arange(len(self)), mask=lost))
                emptied[place] = lost
        return replace(self.block, columns=tuple(columns)), emptied


def combine(pools: Sequence[Pool]) -> Pool:
    if len(pools) == 1:
        return pools[0]
    return Pool(
        table.concat([pool.block for pool in pools]),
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


@dataclass(frozen=True, kw_only=True)
class Pooling(Analysis):
    """An analysis whose `compute` gives figures to be summed by source, and `conclude` the results."""

    def pool(self, rows: Rows, setup: Setup) -> Pool:
        figures, verdict = self.compute(rows, setup), rows.verdict()
        keys = {"name": [rows.key(place) for place in rows.layout.names], **self.further_keys(rows, setup)}
        alone = rows.skipped | (rows.failed & ~to_mask(keys["name"][-1].is_valid()))
        agree = (np.zeros(len(rows), bool),) * len(rows.block.columns)
        ones = np.ones(len(rows))
        return Pool(rows.block, keys, figures, ones, alone, verdict.status, verdict.note, rows.causes(), agree).merged()

    def further_keys(self, rows: Rows, setup: Setup) -> Keys:
        return {}

    def by_source(self, pool: Pool, layout: Layout, setup: Setup) -> Pool:
        """Return a whole table's pool with one entry for each source."""
        return pool

    def conclude(self, pool: Pool, findings: Findings, setup: Setup) -> Values:
        raise NotImplementedError
