"""The `.bayes` methods on a Dask DataFrame. Importing this registers them.

A call reads the head of the frame, to settle units and columns once, or with `scan=True` all of it. The rest is lazy.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.dataframe.extensions import register_dataframe_accessor
from dask.delayed import Delayed, delayed

from bayes_batch.analyses import ANALYSES
from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.graph import Graph
from bayes_batch.engine.plan import Plan
from bayes_batch.frames.analysing import FrameJob, announce
from bayes_batch.frames.results import problem_frame
from bayes_batch.frames.tables import to_table
from bayes_batch.infer.units import settling
from bayes_batch.rows import clues
from bayes_batch.spec.keywords import in_keywords
from bayes_batch.tables import table


@register_dataframe_accessor("bayes")
class DaskBayesAccessor:
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def check(self, analysis: str | None = None, scan: bool = False, **options: Any) -> dd.DataFrame:
        """Return the table's problems, lazily."""
        with in_keywords():
            graph = _graph(self._frame.to_delayed(), FrameJob.of(analysis, **options), scan)
        return dd.from_delayed(
            [delayed(_problems)(rows) for rows in _confirmed(graph)], problem_frame([]), verify_meta=False
        )

    def _analyse(self, job: FrameJob, scan: bool) -> dd.DataFrame:
        parts, empty = self._frame.to_delayed(), self._frame._meta
        graph = _graph(parts, job, scan)
        described = graph.plan.described()
        pools = graph.plan.calculation.reducer.pools or bool(graph.plan.upright)
        result = delayed(partial(_result, job, described))
        frames = [result(part, rows) for part, rows in zip([empty] if pools else parts, _confirmed(graph), strict=True)]
        divisions = self._frame.divisions if self._frame.known_divisions and not pools else None
        meta = _result(job, described, empty, [graph.plan.without_rows(to_table(empty))])
        return dd.from_delayed(frames, meta, divisions, verify_meta=False)


def _method(kind: type[Analysis]) -> Callable[..., dd.DataFrame]:
    def analyse(self: DaskBayesAccessor, scan: bool = False, **options: Any) -> dd.DataFrame:
        with in_keywords():
            return self._analyse(FrameJob.of(kind.name, **options), scan)

    analyse.__name__, analyse.__doc__ = kind.name, kind.__doc__
    return analyse


for _kind in ANALYSES:
    setattr(DaskBayesAccessor, _kind.name, _method(_kind))


def _graph(parts: Sequence[Delayed], job: FrameJob, scan: bool) -> Graph:
    head = to_table(pd.concat(_first_parts(parts))[: table.HEAD_ROWS])
    tables = [delayed(to_table)(part) for part in parts]
    planned = partial(job.selector.plan, head, job.explain, False)
    graph = Graph.scanned(planned, tables) if scan else Graph(planned(None), tables)
    if graph.plan.upright:  # a grid, or a table on its side, which is short
        graph = Graph(graph.plan, [delayed(graph.plan.upright, traverse=False)])
    announce(graph.plan.described().notices)
    return graph


def _confirmed(graph: Graph) -> list[Delayed]:
    """Return the rows of each partition of the result, once they have borne out what the head settled."""
    plan, tasks = graph.plan, graph.rows()
    grouped = [tasks] if plan.calculation.reducer.pools else [[each] for each in tasks]
    return [delayed(partial(_borne_out, plan))(each) for each in grouped]


def _borne_out(plan: Plan, lists: list[list[AnalysedRows]]) -> list[AnalysedRows]:
    found = list(chain(*lists))
    with in_keywords():
        settling.confirm(plan.layout, reduce(clues.added, (rows.clues for rows in found), plan.layout.clues or {}))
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
