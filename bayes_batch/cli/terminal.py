"""What a person sees of a job. It all goes to standard error."""

import re
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bayes_batch.analyses.analysis import Style
from bayes_batch.jobs.job import Check, Job
from bayes_batch.jobs.report import FileReport
from bayes_batch.plans.plan import Outcome
from bayes_batch.plans.tally import Tally
from bayes_batch.tables.text import counted, listed

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"error": "bold red", "warning": "yellow", "notice": "cyan"}
_SHOWN_ROWS = 6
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
    return _Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=not sys.stderr.isatty())


class Terminal:
    def __init__(self, job: Check) -> None:
        self._job, self._console = job, _console()
        self._bar: Progress | None = None
        self._started, self._rows = time.monotonic(), 0
        self._all_problems = not isinstance(job, Job) and not job.problems

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_bar()

    @staticmethod
    def say(words: str) -> None:
        _console().print(visible(words))

    @staticmethod
    def fail(message: str) -> None:
        _tell(_console(), "error", message.split("\n"))

    def progress(self, outcome: Outcome, share_read: float | None) -> None:
        self._rows += len(outcome.block)
        if not self._bar and not self._job.quiet and sys.stderr.isatty() and time.monotonic() - self._started > _LONG:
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
        for problems in file.problems if file.problems and self._all_problems else ():
            self._problems(problems)
        for tally in file.tables:
            self._table(file, tally, brief=isinstance(self._job, Job) and among * len(file.tables) > 5)
        if file.error:
            first, *rest = file.error.split("\n")
            _tell(self._console, "error", [f"{file.input}: {first}", *rest])
        if file.tables:
            self.passed_over(file.passed_over)
        if file.output and file.output != "-":
            self._line(f"Wrote {file.output}", "green")

    def _line(self, words: str, style: str = "") -> None:
        if not self._job.quiet:
            self._console.print(Text(visible(words), style))

    def _table(self, file: FileReport, tally: Tally, brief: bool) -> None:
        layout = tally.plan.layout
        name = _titled(file.input, layout.sheet)
        counts = ", ".join(f"{count:,} {status}" for status, count in tally.counts.items() if count)
        summary = f"{name}: {tally.plan.analysis.name}, {counted(tally.rows, 'row')} ({counts})"
        if self._job.quiet and tally.counts["error"]:
            _tell(self._console, "error", [summary])
        self._line(summary, "bold")
        if not brief and not self._job.quiet:
            for input_name, header, unit in layout.readings():
                source = "an option" if header is None else f'"{" ".join(header.split())[:60]}"'
                self._line(f"  {input_name} from {source}" + f" ({unit})" * (unit not in (None, "proportion")))
            self._results(tally)
            if tally.first_skipped:
                labels = "; ".join(label[:30] for label in tally.first_skipped)
                self._line(f"Skipped: {labels}" + "; ..." * (tally.counts["skipped"] > len(tally.first_skipped)))
        for notice in tally.notices:
            _tell(self._console, "notice", [f"{name}: " * self._job.quiet + notice])
        if not self._all_problems:
            self._problems(tally.first_problems)
            if (more := tally.problems - len(tally.first_problems)) > 0:
                self._line(f"... and {counted(more, 'more problem')}. `bayes-batch check` lists them all.")

    def _problems(self, problems: pa.Table) -> None:
        lines = Text()
        columns = (problems[name].to_pylist() for name in ("file", "sheet", "severity", "message"))
        for file, sheet, severity, message in zip(*columns, strict=True):
            if severity == "error" or not self._job.quiet:
                where = f"{_titled(file, sheet)}: " * self._all_problems
                lines.append(f"{severity}: ", _COLOURS[severity]).append(visible(where + message) + "\n")
        if lines:
            self._console.print(lines, end="")

    def _results(self, tally: Tally) -> None:
        sample = tally.sample[:_SHOWN_ROWS]
        styles = {result.name: result.style for result in tally.plan.analysis.catalogue}
        columns = {
            name: [_figure(value, styles[name]) for value in values]
            for name in tally.plan.analysis.headline
            if name in sample and not np.isnan(values := sample[name].to_numpy()).all()
        }
        if not columns:
            return
        table = Table(box=None, padding=(0, 0, 0, 2))
        table.add_column(
            "", no_wrap=True, max_width=max(76 - sum(max(map(len, [name, *v])) + 2 for name, v in columns.items()), 8)
        )
        for name in columns:
            table.add_column(name, justify="right", no_wrap=True)
        for label, *figures in zip(sample.index, *columns.values(), strict=True):
            table.add_row(Text(visible(label)), *figures)
        self._console.print(table)
        if tally.computed > len(sample):
            self._line(f"  ... and {counted(tally.computed - len(sample), 'more row')}")


def _titled(file: str, sheet: str | None) -> str:
    return f"{file} [{sheet}]" if sheet else file


def _figure(value: float, style: Style) -> str:
    if np.isnan(value) or style is not Style.PROBABILITY:
        return f"{value:.6g}".replace("nan", "")
    nines = -np.log10(1 - value) if 0.99 < value < 1 else 0  # so that only 1 shows as 100%
    return f"{100 * value:.{3 + int(nines)}g}%"


def _tell(console: Console, kind: str, lines: list[str]) -> None:
    console.print(Text.assemble((f"{kind}: ", _COLOURS[kind]), "\n  ".join(map(visible, lines))))
