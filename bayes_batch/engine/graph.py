"""A plan as Dask tasks over the parts of a table. They do the work of `Plan.run`: only the way of the rows differs."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed, delayed

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.plan import Plan
from bayes_batch.inputs.rows import totals
from bayes_batch.inputs.units import clues, settling
from bayes_batch.inputs.units.clues import TableClues
from bayes_batch.inputs.units.settling import ReadAgain
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.tables import keys
from bayes_batch.tables.block import Block, concat, numbered
from bayes_batch.tables.table import Table, last_rows

_PART = 2**40  # a row's position is its part's number times this, plus its place there
_MOST_BUCKETS = 64
_FAN_IN = 8


class Graph:
    def __init__(self, plan: Plan, parts: Sequence[Delayed]) -> None:
        """Each part is a task that gives a `Table`."""
        self.plan, self._task = plan, delayed(plan, traverse=False)
        aboves: list[Any] = [()] * len(parts)
        if plan.reshaping.looks_back:
            aboves = list(accumulate(parts[:-1], partial(delayed(_last_rows), self._task), initial=()))
        self._blocks = [
            delayed(_reshaped)(self._task, part, above, number, number == len(parts) - 1)
            for number, (part, above) in enumerate(zip(parts, aboves, strict=True))
        ]

    @classmethod
    def scanned(cls, planned: Callable[[TableClues | None], Plan], parts: Sequence[Delayed]) -> "Graph":
        """Read all the rows until they bear out the plan that is made from their clues."""
        plan = planned(None)
        while plan.layout.clues:
            graph = cls(plan, parts)
            seen = delayed([delayed(_clues)(graph._task, block) for block in graph._blocks]).compute()
            try:
                settling.confirm(plan.layout, reduce(clues.added, seen))
                plan = replace(plan, reshaping=replace(plan.reshaping, layout=replace(plan.layout, clues=None)))
            except ReadAgain as again:
                plan = planned(again.clues)
        return cls(plan, parts)

    def rows(self) -> list[Delayed]:
        """Return tasks that each give a list of analysed rows: one for each part, or a single one where rows pool."""
        reducer, count = self.plan.calculation.reducer, len(self._blocks)
        if reducer.keys is None:
            return [delayed(_at_once)(self._task, block) for block in self._blocks]
        if reducer.pools:
            sums = [delayed(_accumulated)(self._task, block) for block in self._blocks]
            while len(sums) > 1:
                sums = [
                    delayed(_merged)(self._task, sums[start : start + _FAN_IN])
                    for start in range(0, len(sums), _FAN_IN)
                ]
            return [delayed(_finished)(self._task, sums[0])]
        # Each group goes whole to one bucket, in the order of its rows, and its results come back.
        buckets = min(count, _MOST_BUCKETS) if reducer.keys else 1
        sent = [delayed(_by_key, nout=buckets)(reducer.keys, block, buckets) for block in self._blocks]
        back = [
            delayed(_whole_groups, nout=count)(self._task, [pieces[bucket] for pieces in sent])
            for bucket in range(buckets)
        ]
        return [delayed(_reunited)([pieces[number] for pieces in back]) for number in range(count)]


def _last_rows(plan: Plan, above: Sequence[Block], part: Table) -> list[Block]:
    return last_rows([*above, *plan.reshaping.flagged(replace(part, above=above)).blocks], totals.REACH)


def _reshaped(plan: Plan, part: Table, above: Sequence[Block], number: int, is_last: bool) -> Block:
    return concat(numbered(plan.reshaping.apply(replace(part, above=above), is_last).blocks, number * _PART))


def _clues(plan: Plan, block: Block) -> TableClues:
    return CheckedRows(plan.layout, block).clues


def _confirmed(plan: Plan, analysed: Iterable[AnalysedRows | None]) -> list[AnalysedRows]:
    found = list(filter(None, analysed))
    settling.confirm(plan.layout, reduce(clues.added, (rows.clues for rows in found), plan.layout.clues or {}))
    return found


def _at_once(plan: Plan, block: Block) -> list[AnalysedRows]:
    part, rows = plan.accumulate(block)
    return _confirmed(plan, [rows, plan.finish(part)])


_Sum: TypeAlias = tuple[Sized, list[AnalysedRows]]  # what is accumulated, and the rows behind it that have problems


def _accumulated(plan: Plan, block: Block) -> _Sum:
    part, rows = plan.accumulate(block)
    return part, [each[np.flatnonzero(each.status.status)] for each in _confirmed(plan, [rows])]


def _merged(plan: Plan, sums: list[_Sum]) -> _Sum:
    return plan.merge([part for part, _ in sums]), [rows for _, some in sums for rows in some]


def _finished(plan: Plan, whole: _Sum) -> list[AnalysedRows]:
    return [*whole[1], *filter(None, [plan.finish(whole[0])])]


def _by_key(indexes: Sequence[int], block: Block, count: int) -> list[Block]:
    """Share out rows by their first key, in lower case so that near-twins meet."""
    if count == 1:
        return [block]
    key = keys.encode(block.cells(indexes[0]))
    hashes = pd.util.hash_array(pc.utf8_lower(key.dictionary).to_numpy(zero_copy_only=False)) % count
    buckets = pa.array(hashes).take(key.indices).fill_null(0).to_numpy()
    return [block[np.flatnonzero(buckets == bucket)] for bucket in range(count)]


def _whole_groups(plan: Plan, pieces: list[Block]) -> list[AnalysedRows]:
    (whole,) = _at_once(plan, concat(pieces))
    stops = np.cumsum([len(piece) for piece in pieces])
    return [whole[stop - len(piece) : stop] for piece, stop in zip(pieces, stops, strict=True)]


def _reunited(pieces: list[AnalysedRows]) -> list[AnalysedRows]:
    whole = AnalysedRows.concat(pieces)
    return [whole[np.argsort(whole.block.positions)]]
