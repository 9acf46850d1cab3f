"""What a person sees of a job. It all goes to standard error."""

import re
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.engine.analysed import InputUsed
from bayes_batch.infer.question import Question
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outcome import FileReport
from bayes_batch.report import balance
from bayes_batch.report.summary import TableSummary
from bayes_batch.report.wording import short_labels
from bayes_batch.tables.text import counted, listed, quoted

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"error": "bold red", "warning": "yellow", "notice": "cyan", "alert": "bold magenta"}
_MOST_ROWS = 20  # of a page's table
_LONG = 1.0  # seconds, after which work gets a progress bar


def visible(words: str) -> str:
    """Show control codes, which a terminal would obey."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), words)


class _Console(Console):
    def print(self, *things: Any, **settings: Any) -> None:
        with suppress(OSError):  # nobody is listening, which is no reason to stop
            super().print(*things, **settings)

    def on_broken_pipe(self) -> None:
        self.quiet = True


def _console() -> Console:
    is_terminal = sys.stderr.isatty()
    return _Console(
        stderr=True,
        highlight=False,
        markup=False,
        emoji=False,
        soft_wrap=not is_terminal,
        width=None if is_terminal else 120,
    )


class Terminal:
    def __init__(self, job: Job, with_placeholders: Callable[[Question, str | None], str]) -> None:
        self.question: Question | None = None  # one that is to be put to the person at the terminal
        self._with_placeholders = with_placeholders
        self._may_ask = (
            not job.report.no_input
            and "-" not in job.inputs
            and all(each and each.isatty() for each in (sys.stdin, sys.stderr))
        )
        self._job = job
        self._quiet = job.report.quiet
        self._console = _console()
        self._bar: Progress | None = None
        self._started, self._rows = time.monotonic(), 0
        self._all_problems = job.output is None and not job.report.problems

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_bar()

    @staticmethod
    def say(words: str) -> None:
        _console().print("\n".join(map(visible, words.split("\n"))), soft_wrap=True)

    @staticmethod
    def fail(message: str) -> None:
        _tell(_console(), "error", message.split("\n"))

    def progress(self, rows: AnalysedRows, share_read: float | None) -> None:
        self._rows += len(rows.block)
        if not self._bar and not self._quiet and sys.stderr.isatty() and time.monotonic() - self._started > _LONG:
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = BarColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
            self._bar = Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
            self._bar.add_task("", total=None)
            self._bar.start()
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0],
                description=counted(self._rows, "row"),
                total=share_read and 1,
                completed=share_read,
            )

    def passed_over(self, names: list[str]) -> None:
        if names:
            self._line(f"Passed over: {listed(names)}")

    def _stop_bar(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._started, self._rows = None, time.monotonic(), 0

    def finished(self, file: FileReport, among: int) -> None:
        self._stop_bar()
        can_be_answered = bool(file.question and all(part.choices for part in file.question.parts))
        if can_be_answered and self._may_ask and among == 1:
            self.question = file.question
            return
        for problems in file.problems if file.problems and self._all_problems else ():
            self._problems(problems)
        for summary in file.tables:
            self._table(file, summary, brief=self._job.output is not None and among * len(file.tables) > 5)
        if file.error:
            first, *rest = file.error.split("\n")
            _tell(self._console, "error", [f"{file.input}: {first}", *rest])
        if file.question and can_be_answered:
            self.say("Put your answers in place of the capitals, and run:")
            self.say(visible(self._with_placeholders(file.question, file.input if among > 1 else None)))
        if file.tables:
            self.passed_over(file.passed_over)
        for output in (each for each in file.outputs if each != "-"):
            self._line(f"Wrote {output}", "green")
        if file.plots:
            self._line(f"Wrote {counted(len(file.plots), 'figure')}: {listed(file.plots)}", "green")

    def _line(self, words: str, style: str = "") -> None:
        if not self._quiet:
            self._console.print(Text(visible(words), style))

    def _table(self, file: FileReport, summary: TableSummary, brief: bool) -> None:
        name = _titled(file.input, summary.table.sheet)
        counts = ", ".join(f"{count:,} {status}" for status, count in summary.counts.items() if count)
        heading = f"{name}: {summary.table.analysis.name}, {counted(summary.rows, 'row')} ({counts})"
        if self._quiet and summary.counts["error"]:
            _tell(self._console, "error", [heading])
        self._line(heading, "bold")
        if not brief and not self._quiet:
            for name, pieces in groupby(summary.table.inputs, lambda each: each.piece_of or each.name):
                self._line(f"  {summary.table.called(name)} from {listed(list(map(_where_from, pieces)))}")
            self._results(summary)
            self._first_rows("Skipped", summary, "skipped")
            if summary.table.keys:  # whose problems name a cell, and not the group that it has cost
                self._first_rows("Not computed", summary, "error")
        self._line(" ".join(balance.in_words(summary)))
        for difference in summary.balance.differing_totals[:5]:
            _tell(self._console, "warning", [f"{name}: {difference}" if self._quiet else difference])
        for notice in summary.notices:
            _tell(self._console, "notice", [f"{name}: {notice}" if self._quiet else notice])
        if summary.too_old:
            _tell(self._console, "alert", [f"{name}: {summary.too_old}"])
        for raised in (each for each in summary.alerts if each.count):
            lines = [
                f"{name}: {raised.alert.written} in {counted(raised.count, 'row')}",
                *map(_alerting_row, raised.rows),
            ]
            if unnamed := raised.count - len(raised.rows):
                lines.append(f"... and {unnamed:,} more")
            _tell(self._console, "alert", lines)
        if not self._all_problems:
            self._problems(summary.first_problems)
            if (more := summary.problems - len(summary.first_problems)) > 0:
                self._line(f"... and {counted(more, 'more problem')}. `bayes-batch check` lists them all.")

    def _first_rows(self, heading: str, summary: TableSummary, status: str) -> None:
        if labels := summary.first_labels[status]:
            more = "; ..." if summary.counts[status] > len(labels) else ""
            self._line(f"{heading}: {'; '.join(dict.fromkeys(label[:30] for label in labels))}{more}")

    def _problems(self, problems: pa.Table) -> None:
        lines = Text()
        columns = (problems[name].to_pylist() for name in ("file", "sheet", "severity", "message"))
        for file, sheet, severity, message in zip(*columns, strict=True):
            if severity == "error" or not self._quiet:
                where = f"{_titled(file, sheet)}: " if self._all_problems else ""
                lines.append(f"{severity}: ", _COLOURS[severity]).append(visible(where + message) + "\n")
        if lines:
            self._console.print(lines, end="")

    def _results(self, summary: TableSummary) -> None:
        if not summary.kept:
            return
        from bayes_batch.report.pages import page_of

        page = page_of(summary)
        self._console.print()
        self._console.print(Text(visible(" ".join(page.answer)), "bold"))
        for own in (each.shortened(_MOST_ROWS) for each in page.tables if not each.on_paper_only):
            table = Table(box=None, padding=(0, 0, 0, 2), collapse_padding=True)
            figures = sum(
                2 + max(map(cell_len, column)) for column in list(zip(own.headers, *own.rows, strict=True))[1:]
            )
            labels = [row[0] for row in own.rows]
            wide = any(cell_len(label) > len(label) for label in labels)
            labels = short_labels(labels, max(min(self._console.width, 80) - figures - 2, 24) // (2 if wide else 1))
            for number, header in enumerate(own.headers):
                table.add_column(Text(visible(header)), justify="right" if number else "left", overflow="fold")
            for label, row in zip(labels, own.rows, strict=True):
                table.add_row(*(Text(visible(cell)) for cell in (label, *row[1:])))
            self._console.print()
            self._console.print(table, soft_wrap=False)
            if own.caption:
                self._console.print(Text(visible(own.caption), "dim"))
        self._console.print()


def _where_from(used: InputUsed) -> str:
    remarks = [used.unit if used.unit != "proportion" else None, used.meanings]
    return ("an option" if used.header is None else quoted(used.header)) + "".join(
        f" ({each})" for each in remarks if each
    )


def _alerting_row(row: Mapping[str, Any]) -> str:
    where = f" (row {row['row']})" if row["row"] is not None and not row["label"].startswith("Row ") else ""
    at = "".join(
        f", {name.removesuffix('_used')} {row[name]:g}" for name in ("cutoff", "prevalence_used") if name in row
    )
    return (
        f"{row['label']}{where}{at}: {row['value'] if isinstance(row['value'], str) else format(row['value'], '.4g')}"
    )


def _titled(file: str, sheet: str | None) -> str:
    return f"{file} [{sheet}]" if sheet else file


def _tell(console: Console, kind: str, lines: list[str]) -> None:
    console.print(Text.assemble((f"{kind}: ", _COLOURS[kind]), "\n  ".join(map(visible, lines))))
