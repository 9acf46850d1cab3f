"""One job: read, analyse, write, report."""

import traceback
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from bayes_batch.analyses.analysis import Style
from bayes_batch.errors import BayesBatchError, InvalidRows, UnusableInput, UsageError
from bayes_batch.files import flat, readers
from bayes_batch.files.atomic import Target
from bayes_batch.jobs import outputs, sources
from bayes_batch.jobs.job import Check, Job
from bayes_batch.jobs.outputs import STANDARD, Output
from bayes_batch.jobs.problem_log import ProblemLog
from bayes_batch.jobs.report import BUG, FileReport, Report
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import Outcome, Plan
from bayes_batch.plans.tally import Tally
from bayes_batch.tables.table import Table


class Audience(Protocol):
    """Whoever follows the job as it goes."""

    def progress(self, file: FileReport, outcome: Outcome) -> None: ...

    def finished(self, file: FileReport, among: int) -> None: ...


class _Rejected(BayesBatchError):
    """Rows are errors under --strict."""

    exit_code = InvalidRows.exit_code


def run(job: Check, analysis: str | None, options: Mapping[str, Any], audience: Audience, report: Report) -> None:
    """Do the job, adding each file to the report. One bad file does not stop the rest."""
    choice = Choice.of(analysis, {**options, "strict": job.strict})
    inputs = sources.expand(job)
    placed = _outputs(job, inputs)
    if job.with_:
        try:
            choice = choice.beside(readers.one_table(Path(job.with_), choice, job.with_sheet, job.encoding))
        except UnusableInput as error:
            raise UnusableInput(f"{job.with_}: {error}") from None
    with ExitStack() as stack:
        if job.scheduler:
            from bayes_batch.jobs import cluster

            stack.enter_context(cluster.connected(job.scheduler))
        log = stack.enter_context(ProblemLog.to(Path(job.problems), job.force, job.raw_text)) if job.problems else None
        for path, output in zip(inputs, placed, strict=True):
            file = _File(job, choice, audience, log, FileReport(readers.shown(path)))
            try:
                file.process(path, output)
            except BayesBatchError as error:
                file.report.error, file.report.exit_code = str(error), error.exit_code
            except Exception:
                file.report.error, file.report.exit_code = (f"A bug in bayes-batch:\n{traceback.format_exc()}", BUG)
            report.add(file.report)
            audience.finished(file.report, len(inputs))


def _outputs(job: Check, inputs: list[Path]) -> list[Output | None]:
    placed = outputs.place(inputs, job.output, job.format) if isinstance(job, Job) else []
    paths = [output.path for output in placed]
    if job.problems:
        if Path(job.problems).resolve() in {path.resolve() for path in paths}:
            raise UsageError("--problems needs a file of its own.")
        outputs.format_of(Path(job.problems))
        paths.append(Path(job.problems))
    if job.json and STANDARD in paths:
        raise UsageError("--json and the result cannot both go to standard output. Pass -o FILE.")
    parts = [part for path in inputs if path.is_dir() for part in sources.listing(path)]
    outputs.protect([*inputs, *parts, *([Path(job.with_)] if job.with_ else [])], paths)
    if isinstance(job, Job):
        if job.formulas and any(output.format != "xlsx" for output in placed):
            raise UsageError("--formulas needs a workbook as the output.")
        if job.output and job.output.endswith(("/", "\\")):
            with suppress(OSError):  # which is told of when the first output is written
                Path(job.output).mkdir(exist_ok=True)
    return [*placed] or [None] * len(inputs)


@dataclass(frozen=True)
class _File:
    job: Check
    choice: Choice
    audience: Audience
    log: ProblemLog | None
    report: FileReport

    def process(self, path: Path, output: Output | None) -> None:
        with ExitStack() as stack:
            if path.is_dir():
                source = sources.read_data_set(path, self.choice, self.job)
            else:
                stream = sources.open_stream(path, stack)
                self.report.sha256 = sources.digest(stream)
                self.report.share_read = sources.gauge(stream, path)
                source = sources.read(stream, path, self.choice, self.job)
            self.report.passed_over = source.passed_over
            workbook = output is not None and output.format == "xlsx"
            if output and not workbook and len(source.tables) > 1:
                raise UsageError(f"Several sheets cannot go into one {output.format} file. Pass --sheet NAME.")
            plans = [self._plan(table, workbook, len(source.tables) > 1) for table in source.tables]
            plans[0] = plans[0].noting(source.notices)
            runs = (self._run(plan, table) for plan, table in zip(plans, source.tables, strict=True))
            try:
                if output is None:
                    for _, outcomes in runs:
                        deque(outcomes, maxlen=0)
                else:
                    with outputs.writing(output.path, self.job.force) as target:
                        self._write(target, output.format, runs)
                        if self.job.strict and self._has_errors:
                            raise _Rejected("Some rows are errors, so --strict writes no result.")
                    self.report.output = readers.shown(output.path)
            except _Rejected:
                raise
            except BaseException:
                self.report.tables.clear()
                raise
        self.report.exit_code = InvalidRows.exit_code if self._has_errors else 0

    @property
    def _has_errors(self) -> bool:
        return any(tally.counts["error"] for tally in self.report.tables)

    def _plan(self, table: Table, workbook: bool, several: bool) -> Plan:
        try:
            plan = self.choice.plan(table)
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

    def _run(self, plan: Plan, table: Table) -> tuple[Tally, Iterator[Outcome]]:
        plan, outcomes = plan.run(table.blocks)
        tally = Tally(plan)
        self.report.tables.append(tally)

        def followed() -> Iterator[Outcome]:
            for outcome in tally.watching(outcomes):
                if self.log:
                    self.log.add(outcome.verdict.problems)
                self.audience.progress(self.report, outcome)
                yield outcome
            if not tally.computed and not tally.counts["error"]:
                raise UnusableInput("The table has no rows of data, only headings or totals.")

        return tally, followed()

    def _write(self, target: Target, kind: str, runs: Iterable[tuple[Tally, Iterator[Outcome]]]) -> None:
        assert isinstance(self.job, Job)
        if kind != "xlsx":
            ((tally, outcomes),) = runs
            names = [*tally.plan.headers, *(result.name for result in tally.plan.results)]
            batches = (_flat_columns(tally.plan, outcome) for outcome in outcomes if not outcome.is_log)
            flat.write(target.stream, kind, names, batches, self.job.raw_text)
            return
        from bayes_batch.workbook.book import Book

        with Book(target.folder, self.job.formulas) as book:
            for tally, outcomes in runs:
                book.add(tally, outcomes)
            facts = {"File": Path(self.report.input).name, "SHA-256": self.report.sha256}
            facts |= {"Second table": self.job.with_ and Path(self.job.with_).name, "Its sheet": self.job.with_sheet}
            book.save(target.stream, facts | {"Encoding": self.job.encoding})


def _flat_columns(plan: Plan, outcome: Outcome) -> flat.Columns:
    results = [
        pa.array(outcome.column(result), from_pandas=True).cast(pa.int64(), safe=False)
        if result.style is Style.WHOLE
        else outcome.column(result)
        for result in plan.results
    ]
    return [*outcome.block.columns, *results]
