"""The parts of a data set analysed on a Dask cluster, whose workers read them."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows, facts_of
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.plan import Plan
from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.files.input_file import opened
from bayes_batch.files.locations import Location
from bayes_batch.files.remote import without_secrets
from bayes_batch.jobs.inputs import Member
from bayes_batch.jobs.opening import Source
from bayes_batch.problems.table import in_row_order
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.facts import Facts

if TYPE_CHECKING:
    from bayes_batch.engine.graph import Graph


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield the client of a scheduler, or of a `local` cluster."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise UsageError('--scheduler needs Dask. Install this package with its extra: ".[dask]".') from None
    with ExitStack() as stack:
        if address == "local":
            local = LocalCluster(host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL)
            address = stack.enter_context(local).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=10))
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler with a worker answers at {without_secrets(address)}: {error}"
            ) from None
        yield client


@dataclass(frozen=True)
class ClusterRun:
    client: Any
    plan: Plan
    source: Source

    def rows(self, keeps_log: bool) -> Iterator[AnalysedRows]:
        """Yield the analysed rows in their order. With `keeps_log`, the rows of a short log come too."""
        return self.plan.confirmed(chain.from_iterable(self._results(self._graph().rows(keeps_log))))

    def write_parts(
        self, folder: Location, write: Callable[[AnalysedTable, Location], None], summary: TableSummary
    ) -> Iterator[pa.Table]:
        """Have the workers write a part each into a folder, add them to the summary, and yield their problems."""
        from dask.delayed import delayed

        empty = TableSummary.of(summary.table, [each.alert for each in summary.alerts])
        seen = []
        tasks = [
            delayed(partial(_written, replace(empty, notices=[]), write, folder / f"part-{number:05}"))(rows)
            for number, rows in enumerate(self._graph().rows(False))
        ]
        for own, problems, found in self._results(tasks):
            summary.extend(own)
            seen.append(found)
            yield problems
        self.plan.judge.confirm(self.plan.layout, sum(seen, Facts()))

    def digests(self, members: Sequence[Member]) -> dict[str, str]:
        wanted = [each for each in members if self.source.digests.get(each.name) == ""]
        found = self.client.gather(self.client.map(_digest, [each.path for each in wanted], pure=False))
        return self.source.digests | dict(zip((each.name for each in wanted), found, strict=True))

    def _graph(self) -> "Graph":
        from dask.delayed import delayed

        from bayes_batch.engine.graph import Graph

        return Graph(self.plan, [delayed(part, traverse=False) for part in self.source.parts], are_files=True)

    def _results(self, tasks: list[Any]) -> Iterator[Any]:
        """Yield each task's result. Tasks that share nothing are started a few at a time, so that none waits long."""
        from distributed import KilledWorker

        ahead = 2 * sum(self.client.nthreads().values()) if self.plan.calculation.reducer.keys is None else len(tasks)
        running = deque(self.client.compute(tasks[:ahead]))
        waiting = iter(tasks[ahead:])
        while running:
            running.extend(self.client.compute(list(islice(waiting, 1))))
            try:
                yield running.popleft().result()
            except KilledWorker:
                raise UnusableInput(
                    "A part killed every worker that took it. It may be too large for their memory."
                ) from None


def _written(
    empty: TableSummary, write: Callable[[AnalysedTable, Location], None], path: Location, rows: list[AnalysedRows]
) -> tuple[TableSummary, pa.Table, Facts]:
    table = replace(empty.table, rows=rows)
    write(table, path)
    return (
        TableSummary.of_whole(table, [each.alert for each in empty.alerts]).brief(),
        in_row_order(each.status.problems for each in rows),
        facts_of(rows),
    )


def _digest(path: Location) -> str:
    with opened(path) as file:
        return file.sha256()
