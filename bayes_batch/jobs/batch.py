"""A job's inputs, each taken to its output."""

import os
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.errors import UsageError
from bayes_batch.files.input_file import STANDARD
from bayes_batch.jobs import outputs, problem_log, sources
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.processing import Processor
from bayes_batch.jobs.report import FileReport, Report
from bayes_batch.parallel import in_processes

# Many small files keep one interpreter busy, so they are shared among processes.
_MANY, _SMALL = 16, 2**20


class Audience(Protocol):
    """Whoever follows the job as it goes."""

    def progress(self, rows: AnalysedRows, share_read: float | None) -> None: ...

    def passed_over(self, names: list[str]) -> None: ...

    def finished(self, file: FileReport, among: int) -> None: ...


def run(job: Job, audience: Audience, report: Report) -> None:
    """Do the job, adding each file to the report. One bad file does not stop the rest."""
    inputs, passed_over = sources.expand(job)
    audience.passed_over(passed_over)
    tasks = list(zip(inputs, _outputs(job, inputs), strict=True))
    processor = Processor.of(job)
    with ExitStack() as stack:
        if job.files.scheduler:
            from bayes_batch.jobs import cluster

            stack.enter_context(cluster.connected(job.files.scheduler))
        log = None
        if job.report.problems:
            log = stack.enter_context(problem_log.written_to(job.report, [*inputs, Path(job.files.with_ or "")]))
        small = all(os.path.isfile(path) and path.stat().st_size < _SMALL for path in inputs)
        if small and len(tasks) >= _MANY and not job.lists_problems and not job.files.scheduler:
            files = stack.enter_context(closing(in_processes(processor.process_briefly, tasks)))
        else:
            files = (replace(processor, watch=audience.progress).process(task) for task in tasks)
        for file in files:
            report.add(file)
            audience.finished(file, len(tasks))
            if file.problems:
                if log:
                    log.extend(file.problems)
                file.problems.close()


def _outputs(job: Job, inputs: list[Path]) -> list[Output | None]:
    """Return each input's output, once it is sure that they harm neither an input nor each other."""
    placed = outputs.placed(inputs, job.output.output, job.output.format) if job.output else []
    paths = [output.path for output in placed]
    if job.report.problems:
        if (problems := Path(job.report.problems)).resolve() in {path.resolve() for path in paths}:
            raise UsageError("--problems needs a file of its own.")
        outputs.format_of(problems)
        paths.append(problems)
    if job.report.json and STANDARD in paths:
        raise UsageError("--json and the result cannot both go to standard output. Pass -o FILE.")
    parts = [part for path in inputs if os.path.isdir(path) for part in sources.listing(path, job)[0]]
    outputs.protect([*inputs, *parts, *([Path(job.files.with_)] if job.files.with_ else [])], paths)
    if job.formulas and any(output.format != "xlsx" for output in placed):
        raise UsageError("--formulas needs a workbook as the output.")
    if job.output and (folder := job.output.output or "").endswith(("/", "\\")):
        with suppress(OSError):  # which is told of when the first output is written
            Path(folder.rstrip("\\")).mkdir(exist_ok=True)
    return [*placed] or [None] * len(inputs)
