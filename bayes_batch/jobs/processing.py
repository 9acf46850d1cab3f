"""One input taken to its output."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from bayes_batch.engine.plan import Plan
from bayes_batch.errors import BayesBatchError, InvalidRows, Unsaved, UnusableInput, UsageError, WrongEncoding, about
from bayes_batch.files import readers
from bayes_batch.files.input_file import InputFile, opened
from bayes_batch.files.locations import is_folder, located
from bayes_batch.infer import closing, encodings
from bayes_batch.infer.headers.scorer import HeaderScorer
from bayes_batch.infer.question import Question, ReadAgain, ask
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.jobs import opening, outputs, stacks
from bayes_batch.jobs.delivery import Delivery, Rejected, Watcher
from bayes_batch.jobs.inputs import JobInput
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.opening import Source
from bayes_batch.jobs.outcome import ALERT, BUG, FileReport
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.problem_log import ProblemSpool
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.layout import Known


@dataclass(frozen=True)
class Processor:
    job: Job
    selector: AnalysisSelector  # which has the second table
    second_digest: str | None = None
    watch: Watcher | None = None
    client: Any = None  # of a Dask cluster

    @classmethod
    def of(cls, job: Job) -> "Processor":
        files = job.files
        if not files.with_:
            return cls(job, job.selector)
        test = HeaderScorer(job.selector.requests, job.selector.options, (), is_second=True)
        with about(str(located(files.with_))):
            second, digest = readers.one_table(
                located(files.with_), test, files.of_text, files.with_sheet, is_second=True
            )
            return cls(job, job.selector.beside(second), digest)

    def process(self, task: tuple[JobInput, Sequence[Output]]) -> FileReport:
        """Return what became of an input. Whatever goes wrong is in the report."""
        given, wanted = task
        report = FileReport(given.name, problems=ProblemSpool() if self.job.lists_problems else None)
        try:
            if given.error:
                raise UnusableInput(given.error)
            for output in wanted:
                outputs.require_closed(output.path, self.job.report.force)
            with (
                nullcontext() if given.members or is_folder(given.path) else opened(given.path) as file,
                _blamed_on_a_change(file),
            ):
                self._read_until_settled(given, file, wanted, report)
            report.exit_code = InvalidRows.exit_code if report.has_errors else ALERT if report.has_alerts else 0
        except Rejected as error:
            report.error, report.exit_code = str(error), error.exit_code
        except WrongEncoding as error:
            report.question = encodings.question(error)
            report.fail(str(report.question), error.exit_code)
        except BayesBatchError as error:
            report.fail(str(error), error.exit_code)
            report.question = error if isinstance(error, Question) else None
        except Exception:
            report.fail(f"This is a bug in bayes-batch.\n{traceback.format_exc()}", BUG)
        return report

    def process_briefly(self, task: tuple[JobInput, Sequence[Output]]) -> FileReport:
        """Return a report without any rows, which is quick to send to another process."""
        report = self.process(task)
        return replace(report, tables=[summary.brief() for summary in report.tables])

    def _read_until_settled(
        self, given: JobInput, file: InputFile | None, wanted: Sequence[Output], report: FileReport
    ) -> None:
        """Deliver the result. Where later rows change how a table is read, start again with what they showed."""
        known: dict[str | None, Known] = {}  # by sheet
        while True:
            source, plans = self._planned(given, file, wanted, known)
            report.passed_over = source.passed_over
            try:
                Delivery(self.job, given, source, report, self.second_digest, self.watch, self.client).deliver(
                    plans, wanted
                )
                report.readings = list(map(_reading, plans, report.tables))
                return
            except ReadAgain as again:
                known[report.tables[-1].table.sheet] = again.known
                report.start_again()

    def _planned(
        self, given: JobInput, file: InputFile | None, wanted: Sequence[Output], known: Mapping[str | None, Known]
    ) -> tuple[Source, list[Plan]]:
        """Plan every table before any is computed, so that a question about the last one is not put late."""
        job, workbook = self.job, any(each.format == "xlsx" for each in wanted)
        is_flat = next((each.format for each in wanted if each.format != "xlsx"), None)
        source = (
            opening.read(file, self.selector, job.files, bool(is_flat))
            if file
            else stacks.read(given.members, self.selector, job.files)
        )
        several = len(source.tables) > 1
        if several and is_flat:
            raise UsageError(f"Several sheets cannot go into one {is_flat} file. Pass --sheet NAME, or --stack.")
        explain = workbook if job.report.explain is None else job.report.explain
        plans = []
        questions = []
        for table in source.tables:
            try:
                with about(f'Sheet "{table.origin.sheet}"' if several else None):
                    plans.append(
                        self.selector.plan(table, explain, job.formulas, known.get(table.origin.sheet, Known()))
                    )
            except Question as question:
                questions.append(question)
        ask(questions[:5])
        for alert in job.alerts:
            if unknown := alert.results - {each.name for plan in plans for each in plan.results}:
                raise UsageError(f"--alert names {min(unknown)}, which this table does not give.")
            if alert.only_latest and all(plan.layout.period is None for plan in plans):
                raise UsageError("--alert-latest needs --period.")
        return source, plans


@contextmanager
def _blamed_on_a_change(file: InputFile | None) -> Iterator[None]:
    """Name a change in the file as the cause of whatever is wrong with it."""
    try:
        yield
    except UnusableInput:
        if file:
            file.require_unchanged()
        raise


def _reading(plan: Plan, summary: TableSummary) -> dict[str, Any] | Unsaved:
    """Return the closed options of a table, with a range that is open below unless rows stand there."""
    try:
        found = {"analysis": plan.analysis.name} | closing.reading_of(plan.layout, plan.analysis, summary.facts)
    except Unsaved as error:
        return error
    if "range" in found and not summary.balance.cuts:
        found["range"] = found["range"].rstrip("0123456789")
    return found
