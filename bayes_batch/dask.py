"""The `.bayes` methods on a Dask DataFrame. Importing this registers them.

A call reads the head of the frame, to settle units and columns once. All else is lazy, and is the work of
the same plan that pandas runs: only the way that rows reach it differs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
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
from bayes_batch.inputs import keys
from bayes_batch.inputs.filling import Above
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import Outcome, Plan
from bayes_batch.tables import table
from bayes_batch.tables.table import HEAD_ROWS, Block, Mark

_PARTITION = 2**40  # a row's position is its partition's number times this, plus its place there
_MOST_BUCKETS = 64
_FAN_IN = 8


@register_dataframe_accessor("bayes")
class DaskBayesAccessor:
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def check(self, analysis: str | None = None, **options: Any) -> dd.DataFrame:
        """Return the table's problems, lazily."""
        graph = _Graph(self._frame, Choice.of(analysis, options))
        problems = [delayed(_problems)(outcome) for outcome in graph.outcomes()]
        return dd.from_delayed(problems, analysing.problem_frame([]), verify_meta=False)


def _method(kind: type[Analysis]) -> Callable[..., dd.DataFrame]:
    def analyse(self: DaskBayesAccessor, **options: Any) -> dd.DataFrame:
        return _Graph(self._frame, Choice([kind(**options)], {})).result()

    analyse.__name__, analyse.__doc__ = kind.name, kind.__doc__
    return analyse


for _kind in ANALYSES:
    setattr(DaskBayesAccessor, _kind.name, _method(_kind))


class _Graph:
    """The tasks of one analysis of one frame."""

    def __init__(self, frame: dd.DataFrame, choice: Choice) -> None:
        self.frame, self.parts = frame, frame.to_delayed()
        head = pd.concat(_head(self.parts))[:HEAD_ROWS]
        self.plan = plan = analysing.plan_for(head, choice)[0]
        analysing.announce(plan.notices)
        self.empty = head[:0]
        self.task = delayed(plan, traverse=False)
        aboves: list[Any] = [{}] * len(self.parts)
        if plan.layout.filling.always:
            lasts = [delayed(_last_cells)(self.task, part) for part in self.parts[:-1]]
            aboves = list(accumulate(lasts, lambda above, last: above | last, initial=delayed({})))
        self.blocks = [
            delayed(_block)(self.task, part, number, above)
            for number, (part, above) in enumerate(zip(self.parts, aboves, strict=True))
        ]
        if plan.analysis.surveys:
            self.task = delayed(_informed)(self.task, [delayed(Plan.survey)(self.task, b) for b in self.blocks])

    def outcomes(self) -> list[Delayed]:
        """Return an outcome for each partition, or a single one where rows are pooled."""
        if isinstance(self.plan.analysis, Pooling):
            return [self._pooled()[1]]
        if not self.plan.analysis.spans_rows(self.plan.layout):
            return [delayed(Plan.outcome)(self.task, block) for block in self.blocks]
        # Each chain goes whole to one bucket, in the order of its rows, and its results come back.
        count = min(len(self.blocks), _MOST_BUCKETS)
        sent = [delayed(_by_key, nout=count)(self.task, block, count) for block in self.blocks]
        back = [
            delayed(_chained, nout=len(sent))(self.task, [pieces[bucket] for pieces in sent]) for bucket in range(count)
        ]
        return [delayed(_reunited)([pieces[number] for pieces in back]) for number in range(len(sent))]

    def _pooled(self) -> tuple[Delayed, ...]:
        sums = [delayed(_pool)(self.task, part, block) for part, block in zip(self.parts, self.blocks, strict=True)]
        while len(sums) > 1:
            sums = [delayed(_merge)(sums[start : start + _FAN_IN]) for start in range(0, len(sums), _FAN_IN)]
        return tuple(delayed(_concluded, nout=2)(self.task, sums[0]))

    def result(self) -> dd.DataFrame:
        plan = self.plan
        meta = analysing.assemble(plan, self.empty, [plan.without_rows(_block(plan, self.empty, 0, {}))])
        if isinstance(plan.analysis, Pooling):
            rows, outcome = self._pooled()
            return dd.from_delayed([delayed(analysing.assemble)(self.task, rows, [outcome])], meta, verify_meta=False)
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


def _last_cells(plan: Plan, part: pd.DataFrame) -> Above:
    return plan.layout.filling.apply(analysing.to_block(part), {})[1]


def _block(plan: Plan, part: pd.DataFrame, number: int, above: Above) -> Block:
    return table.concat(list(plan.layout.prepared([analysing.to_block(part)], above, number * _PARTITION)))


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
    whole = plan.outcome(table.concat(pieces))
    stops = np.cumsum([len(piece) for piece in pieces])
    return [whole.take(np.arange(stop - len(piece), stop)) for piece, stop in zip(pieces, stops, strict=True)]


def _reunited(pieces: list[Outcome]) -> Outcome:
    whole = Outcome.concat(pieces)
    return whole.take(np.argsort(whole.block.positions))


# A pool, the frame's own rows that stand first for its entries, and the problems of all the rows behind it.
_Sum = tuple[Pool, pd.DataFrame, list[pa.Table]]


def _pool(plan: Plan, part: pd.DataFrame, block: Block) -> _Sum:
    pool, log = plan.pool(block)
    return pool, part.take(_places(pool.block)), [log.verdict.faults]


def _places(block: Block) -> Any:
    return block.origins % _PARTITION


def _merge(sums: list[_Sum]) -> _Sum:
    pools, rows, problems = zip(*sums, strict=True)
    merged = combine(pools)
    positions = np.concatenate([pool.block.positions for pool in pools])
    kept = np.searchsorted(positions, merged.block.positions)
    return merged, pd.concat(rows).take(kept), [each for some in problems for each in some]


def _concluded(plan: Plan, whole: _Sum) -> tuple[pd.DataFrame, Outcome]:
    pool, rows, problems = whole
    outcome = plan.conclude(pool, problems)
    block = outcome.block.marked({(Mark.ORIGIN, None): pa.array(np.arange(len(rows)))})
    return rows, replace(outcome, block=block)
