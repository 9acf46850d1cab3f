"""The tables of one input, computed and written."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.engine.plan import Plan
from bayes_batch.errors import BayesBatchError, InvalidRows, UnusableInput, UsageError
from bayes_batch.files.atomic import OutputStream
from bayes_batch.files.locations import Location, located, shown
from bayes_batch.infer import verbs
from bayes_batch.jobs import flat_results, outputs, part_folder
from bayes_batch.jobs.cluster import ClusterRun
from bayes_batch.jobs.inputs import JobInput
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.opening import Source
from bayes_batch.jobs.outcome import FileReport
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.replay import replayed
from bayes_batch.messages import not_for_a_page, option
from bayes_batch.report import timeliness, wording
from bayes_batch.report.summary import TableSummary
from bayes_batch.rows.balance import Fate
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.options import several
from bayes_batch.spec.results import MEANING
from bayes_batch.tables.text import listed, quoted

# Is shown the rows as they are done, with the share of the file that has been read if that is known.
Watcher: TypeAlias = Callable[[AnalysedRows, float | None], None]

_TO_SKIP_ERRORS = not_for_a_page(
    "A row with an error empties the results that depend on it. Mend it, or pass ",
    option(skip_errors=True),
    " to compute from the good rows.",
)


class Rejected(BayesBatchError):
    """Rows are errors under --strict."""

    exit_code = InvalidRows.exit_code


@dataclass(frozen=True)
class Delivery:
    job: Job
    given: JobInput
    source: Source
    report: FileReport
    second_digest: str | None
    watch: Watcher | None
    client: Any

    def deliver(self, plans: list[Plan], wanted: Sequence[Output]) -> None:
        job, report = self.job, self.report
        tables = self._analysed(plans, keeps_log=any(each.format == "xlsx" for each in wanted))
        if not wanted:
            deque((rows for table in tables for rows in table.rows), maxlen=0)
            return

        first, *others = wanted
        own = plans[0].described().headers
        is_flat_folder = (
            first.is_in_a_folder and first.format != "xlsx" and not (others or (job.output and job.output.plots))
        )
        if self._cluster(plans[0]) and is_flat_folder and not plans[0].calculation.reducer.pools:
            self._in_parts(plans[0], first, own)
            return

        with ExitStack() as stack:
            writing = partial(outputs.writing, force=job.report.force, own=own, made_from=self._made_from)
            targets = [stack.enter_context(writing(each.path)) for each in wanted]
            copies = stack.enter_context(replayed(tables, len(wanted)))
            for output, target, copy in zip(wanted, targets, copies, strict=True):
                self._write(output, target, copy)
            self._require_sound()
        report.outputs = [shown(each.path) for each in wanted]

        if job.output and job.output.plots:
            from bayes_batch.jobs import plots

            report.plots = plots.write(report.tables, self.given.path, job.output, job.report.force, self._made_from)

    def _write(self, output: Output, target: OutputStream, tables: Iterable[AnalysedTable]) -> None:
        if output.format != "xlsx":
            self._write_flat(output.format, target, tables)
        elif self.job.annotate:
            self._write_copy(output, target, tables)
        else:
            self._write_workbook(target, tables)

    def _write_copy(self, output: Output, target: OutputStream, tables: Iterable[AnalysedTable]) -> None:
        from bayes_batch.report.pages import page_of
        from bayes_batch.workbook.annotated import AnnotatedWorkbook

        suffix = self.given.path.suffix.lower()
        if not self.source.file or suffix not in (".xlsx", ".xlsm"):
            raise UsageError("--annotate takes one xlsx or xlsm workbook at a time.")
        if output.path.suffix.lower() != suffix:
            raise UsageError(f"The annotated copy must end in {suffix}, as its original does.")
        with self.given.path.open("rb") as original:
            book = AnnotatedWorkbook(original.read(), suffix == ".xlsm", self.job.report.force)
        for table in tables:
            book.add(table, len(self.source.tables) > 1)
        book.save(target.stream, list(map(page_of, self.report.tables)))
        if book.lost:
            self.report.tables[-1].notices.append(f"The copy of the workbook has lost or changed {book.lost}.")

    def _write_flat(self, kind: str, target: OutputStream, tables: Iterable[AnalysedTable]) -> None:
        for table in tables:
            results = tuple(each for each in table.results if each != MEANING or self.job.report.explain)
            has_bom = self.source.tables[0].origin.has_bom
            flat_results.write(target.stream, kind, self.job.report.raw_text, has_bom, replace(table, results=results))
            self._tell_of_hidden_columns(table)

    @property
    def _made_from(self) -> list[Location]:
        return [*self.given.files, *([located(self.job.files.with_)] if self.job.files.with_ else [])]

    def _cluster(self, plan: Plan) -> ClusterRun | None:
        return (
            ClusterRun(self.client, plan, self.source)
            if self.client and self.source.parts and not plan.upright
            else None
        )

    def _analysed(self, plans: list[Plan], keeps_log: bool) -> Iterator[AnalysedTable]:
        """Yield each table, whose rows go into the report as they are computed."""
        for plan, table in zip(plans, self.source.tables, strict=True):
            cluster = self._cluster(plan)
            analysed = replace(plan.described(), rows=cluster.rows(keeps_log)) if cluster else plan.run(table)
            summary = self._summary(analysed)
            yield replace(analysed, rows=self._watched(analysed, summary))
            if _could_skip_errors(plan.layout, summary):
                summary.notices.append(_TO_SKIP_ERRORS)
        self._conclude(self._cluster(plans[0]))

    def _summary(self, table: AnalysedTable) -> TableSummary:
        if self.job.output and self.job.output.title:
            table = replace(table, title=self.job.output.title)
        summary = TableSummary.of(table, self.job.alerts, verbs.labels(self.job.report.label, table))
        if not self.report.tables:
            summary.notices += self.source.notices
        self.report.tables.append(summary)
        return summary

    def _watched(self, table: AnalysedTable, summary: TableSummary) -> Iterator[AnalysedRows]:
        for rows in table.rows:
            summary.add(rows)
            if self.report.problems:
                self.report.problems.add(rows.status.problems)
            if self.watch:
                self.watch(rows, self.source.file.share_read() if self.source.file else None)
            yield rows

    def _conclude(self, cluster: ClusterRun | None) -> None:
        report, source = self.report, self.source
        if all(summary.counts["skipped"] == summary.rows for summary in report.tables):
            raise UnusableInput("The table has no rows of data, only headings or totals.")
        for summary in (each for each in report.tables if each.computed):
            if blind := [each.alert for each in summary.alerts if not each.has_values]:
                raise UsageError(f"--alert names {blind[0].result}, which is empty in every row of this table.")
        for summary in report.tables if (max_age := self.job.report.max_age) else ():
            summary.too_old = timeliness.too_old(summary, max_age or "")
            if silent := timeliness.silent_sources(summary, max_age):
                summary.notices.append(f"Nothing has come from {wording.some(silent)}.")
        report.parts = cluster.digests(self.given.members) if cluster else source.digests
        report.sha256 = (
            source.file.sha256() if source.file else hashlib.sha256("".join(report.parts.values()).encode()).hexdigest()
        )

    def _require_sound(self) -> None:
        if self.source.file:
            self.source.file.require_unchanged()
        if self.job.selector.options.strict and self.report.has_errors:
            raise Rejected("Some rows are errors, so --strict writes no result.")

    def _tell_of_hidden_columns(self, table: AnalysedTable) -> None:
        if hidden := [quoted(column.header) for column in table.columns if column.hidden]:
            self.report.tables[-1].notices.append(
                f"Only a workbook can hide a column, so the output shows {listed(hidden)}."
            )

    def _write_workbook(self, target: OutputStream, tables: Iterable[AnalysedTable]) -> None:
        from bayes_batch.workbook.book import ResultWorkbook

        files, report = self.job.files, self.report
        with ResultWorkbook(target.folder, self.job.formulas) as book:
            for table in tables:
                book.add(table)
            facts = {
                "File": shown(Path(self.given.path.name)),
                "SHA-256": None if report.parts else report.sha256,
                "Encoding": files.encoding,
                "Left out": ", ".join(several(files.without)),
                "Second table": files.with_ and shown(Path(located(files.with_).name)),
                "Its sheet": files.with_sheet,
                "Its SHA-256": self.second_digest,
            }
            book.save(target.stream, report.tables, facts, report.parts)

    def _in_parts(self, plan: Plan, output: Output, own: Sequence[str]) -> None:
        """Have the workers write the result, as a folder with a part for each of the input's."""
        cluster = ClusterRun(self.client, plan, self.source)
        folder = output.path.parent / output.path.stem
        write = partial(_write_part, output.format, self.job.report.raw_text, outputs.permissions(self._made_from))
        with part_folder.staged(folder, self.job.report.force, own) as staging:
            for problems in cluster.write_parts(staging, write, self._summary(plan.described())):
                if self.report.problems:
                    self.report.problems.add(problems)
            self._conclude(cluster)
            self._require_sound()
        self.report.outputs = [shown(folder)]


def _could_skip_errors(layout: Layout, summary: TableSummary) -> bool:
    """Tell whether bad rows have cost all the results of a table that also has good ones."""
    return (
        layout.request.is_summed
        and not summary.computed
        and all(summary.balance.fates[each] for each in (Fate.ERROR, Fate.COUNTED))
    )


def _write_part(kind: str, raw_text: bool, mode: int, table: AnalysedTable, path: Location) -> None:
    with outputs.replacing(path.parent / f"{path.name}.{kind}", lambda: None, mode) as target:
        flat_results.write(target.stream, kind, raw_text, False, table)
