"""One input taken to its output."""

import os
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from bayes_batch.analyses.analysis import Style
from bayes_batch.errors import BayesBatchError, InvalidRows, UnusableInput, UsageError
from bayes_batch.files import flat, readers
from bayes_batch.files.atomic import Target
from bayes_batch.files.input_file import InputFile, opened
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
from bayes_batch.tables.text import listed, quoted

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
            if output:
                outputs.require_closed(output.path, self.job.force)
            with nullcontext() if os.path.isdir(path) else opened(path) as file, _blamed_on_a_change(file):
                while not self._attempt(self._source(path, file), output, report, clues):
                    report.start_again()
            report.exit_code = InvalidRows.exit_code if report.has_errors else 0
        except _Rejected as error:
            report.error, report.exit_code = str(error), error.exit_code
        except BayesBatchError as error:
            report.fail(str(error), error.exit_code)
        except Exception:
            report.fail(f"This is a bug in bayes-batch.\n{traceback.format_exc()}", BUG)
        return report

    def _source(self, path: Path, file: InputFile | None) -> Source:
        return sources.read(file, self.choice, self.job) if file else sources.data_set(path, self.choice, self.job)

    def _attempt(
        self, source: Source, output: Output | None, report: FileReport, clues: dict[str | None, ByInput]
    ) -> bool:
        """Deliver the result, unless later rows change how a table is read."""
        report.passed_over = source.passed_over
        try:
            plans = self._plans(source, output, clues)
            self._deliver(source, plans, output, report)
        except ReadAgain as again:
            clues[report.tables[-1].plan.layout.sheet] = again.clues
            return False
        return True

    def _plans(self, source: Source, output: Output | None, clues: Mapping[str | None, ByInput]) -> list[Plan]:
        """Plan every table before any is computed, so that a question about the last one is not put late."""
        workbook, several = output is not None and output.format == "xlsx", len(source.tables) > 1
        if output and several and not workbook:
            raise UsageError(f"Several sheets cannot go into one {output.format} file. Pass --sheet NAME.")
        plans = [self._plan(table, workbook, several, clues.get(table.origin.sheet)) for table in source.tables]
        hidden = [quoted(place.header) for place in plans[0].layout.places if place.hidden and output and not workbook]
        notices = [f"Only a workbook can hide a column, so the output shows {listed(hidden)}."] if hidden else []
        return [plans[0].noting([*source.notices, *notices]), *plans[1:]]

    def _runs(self, source: Source, plans: list[Plan], report: FileReport) -> Runs:
        def run(plan: Plan, table: Table) -> tuple[Tally, Iterator[Outcome]]:
            plan, outcomes = plan.run(table.blocks)
            report.tables.append(tally := Tally(plan))
            return tally, self._watched(tally.watching(outcomes), source, report)

        yield from map(run, plans, source.tables)
        report.sha256 = source.file.sha256() if source.file else None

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
                self.watch(outcome, source.file.share_read() if source.file else None)
            yield outcome

    def _deliver(self, source: Source, plans: list[Plan], output: Output | None, report: FileReport) -> None:
        runs = self._runs(source, plans, report)
        if output is None:
            deque((outcome for _, outcomes in runs for outcome in outcomes), maxlen=0)
            _require_data(report)
            return
        made_from = [Path(name) for name in (report.input, self.job.with_) if name]
        with outputs.writing(output.path, self.job.force, own=plans[0].headers, made_from=made_from) as target:
            if output.format == "xlsx":
                self._write_workbook(target, runs, report)
            else:
                self._write_flat(target, output.format, runs)
            _require_data(report)
            if source.file:
                source.file.require_unchanged()
            if self.job.strict and report.has_errors:
                raise _Rejected("Some rows are errors, so --strict writes no result.")
        report.output = readers.shown(output.path)

    def _write_workbook(self, target: Target, runs: Runs, report: FileReport) -> None:
        from bayes_batch.workbook.book import Book

        job = self.job
        facts = {
            "File": Path(report.input).name,
            "SHA-256": None,
            "Encoding": job.encoding,
            "Second table": job.with_ and readers.shown(Path(Path(job.with_).name)),
            "Its sheet": job.with_sheet,
        }
        with Book(target.folder, formulas=isinstance(job, Job) and job.formulas) as book:
            for tally, outcomes in runs:
                book.add(tally, outcomes)
            book.save(target.stream, facts | {"SHA-256": report.sha256})

    def _write_flat(self, target: Target, kind: str, runs: Runs) -> None:
        for tally, outcomes in runs:
            names = [*tally.plan.headers, *(result.name for result in tally.plan.results)]
            batches = (_flat_columns(tally.plan, outcome) for outcome in outcomes if not outcome.is_log)
            flat.write(
                target.stream, kind, names, batches, self.job.raw_text, tally.plan.layout.places[0].origin.has_bom
            )


@contextmanager
def _blamed_on_a_change(file: InputFile | None) -> Iterator[None]:
    """Name a change in the file as the cause of whatever is wrong with it."""
    try:
        yield
    except UnusableInput:
        if file:
            file.require_unchanged()
        raise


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
