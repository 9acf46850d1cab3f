"""The `.bayes` methods on a Dask DataFrame. Importing this registers them.

A call reads the head of the frame, to settle units and columns once, or with `scan=True` all of it. The rest is lazy.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.dataframe.extensions import register_dataframe_accessor
from dask.delayed import Delayed, delayed

from bayes_batch.analyses import ANALYSES
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.reducers import AnalysedRows, facts_of
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.graph import Graph
from bayes_batch.engine.plan import Plan
from bayes_batch.frames.analysing import FrameJob, announce
from bayes_batch.frames.results import problem_frame
from bayes_batch.frames.tables import to_table
from bayes_batch.infer.question import ReadAgain
from bayes_batch.rows.facts import Facts
from bayes_batch.rows.layout import Known
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.tables import table
from bayes_batch.tables.table import Table


@register_dataframe_accessor("bayes")
class DaskBayesAccessor:
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def check(self, analysis: str | None = None, scan: bool = False, **options: Any) -> dd.DataFrame:
        """Return the table's problems, lazily."""
        with in_keywords():
            job = FrameJob.of(analysis, **options)
            if _is_read_whole(job):
                return dd.from_pandas(job.check(self._frame.compute()), npartitions=1)
            _, tasks = _planned(self._frame.to_delayed(), job, scan)
        return dd.from_delayed([delayed(_problems)(rows) for rows in tasks], problem_frame([]), verify_meta=False)

    def _analyse(self, job: FrameJob, scan: bool) -> dd.DataFrame:
        if _is_read_whole(job):
            return dd.from_pandas(job.analyse(self._frame.compute()), npartitions=1, sort=False)
        parts, empty = self._frame.to_delayed(), self._frame._meta
        plan, tasks = _planned(parts, job, scan)
        described = plan.described()
        pools = plan.calculation.reducer.pools or bool(plan.upright)
        result = delayed(partial(_result, job, described))
        frames = [result(part, rows) for part, rows in zip([empty] if pools else parts, tasks, strict=True)]
        divisions = (
            self._frame.divisions
            if self._frame.known_divisions and not (pools or plan.layout.options.unpivot)
            else None
        )
        meta = _result(job, described, empty, [plan.without_rows(to_table(empty))])
        return dd.from_delayed(frames, meta, divisions, verify_meta=False)


def _method(kind: type[Analysis]) -> Callable[..., dd.DataFrame]:
    def analyse(self: DaskBayesAccessor, scan: bool = False, **options: Any) -> dd.DataFrame:
        with in_keywords():
            return self._analyse(FrameJob.of(kind.name, **options), scan)

    analyse.__name__, analyse.__doc__ = kind.name, kind.__doc__
    return analyse


for _kind in ANALYSES:
    setattr(DaskBayesAccessor, _kind.name, _method(_kind))


def _is_read_whole(job: FrameJob) -> bool:
    return bool(job.selector.options.pivot or job.selector.options.range)


def _planned(parts: Sequence[Delayed], job: FrameJob, scan: bool) -> tuple[Plan, list[Delayed]]:
    """Return the plan, and a task for the rows of each partition of the result."""
    head = to_table(pd.concat(_first_parts(parts))[: table.HEAD_ROWS])
    tables = [delayed(to_table)(part) for part in parts]
    known = Known()
    while True:
        plan = job.selector.plan(head, job.explain, False, known)
        graph = Graph(plan, [delayed(plan.upright, traverse=False)] if plan.upright else tables)
        if not (scan := scan or _needs_all_rows(plan, head)):
            break
        try:
            plan.judge.confirm(plan.layout, graph.facts())
            break
        except ReadAgain as again:
            known = again.known
    announce(plan.described().notices)
    tasks = graph.rows()
    grouped = [tasks] if plan.calculation.reducer.pools else [[each] for each in tasks]
    return plan, [delayed(partial(_borne_out, None if scan else plan))(each) for each in grouped]


def _needs_all_rows(plan: Plan, head: Table) -> bool:
    """Tell whether one partition cannot be computed before all have been seen, or all are as good as seen."""
    layout = plan.layout
    has_ids = layout.ids and (layout.options.keep or head.head_is_all or not plan.calculation.reducer.pools)
    return bool(has_ids or layout.filters or layout.options.last)


def _borne_out(plan: Plan | None, lists: list[list[AnalysedRows]]) -> list[AnalysedRows]:
    """Return the rows of one partition, once they have borne out what the head settled for a plan."""
    found = list(chain(*lists))
    if plan:
        with in_keywords():
            plan.judge.confirm(plan.layout, Facts(plan.layout.clues or {}) + facts_of(found))
    return found


def _first_parts(parts: Sequence[Delayed]) -> Iterator[pd.DataFrame]:
    rows, start = 0, 0
    while rows < table.HEAD_ROWS and start < len(parts):
        heads = delayed([part.head(table.HEAD_ROWS) for part in parts[start : 2 * start + 1]]).compute()
        rows, start = rows + sum(map(len, heads)), 2 * start + 1
        yield from heads


def _result(job: FrameJob, described: AnalysedTable, part: pd.DataFrame, rows: list[AnalysedRows]) -> pd.DataFrame:
    return job.result(part, replace(described, rows=rows))


def _problems(analysed: list[AnalysedRows]) -> pd.DataFrame:
    return problem_frame([rows.status.problems for rows in analysed])
