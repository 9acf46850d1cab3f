"""One job: read, analyse, write, report."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Protocol

from bayes_batch.errors import UnusableInput, UsageError
from bayes_batch.files import readers
from bayes_batch.files.input_file import STANDARD
from bayes_batch.jobs import outputs, problem_log, sources
from bayes_batch.jobs.job import Check, Job
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.processing import Processor
from bayes_batch.jobs.report import FileReport, Report
from bayes_batch.limits import SECOND_ROWS
from bayes_batch.parallel import in_processes
from bayes_batch.plans.choice import Choice
from bayes_batch.plans.plan import Outcome

# Many small files keep one interpreter busy with openpyxl, so they are shared among processes.
_MANY, _SMALL = 16, 2**20


class Audience(Protocol):
    """Whoever follows the job as it goes."""

    def progress(self, outcome: Outcome, share_read: float | None) -> None: ...

    def passed_over(self, names: list[str]) -> None: ...

    def finished(self, file: FileReport, among: int) -> None: ...


def run(job: Check, analysis: str | None, options: Mapping[str, Any], audience: Audience, report: Report) -> None:
    """Do the job, adding each file to the report. One bad file does not stop the rest."""
    choice = Choice.of(analysis, {**options, "strict": job.strict})
    inputs, passed_over = sources.expand(job)
    audience.passed_over(passed_over)
    placed = _outputs(job, inputs)
    if job.with_:
        try:
            choice = choice.beside(
                readers.one_table(Path(job.with_), choice, job.with_sheet, job.encoding, SECOND_ROWS)
            )
        except UnusableInput as error:
            raise UnusableInput(f"{job.with_}: {error}") from None
    with ExitStack() as stack:
        if job.scheduler:
            from bayes_batch.jobs import cluster

            stack.enter_context(cluster.connected(job.scheduler))
        log = None
        if job.problems:
            log = stack.enter_context(
                problem_log.written_to(Path(job.problems), job.force, job.raw_text, [*inputs, Path(job.with_ or "")])
            )
        tasks = list(zip(inputs, placed, strict=True))
        small = all(os.path.isfile(path) and path.stat().st_size < _SMALL for path in inputs)
        if small and len(tasks) >= _MANY and not job.lists_problems and not job.scheduler:
            files = stack.enter_context(closing(in_processes(Processor(job, choice).process, tasks)))
        else:
            files = (Processor(job, choice, audience.progress).process(task) for task in tasks)
        for file in files:
            report.add(file)
            audience.finished(file, len(tasks))
            if file.problems:
                for problems in file.problems if log else ():
                    log.add(problems)  # type: ignore[union-attr]
                file.problems.close()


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
    parts = [part for path in inputs if os.path.isdir(path) for part in sources.listing(path, job)[0]]
    outputs.protect([*inputs, *parts, *([Path(job.with_)] if job.with_ else [])], paths)
    if isinstance(job, Job):
        if job.formulas and any(output.format != "xlsx" for output in placed):
            raise UsageError("--formulas needs a workbook as the output.")
        if job.output and job.output.endswith(("/", "\\")):
            with suppress(OSError):  # which is told of when the first output is written
                Path(job.output.rstrip("\\")).mkdir(exist_ok=True)
    return [*placed] or [None] * len(inputs)
