"""One input taken to its output."""

import os
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.plan import Plan
from bayes_batch.engine.selector import AnalysisSelector
from bayes_batch.errors import BayesBatchError, InvalidRows, UnusableInput, UsageError
from bayes_batch.files import flat, readers
from bayes_batch.files.atomic import OutputStream
from bayes_batch.files.input_file import InputFile, opened
from bayes_batch.inputs.units.clues import TableClues
from bayes_batch.inputs.units.settling import ReadAgain
from bayes_batch.jobs import outputs, sources
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.problem_log import ProblemSpool
from bayes_batch.jobs.report import BUG, FileReport
from bayes_batch.jobs.sources import Source
from bayes_batch.report.summary import TableSummary
from bayes_batch.spec.results import Result, ResultStyle
from bayes_batch.tables.text import listed, quoted

# Is shown the rows as they are done, with the share of the file that has been read if that is known.
Watcher: TypeAlias = Callable[[AnalysedRows, float | None], None]


class _Rejected(BayesBatchError):
    """Rows are errors under --strict."""

    exit_code = InvalidRows.exit_code


@dataclass(frozen=True)
class Processor:
    job: Job
    selector: AnalysisSelector  # which has the second table
    watch: Watcher | None = None

    @classmethod
    def of(cls, job: Job) -> "Processor":
        files = job.files
        if not files.with_:
            return cls(job, job.selector)
        try:
            second, _ = readers.one_table(
                Path(files.with_), job.selector, files.with_sheet, files.encoding, is_second=True
            )
            return cls(job, job.selector.beside(second))
        except UnusableInput as error:
            raise UnusableInput(f"{files.with_}: {error}") from None

    def process(self, task: tuple[Path, Output | None]) -> FileReport:
        """Return what became of an input. Whatever goes wrong is in the report."""
        path, output = task
        report = FileReport(readers.shown(path), problems=ProblemSpool() if self.job.lists_problems else None)
        try:
            if output:
                outputs.require_closed(output.path, self.job.report.force)
            with nullcontext() if os.path.isdir(path) else opened(path) as file, _blamed_on_a_change(file):
                self._read_until_settled(path, file, output, report)
            report.exit_code = InvalidRows.exit_code if report.has_errors else 0
        except _Rejected as error:
            report.error, report.exit_code = str(error), error.exit_code
        except BayesBatchError as error:
            report.fail(str(error), error.exit_code)
        except Exception:
            report.fail(f"This is a bug in bayes-batch.\n{traceback.format_exc()}", BUG)
        return report

    def process_briefly(self, task: tuple[Path, Output | None]) -> FileReport:
        """Return a report without any rows, which is quick to send to another process."""
        report = self.process(task)
        return replace(report, tables=[replace(summary, kept=[]) for summary in report.tables])

    def _read_until_settled(
        self, path: Path, file: InputFile | None, output: Output | None, report: FileReport
    ) -> None:
        """Deliver the result. Where later rows change how a table is read, start again with what they showed."""
        clues: dict[str | None, TableClues] = {}  # by sheet
        while True:
            source = (
                sources.read(file, self.selector, self.job) if file else sources.data_set(path, self.selector, self.job)
            )
            report.passed_over = source.passed_over
            try:
                return self._deliver(source, self._plans(source, output, clues), output, report)
            except ReadAgain as again:
                clues[report.tables[-1].table.sheet] = again.clues
                report.start_again()

    def _plans(self, source: Source, output: Output | None, clues: Mapping[str | None, TableClues]) -> list[Plan]:
        """Plan every table before any is computed, so that a question about the last one is not put late."""
        workbook, several = output is not None and output.format == "xlsx", len(source.tables) > 1
        if output and several and not workbook:
            raise UsageError(f"Several sheets cannot go into one {output.format} file. Pass --sheet NAME.")
        explain, plans = workbook if self.job.report.explain is None else self.job.report.explain, []
        for table in source.tables:
            try:
                plans.append(self.selector.plan(table, explain, self.job.formulas, clues.get(table.origin.sheet)))
            except UnusableInput as error:
                raise UnusableInput(f'Sheet "{table.origin.sheet}": {error}') if several else error from None
        return plans

    def _analysed(self, source: Source, plans: list[Plan], report: FileReport) -> Iterator[AnalysedTable]:
        """Yield each table, whose rows go into the report as they are computed."""

        def watched(table: AnalysedTable, summary: TableSummary) -> Iterator[AnalysedRows]:
            for rows in table.rows:
                summary.add(rows)
                if report.problems:
                    report.problems.add(rows.status.problems)
                if self.watch:
                    self.watch(rows, source.file.share_read() if source.file else None)
                yield rows

        for plan, table in zip(plans, source.tables, strict=True):
            analysed = plan.run(table)
            report.tables.append(summary := TableSummary.of(analysed))
            if len(report.tables) == 1:
                summary.notices += source.notices
            yield replace(analysed, rows=watched(analysed, summary))
        if all(summary.counts["skipped"] == summary.rows for summary in report.tables):
            raise UnusableInput("The table has no rows of data, only headings or totals.")
        report.sha256 = source.file.sha256() if source.file else None

    def _deliver(self, source: Source, plans: list[Plan], output: Output | None, report: FileReport) -> None:
        tables, job = self._analysed(source, plans, report), self.job
        if output is None:
            deque((rows for table in tables for rows in table.rows), maxlen=0)
            return
        made_from = [Path(name) for name in (report.input, job.files.with_) if name]
        with outputs.writing(
            output.path, job.report.force, own=plans[0].described().headers, made_from=made_from
        ) as target:
            if output.format == "xlsx":
                self._write_workbook(target, tables, report)
            else:
                self._write_flat(target, output.format, tables, source.tables[0].origin.has_bom, report)
            if source.file:
                source.file.require_unchanged()
            if job.selector.reading.strict and report.has_errors:
                raise _Rejected("Some rows are errors, so --strict writes no result.")
        report.output = readers.shown(output.path)

    def _write_workbook(self, target: OutputStream, tables: Iterable[AnalysedTable], report: FileReport) -> None:
        from bayes_batch.workbook.book import ResultWorkbook

        files = self.job.files
        with ResultWorkbook(target.folder, self.job.formulas) as book:
            for table in tables:
                book.add(table)
            facts = {
                "File": Path(report.input).name,
                "SHA-256": report.sha256,
                "Encoding": files.encoding,
                "Second table": files.with_ and readers.shown(Path(Path(files.with_).name)),
                "Its sheet": files.with_sheet,
            }
            book.save(target.stream, report.tables, facts)

    def _write_flat(
        self, target: OutputStream, kind: str, tables: Iterable[AnalysedTable], bom: bool, report: FileReport
    ) -> None:
        for table in tables:
            if hidden := [quoted(column.header) for column in table.columns if column.hidden]:
                report.tables[-1].notices.append(
                    f"Only a workbook can hide a column, so the output shows {listed(hidden)}."
                )
            names = [*table.headers, *(result.name for result in table.results)]
            batches = (_flat_columns(rows, table.results) for rows in table.rows if rows.values is not None)
            flat.write(target.stream, kind, names, batches, self.job.report.raw_text, bom)


@contextmanager
def _blamed_on_a_change(file: InputFile | None) -> Iterator[None]:
    """Name a change in the file as the cause of whatever is wrong with it."""
    try:
        yield
    except UnusableInput:
        if file:
            file.require_unchanged()
        raise


def _flat_columns(rows: AnalysedRows, results: Sequence[Result]) -> flat.Columns:
    def stored(result: Result) -> Any:
        column = rows.column(result)
        return (
            pa.array(column, from_pandas=True).cast(pa.int64(), safe=False)
            if result.style is ResultStyle.WHOLE
            else column
        )

    return [*rows.block.columns, *map(stored, results)]
