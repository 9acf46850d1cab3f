"""The `.bayes` methods on a Dask DataFrame. Importing this registers them.

A call reads the head of the frame, to settle units and columns once. All else is lazy, and is the work of
the same plan that pandas runs: only the way that rows reach it differs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.dataframe.extensions import register_dataframe_accessor
from dask.delayed import Delayed, delayed

from bayes_batch.analyses import ANALYSES
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.pooling import Pool, Pooling, combine
from bayes_batch.frames import analysing
from bayes_batch.inputs import keys, settling
from bayes_batch.inputs.clues import added
from bayes_batch.inputs.settling import ByInput, ReadAgain
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import Outcome, Plan
from bayes_batch.tables import table
from bayes_batch.tables.table import HEAD_ROWS, Block

_PARTITION = 2**40  # a row's position is its partition's number times this, plus its place there
_MOST_BUCKETS = 64
_FAN_IN = 8


@register_dataframe_accessor("bayes")
class DaskBayesAccessor:
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def check(self, analysis: str | None = None, scan: bool = False, **options: Any) -> dd.DataFrame:
        """Return the table's problems, lazily."""
        graph = _Graph(self._frame, Choice.of(analysis, options), scan)
        problems = [delayed(_problems)(outcome) for outcome in graph.outcomes()]
        return dd.from_delayed(problems, analysing.problem_frame([]), verify_meta=False)


def _method(kind: type[Analysis]) -> Callable[..., dd.DataFrame]:
    def analyse(self: DaskBayesAccessor, scan: bool = False, **options: Any) -> dd.DataFrame:
        return _Graph(self._frame, Choice([kind(**options)], {}), scan).result()

    analyse.__name__, analyse.__doc__ = kind.name, kind.__doc__
    return analyse


for _kind in ANALYSES:
    setattr(DaskBayesAccessor, _kind.name, _method(_kind))


class _Graph:
    """The tasks of one analysis of one frame."""

    def __init__(self, frame: dd.DataFrame, choice: Choice, scan: bool) -> None:
        self.frame, self.parts = frame, frame.to_delayed()
        head = pd.concat(_head(self.parts))[:HEAD_ROWS]
        self.empty = head[:0]
        self._prepare(analysing.plan_for(head, choice)[0])
        while scan and self.plan.layout.clues:
            seen = delayed([delayed(_clues)(self.task, block) for block in self.blocks]).compute()
            try:
                settling.confirm(self.plan.layout, reduce(added, seen))
                self._prepare(replace(self.plan, layout=replace(self.plan.layout, clues=None)))
            except ReadAgain as again:
                self._prepare(analysing.plan_for(head, choice, again.clues)[0])
        analysing.announce(self.plan.notices)

    def _prepare(self, plan: Plan) -> None:
        self.plan, self.task = plan, delayed(plan, traverse=False)
        aboves: list[Any] = list(accumulate(self.parts[:-1], partial(delayed(_below), self.task), initial=[]))
        self.blocks = [
            delayed(_block)(self.task, part, number, above, last=number == len(self.parts) - 1)
            for number, (part, above) in enumerate(zip(self.parts, aboves, strict=True))
        ]
        if plan.analysis.surveys:
            self.task = delayed(_informed)(self.task, [delayed(Plan.survey)(self.task, b) for b in self.blocks])

    def outcomes(self) -> list[Delayed]:
        """Return an outcome for each partition, or a single one where rows are pooled."""
        if isinstance(self.plan.analysis, Pooling):
            return [self._pooled()]
        if not self.plan.analysis.spans_rows(self.plan.layout):
            return [delayed(_confirmed)(self.task, delayed(Plan.outcome)(self.task, block)) for block in self.blocks]
        # Each chain goes whole to one bucket, in the order of its rows, and its results come back.
        count = min(len(self.blocks), _MOST_BUCKETS)
        sent = [delayed(_by_key, nout=count)(self.task, block, count) for block in self.blocks]
        back = [
            delayed(_chained, nout=len(sent))(self.task, [pieces[bucket] for pieces in sent]) for bucket in range(count)
        ]
        return [delayed(_reunited)([pieces[number] for pieces in back]) for number in range(len(sent))]

    def _pooled(self) -> Delayed:
        sums = [delayed(_pool)(self.task, block) for block in self.blocks]
        while len(sums) > 1:
            sums = [delayed(_merge)(sums[start : start + _FAN_IN]) for start in range(0, len(sums), _FAN_IN)]
        return delayed(_concluded)(self.task, sums[0])

    def result(self) -> dd.DataFrame:
        plan = self.plan
        meta = analysing.assemble(plan, self.empty, [plan.without_rows(_block(plan, self.empty, 0, []))])
        if isinstance(plan.analysis, Pooling):
            pooled = delayed(analysing.assemble)(self.task, self.empty, [self._pooled()], whole=True)
            return dd.from_delayed([pooled], meta, verify_meta=False)
        parts = [
            delayed(analysing.assemble)(self.task, p, [o]) for p, o in zip(self.parts, self.outcomes(), strict=True)
        ]
        divisions = self.frame.divisions if self.frame.known_divisions else None
        return dd.from_delayed(parts, meta, divisions, verify_meta=False)


def _head(parts: Sequence[Delayed]) -> Iterator[pd.DataFrame]:
    rows, start = 0, 0
    while rows < HEAD_ROWS and start < len(parts):
        heads = delayed([part.head(HEAD_ROWS) for part in parts[start : 2 * start + 1]]).compute()
        rows, start = rows + sum(map(len, heads)), 2 * start + 1
        yield from heads


def _below(plan: Plan, above: list[Block], part: pd.DataFrame) -> list[Block]:
    """Return the rows that stand above the next partition."""
    return plan.layout.reach([*above, plan.layout.marked(analysing.to_block(part), above)])


def _block(plan: Plan, part: pd.DataFrame, number: int, above: list[Block], last: bool = False) -> Block:
    return table.concat(list(plan.layout.prepared([analysing.to_block(part)], above, number * _PARTITION, last)))


def _clues(plan: Plan, block: Block) -> ByInput:
    return plan.pool(block)[1].clues if isinstance(plan.analysis, Pooling) else plan.outcome(block).clues


def _confirmed(plan: Plan, outcome: Outcome) -> Outcome:
    if plan.layout.clues:
        settling.confirm(plan.layout, added(plan.layout.clues, outcome.clues))
    return outcome


def _informed(plan: Plan, surveyed: list[Any]) -> Plan:
    informed = plan.informed(surveyed)
    analysing.announce(informed.notices[len(plan.notices) :])
    return informed


def _problems(outcome: Outcome) -> pd.DataFrame:
    return analysing.problem_frame([outcome.verdict.problems])


def _by_key(plan: Plan, block: Block, count: int) -> list[Block]:
    """Share out rows by their first key, in lower case so that near-twins meet."""
    key = keys.encode(block.cells(plan.layout.keys[0]))
    hashes = pd.util.hash_array(pc.utf8_lower(key.dictionary).to_numpy(zero_copy_only=False)) % count
    buckets = pa.array(hashes).take(key.indices).fill_null(0).to_numpy()
    return [block[np.flatnonzero(buckets == bucket)] for bucket in range(count)]


def _chained(plan: Plan, pieces: list[Block]) -> list[Outcome]:
    whole = _confirmed(plan, plan.outcome(table.concat(pieces)))
    stops = np.cumsum([len(piece) for piece in pieces])
    return [whole.take(np.arange(stop - len(piece), stop)) for piece, stop in zip(pieces, stops, strict=True)]


def _reunited(pieces: list[Outcome]) -> Outcome:
    whole = Outcome.concat(pieces)
    return whole.take(np.argsort(whole.block.positions))


_Sum = tuple[Pool, list[pa.Table]]  # a pool, and the problems of all the rows behind it


def _pool(plan: Plan, block: Block) -> _Sum:
    pool, log = plan.pool(block)
    return pool, [_confirmed(plan, log).verdict.faults]


def _merge(sums: list[_Sum]) -> _Sum:
    pools, problems = zip(*sums, strict=True)
    return combine(pools), [each for some in problems for each in some]


def _concluded(plan: Plan, whole: _Sum) -> Outcome:
    return plan.conclude(plan.by_source(whole[0]), whole[1])
