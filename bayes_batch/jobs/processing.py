"""One input taken to its output."""

import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from bayes_batch.analyses.analysis import Style
from bayes_batch.errors import BayesBatchError, InvalidRows, UnusableInput, UsageError
from bayes_batch.files import flat, readers
from bayes_batch.files.atomic import Target
from bayes_batch.inputs.settling import ByInput, ReadAgain
from bayes_batch.jobs import outputs, sources
from bayes_batch.jobs.job import Check, Job
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.problem_log import ProblemSpool
from bayes_batch.jobs.report import BUG, FileReport
from bayes_batch.jobs.sources import Source
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import Outcome, Plan
from bayes_batch.plans.tally import Tally
from bayes_batch.tables.table import Table

# Is shown each outcome, with the share of the file that has been read if that is known.
Watcher: TypeAlias = Callable[[Outcome, float | None], None]
Runs: TypeAlias = Iterable[tuple[Tally, Iterator[Outcome]]]


class _Rejected(BayesBatchError):
    """Rows are errors under --strict."""

    exit_code = InvalidRows.exit_code


@dataclass(frozen=True)
class Processor:
    job: Check
    choice: Choice
    watch: Watcher | None = None

    def process(self, task: tuple[Path, Output | None]) -> FileReport:
        """Return what became of an input. Whatever goes wrong is in the report."""
        path, output = task
        report = FileReport(readers.shown(path), problems=ProblemSpool() if self.job.lists_problems else None)
        clues: dict[str | None, ByInput] = {}  # by sheet, where the first rows did not settle all
        try:
            with ExitStack() as stack:
                stream = sources.opened(path, stack)
                while not self._attempt(sources.read(path, stream, self.choice, self.job), output, report, clues):
                    report.start_again()
            report.exit_code = InvalidRows.exit_code if report.has_errors else 0
        except _Rejected as error:
            report.error, report.exit_code = str(error), error.exit_code
        except BayesBatchError as error:
            report.fail(str(error), error.exit_code)
        except Exception:
            report.fail(f"This is a bug in bayes-batch.\n{traceback.format_exc()}", BUG)
        return report

    def _attempt(
        self, source: Source, output: Output | None, report: FileReport, clues: dict[str | None, ByInput]
    ) -> bool:
        """Deliver the result, unless later rows change how a table is read."""
        report.sha256, report.passed_over = source.sha256, source.passed_over
        try:
            self._deliver(self._runs(source, output, report, clues), output, report)
        except ReadAgain as again:
            clues[report.tables[-1].plan.layout.sheet] = again.clues
            return False
        return True

    def _runs(
        self, source: Source, output: Output | None, report: FileReport, clues: Mapping[str | None, ByInput]
    ) -> Runs:
        """Plan every table before any is computed, so that a question about the last one is not put late."""
        workbook, several = output is not None and output.format == "xlsx", len(source.tables) > 1
        if output and several and not workbook:
            raise UsageError(f"Several sheets cannot go into one {output.format} file. Pass --sheet NAME.")
        plans = [self._plan(table, workbook, several, clues.get(table.origin.sheet)) for table in source.tables]
        plans[0] = plans[0].noting(source.notices)

        def run(plan: Plan, table: Table) -> tuple[Tally, Iterator[Outcome]]:
            plan, outcomes = plan.run(table.blocks)
            report.tables.append(tally := Tally(plan))
            return tally, self._watched(tally.watching(outcomes), source, report)

        return map(run, plans, source.tables)

    def _plan(self, table: Table, workbook: bool, several: bool, clues: ByInput | None) -> Plan:
        try:
            plan = self.choice.plan(table, clues)
        except UnusableInput as error:
            raise UnusableInput(f'Sheet "{table.origin.sheet}": ' * several + str(error)) from None
        if workbook and plan.analysis.explain is None:
            plan = replace(plan, analysis=replace(plan.analysis, explain=True))
        if isinstance(self.job, Job) and self.job.formulas:
            inputs = [result for result in plan.analysis.catalogue if result.name in plan.analysis.live]
            results = (*(result for result in inputs if result not in plan.setup.results), *plan.setup.results)
            plan = replace(plan, setup=replace(plan.setup, results=results))
            plan = plan.noting([f"--formulas does not apply to {plan.analysis.name}."] * (not inputs))
        return plan

    def _watched(self, outcomes: Iterable[Outcome], source: Source, report: FileReport) -> Iterator[Outcome]:
        for outcome in outcomes:
            if report.problems:
                report.problems.add(outcome.verdict.problems)
            if self.watch:
                self.watch(outcome, source.share_read())
            yield outcome

    def _deliver(self, runs: Runs, output: Output | None, report: FileReport) -> None:
        if output is None:
            deque((outcome for _, outcomes in runs for outcome in outcomes), maxlen=0)
            _require_data(report)
            return
        with outputs.writing(output.path, self.job.force) as target:
            if output.format == "xlsx":
                self._write_workbook(target, runs, report)
            else:
                self._write_flat(target, output.format, runs)
            _require_data(report)
            if self.job.strict and report.has_errors:
                raise _Rejected("Some rows are errors, so --strict writes no result.")
        report.output = readers.shown(output.path)

    def _write_workbook(self, target: Target, runs: Runs, report: FileReport) -> None:
        from bayes_batch.workbook.book import Book

        job = self.job
        facts = {
            "File": Path(report.input).name,
            "SHA-256": report.sha256,
            "Encoding": job.encoding,
            "Second table": job.with_ and readers.shown(Path(Path(job.with_).name)),
            "Its sheet": job.with_sheet,
        }
        with Book(target.folder, formulas=isinstance(job, Job) and job.formulas) as book:
            for tally, outcomes in runs:
                book.add(tally, outcomes)
            book.save(target.stream, facts)

    def _write_flat(self, target: Target, kind: str, runs: Runs) -> None:
        ((tally, outcomes),) = runs
        names = [*tally.plan.headers, *(result.name for result in tally.plan.results)]
        batches = (_flat_columns(tally.plan, outcome) for outcome in outcomes if not outcome.is_log)
        flat.write(target.stream, kind, names, batches, self.job.raw_text)


def _require_data(report: FileReport) -> None:
    if all(tally.counts["skipped"] == tally.rows for tally in report.tables):
        raise UnusableInput("The table has no rows of data, only headings or totals.")


def _flat_columns(plan: Plan, outcome: Outcome) -> flat.Columns:
    results = [
        pa.array(outcome.column(result), from_pandas=True).cast(pa.int64(), safe=False)
        if result.style is Style.WHOLE
        else outcome.column(result)
        for result in plan.results
    ]
    return [*outcome.block.columns, *results]
