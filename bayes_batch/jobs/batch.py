"""A job's inputs, each taken to its output."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Protocol

from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.errors import UsageError
from bayes_batch.files import readers
from bayes_batch.files.locations import STANDARD, is_folder, is_inside, is_url, located, real_name
from bayes_batch.jobs import cluster, outputs, problem_log
from bayes_batch.jobs.inputs import JobInput, expand
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.outcome import FileReport, Report
from bayes_batch.jobs.outputs import Output
from bayes_batch.jobs.processing import Processor
from bayes_batch.parallel import in_processes
from bayes_batch.spec.options import several

# Many small files keep one interpreter busy, so they are shared among processes.
_MANY, _SMALL = 16, 2**20


class Audience(Protocol):
    """Whoever follows the job as it goes."""

    def progress(self, rows: AnalysedRows, share_read: float | None) -> None: ...

    def passed_over(self, names: list[str]) -> None: ...

    def finished(self, file: FileReport, among: int) -> None: ...


def run(job: Job, audience: Audience, report: Report) -> None:
    """Do the job, adding each file to the report. One bad file does not stop the rest."""
    files = job.files
    named = several(job.output.output) if job.output else ()
    shares_an_output = any(located(each).suffix.lower()[1:] in outputs.FORMATS for each in named)
    if files.scheduler and len(job.inputs) > 1 and shares_an_output:
        job = replace(job, files=(files := replace(files, stack=True)))
    inputs, passed_over = expand(
        job.inputs, files, {files.with_: "the second table", job.report.problems: "the problems"}
    )
    audience.passed_over(passed_over)
    if job.report.save:
        outputs.protect([path for each in inputs for path in each.files], [located(job.report.save)])
    tasks = list(zip(inputs, _outputs(job, inputs), strict=True))
    processor = Processor.of(job)
    read = [*(path for each in inputs for path in each.files), located(files.with_ or "")]
    with ExitStack() as stack:
        if files.scheduler:
            processor = replace(processor, client=stack.enter_context(cluster.connected(files.scheduler)))
        log = stack.enter_context(problem_log.written_to(job.report, read)) if job.report.problems else None
        small = all(
            isinstance(each.path, Path) and os.path.isfile(each.path) and each.path.stat().st_size < _SMALL
            for each in inputs
        )
        if small and len(tasks) >= _MANY and not job.lists_problems and not files.scheduler:
            done = stack.enter_context(closing(in_processes(processor.process_briefly, tasks)))
        else:
            done = (replace(processor, watch=audience.progress).process(task) for task in tasks)
        for file in done:
            report.add(file)
            audience.finished(file, len(tasks))
            if file.problems:
                if log:
                    log.extend(file.problems)
                file.problems.close()


def _outputs(job: Job, inputs: list[JobInput]) -> list[Sequence[Output]]:
    """Return each input's outputs, once it is sure that they harm neither an input nor each other."""
    named = several(job.output.output) if job.output else ()
    by_name = (
        [
            outputs.placed([each.path for each in inputs], name, job.output.format, job.annotate)
            for name in named or [None]
        ]
        if job.output
        else []
    )
    placed = list(chain(*by_name))
    paths = [output.path for output in placed]
    if len(set(map(real_name, paths))) < len(paths):
        raise UsageError("An output is named twice.")
    if job.report.problems:
        if real_name(problems := located(job.report.problems)) in map(real_name, paths):
            raise UsageError("--problems needs a file of its own.")
        outputs.format_of(problems)
        paths.append(problems)
    for folder in (each.path for each in inputs if any(member.partition is not None for member in each.members)):
        if inside := [path for path in paths if is_folder(folder) and is_inside(path, folder)]:
            raise UsageError(f"{inside[0]} would lie inside its own data set, and be read as a part of it.")
    if job.report.json and STANDARD in paths:
        raise UsageError("--json and the result cannot both go to standard output. Pass -o FILE.")
    outputs.protect(
        [*(path for each in inputs for path in each.files), *([located(job.files.with_)] if job.files.with_ else [])],
        paths,
    )
    if job.output and job.output.plots:
        from bayes_batch.report.plotting import require_matplotlib

        require_matplotlib()
        if len({readers.stem_of(each.path).casefold() for each in inputs}) < len(inputs):
            raise UsageError("Two inputs of the same name would share their figures. Run them apart.")
    if (job.formulas or job.annotate) and all(output.format != "xlsx" for output in placed):
        raise UsageError(f"--{'formulas' if job.formulas else 'annotate'} needs a workbook as the output.")
    for name in (each for each in named if each.endswith(("/", "\\")) and not is_url(each)):
        with suppress(OSError):  # which is told of when the first output is written
            Path(name.rstrip("\\")).mkdir(exist_ok=True)
    return [[each[number] for each in by_name] for number in range(len(inputs))]
