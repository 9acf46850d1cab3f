"""A plan as Dask tasks over the parts of a table. They do the work of `Plan.run`: only the way of the rows differs."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed, delayed

from bayes_batch.analyses.reducers import LONGEST_LOG, AnalysedRows, facts_of
from bayes_batch.engine.plan import Plan
from bayes_batch.rows import summing_rows
from bayes_batch.rows.facts import Facts
from bayes_batch.tables import keys
from bayes_batch.tables.block import Block, concat, numbered
from bayes_batch.tables.table import Table, last_rows

_PART = 2**40  # a row's position is its part's number times this, plus its place there
_MOST_BUCKETS = 64
_FAN_IN = 8


class Graph:
    def __init__(self, plan: Plan, parts: Sequence[Delayed], are_files: bool = False) -> None:
        """Each part is a task that gives a `Table`. The rows of a file take nothing from the file before."""
        self.plan, self._task = plan, delayed(plan, traverse=False)
        aboves: list[Any] = [()] * len(parts)
        if plan.reshaping.looks_back and not are_files:
            aboves = list(accumulate(parts[:-1], partial(delayed(_last_rows), self._task), initial=()))
        self._parts = [
            (part, above, number, number == len(parts) - 1)
            for number, (part, above) in enumerate(zip(parts, aboves, strict=True))
        ]

    def facts(self) -> Facts:
        """Go through all the rows, and return what they show."""
        return sum(delayed([delayed(facts_of)(each) for each in self.rows()]).compute(), Facts())

    def rows(self, keeps_log: bool = False) -> list[Delayed]:
        """Return tasks that each give a list of analysed rows: one for each part, and a last one where rows pool."""
        reducer, count = self.plan.calculation.reducer, len(self._parts)
        if reducer.keys is None:
            return self._each_part(_at_once)
        if reducer.pools:
            done = self._each_part(partial(_accumulated, keeps_log))
            sums = [each[0] for each in done]
            while len(sums) > 1:
                sums = [
                    delayed(Plan.merge)(self._task, sums[start : start + _FAN_IN])
                    for start in range(0, len(sums), _FAN_IN)
                ]
            return [*(each[1] for each in done), delayed([delayed(Plan.finish)(self._task, sums[0])])]
        # Each group goes whole to one bucket, in the order of its rows, and its results come back.
        buckets = min(count, _MOST_BUCKETS) if reducer.keys else 1
        sent = [delayed(_by_key, nout=buckets)(reducer.keys, block, buckets) for block in self._each_part(_whole)]
        back = [
            delayed(_whole_groups, nout=count)(self._task, [pieces[bucket] for pieces in sent])
            for bucket in range(buckets)
        ]
        return [delayed(_reunited)([pieces[number] for pieces in back]) for number in range(count)]

    def _each_part(self, work: Callable[[Plan, Iterable[Block]], Any]) -> list[Any]:
        return [delayed(partial(_reshaped, work))(self._task, *part) for part in self._parts]


def _last_rows(plan: Plan, above: Sequence[Block], part: Table) -> list[Block]:
    return last_rows([*above, *plan.reshaping.flagged(replace(part, above=above)).blocks], summing_rows.REACH)


def _reshaped(
    work: Callable[[Plan, Iterable[Block]], Any],
    plan: Plan,
    part: Table,
    above: Sequence[Block],
    number: int,
    is_last: bool,
) -> Any:
    return work(plan, numbered(plan.reshaping.apply(replace(part, above=above), is_last).blocks, number * _PART))


def _whole(plan: Plan, blocks: Iterable[Block]) -> Block:
    return concat(blocks)


def _at_once(plan: Plan, blocks: Iterable[Block]) -> list[AnalysedRows]:
    parts: list[Sized] = []
    return list(filter(None, [*plan.accumulating(blocks, parts), plan.finish(plan.merge(parts))]))


def _accumulated(keeps_log: bool, plan: Plan, blocks: Iterable[Block]) -> tuple[Sized, list[AnalysedRows]]:
    parts: list[Sized] = []
    log, count = [], 0
    for rows in filter(None, plan.accumulating(blocks, parts)):
        count += len(rows.block)
        log.append(rows if keeps_log and count <= LONGEST_LOG else rows.only_problems())
    return plan.merge(parts), log


def _by_key(indexes: Sequence[int], block: Block, count: int) -> list[Block]:
    """Share out rows by their first key, in lower case so that near-twins meet."""
    if count == 1:
        return [block]
    key = keys.encode(block.cells(indexes[0]))
    hashes = pd.util.hash_array(pc.utf8_lower(key.dictionary).to_numpy(zero_copy_only=False)) % count
    buckets = pa.array(hashes).take(key.indices).fill_null(0).to_numpy()
    return [block[np.flatnonzero(buckets == bucket)] for bucket in range(count)]


def _whole_groups(plan: Plan, pieces: list[Block]) -> list[AnalysedRows]:
    (whole,) = _at_once(plan, [concat(pieces)])
    parts = whole.block.positions // _PART
    split = [replace(whole[np.flatnonzero(parts == number)], facts=Facts()) for number in range(len(pieces))]
    return [replace(split[0], facts=whole.facts), *split[1:]]


def _reunited(pieces: list[AnalysedRows]) -> list[AnalysedRows]:
    whole = AnalysedRows.concat(pieces)
    return [replace(whole[np.argsort(whole.block.positions)], facts=facts_of(pieces))]
