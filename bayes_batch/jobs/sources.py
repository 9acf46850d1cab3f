"""The inputs that a job names, opened as tables."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from bayes_batch.engine.selector import AnalysisSelector
from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.files.input_file import InputFile, opened
from bayes_batch.files.readers import Contents
from bayes_batch.jobs.job import Job
from bayes_batch.jobs.ownership import is_ours
from bayes_batch.parallel import importing
from bayes_batch.tables.block import Block
from bayes_batch.tables.table import Table
from bayes_batch.workbook.package import OutputKind

_LARGE = 2**20


@dataclass
class Source:
    tables: list[Table] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # sheets
    notices: list[str] = field(default_factory=list)
    file: InputFile | None = None


def listing(folder: Path, job: Job) -> tuple[list[Path], list[str]]:
    """Return a folder's tables, and the name of everything else in it with the reason."""
    paths = sorted(folder.iterdir()) if os.access(folder, os.R_OK) else []
    results = {f"{stem}.results" for path in paths for stem in (path.name, readers.stem_of(path))}
    named = {
        os.path.realpath(name): what
        for name, what in ((job.files.with_, "the second table"), (job.report.problems, "the problems"))
        if name
    }

    def reason(path: Path) -> str | None:
        if path.name.startswith(("~$", ".")):
            return "hidden, or a lock file"
        if not os.path.isfile(path):
            return "a folder"
        # A result that someone has edited is still known by its name, and by its input beside it.
        if path.stem in results or (path.stem.endswith(".results") and is_ours(path, OutputKind.RESULT)):
            return "a result"
        return named.get(os.path.realpath(path)) if readers.suffix_of(path) else "no table"

    reasons = {path: reason(path) for path in paths}
    return [path for path, why in reasons.items() if not why], [
        f"{readers.shown(p)} ({why})" for p, why in reasons.items() if why
    ]


def expand(job: Job) -> tuple[list[Path], list[str]]:
    """Return each input once, and what its folders hold besides. On a cluster, a folder is one data set."""
    paths: list[Path] = []
    passed_over = []
    for path in (each for name in job.inputs for each in _matching(name)):
        inside, others = listing(path, job) if os.path.isdir(path) else ([], [])
        paths += inside if inside and not job.files.scheduler else [path]
        passed_over += others
    return list({os.path.realpath(path): path for path in paths}.values()), passed_over


def _matching(name: str) -> list[Path]:
    """Return the file of that name, or else those that it matches as a pattern, but for earlier results."""
    if name == "-" or os.path.lexists(name):
        return [Path(name)]
    found = map(Path, sorted(glob.glob(os.path.expanduser(name))))  # noqa: PTH111, PTH207
    return [path for path in found if not path.name.startswith("~$") and not path.stem.endswith(".results")] or [
        Path(name)
    ]


def read(file: InputFile, selector: AnalysisSelector, job: Job) -> Source:
    """Find the tables of an input."""
    path = file.path
    # Reading leaves the interpreter free, for what the job must import anyway.
    with importing(["bayes_batch.inputs.validation.schema"] if file.size > _LARGE else []):
        contents = readers.read(file.stream, path, selector, job.files.sheet, job.files.encoding)
    if job.files.with_sheet and os.path.realpath(job.files.with_ or "") == os.path.realpath(path):
        own = [each for each in contents.found if str(each.origin.sheet).casefold() != job.files.with_sheet.casefold()]
        contents = replace(contents, found=own)
    source = _sorted_out(contents, selector, selector.reading.strict)
    source.file = file
    return source


def _sorted_out(contents: Contents, selector: AnalysisSelector, strict: bool) -> Source:
    source = Source(passed_over=[f"{name} (hidden)" for name in contents.hidden])
    for found in contents.found:
        fit, sheet = found.header.fit, str(found.origin.sheet)
        if fit.complete and found.table:
            source.tables.append(found.table)
            continue
        source.passed_over.append(sheet)
        if fit.named:
            why = "It has no rows of data." if fit.complete else selector.complaint(found.header.names).splitlines()[0]
            source.notices.append(f'The sheet "{sheet}" is passed over. {why}')
    if not source.tables:
        raise UnusableInput(_why_no_table(contents, selector))
    if source.notices and strict:
        raise UnusableInput(f"{source.notices[0]} Under --strict no such sheet may be left out.")
    return source


def _why_no_table(contents: Contents, selector: AnalysisSelector) -> str:
    nearest = max(contents.found, key=lambda found: (found.header.fit, bool(found.header.names)), default=None)
    if nearest is None or not nearest.header.names:
        return (
            "The file holds no table. It has hidden sheets: pass --sheet NAME."
            if contents.hidden
            else "The file holds no table."
        )
    where = f'Sheet "{nearest.origin.sheet}": ' if len(contents.found) > 1 else ""
    if nearest.header.fit.complete:
        return f"{where}The table has no rows of data."
    return where + selector.complaint(nearest.header.names)


def data_set(folder: Path, selector: AnalysisSelector, job: Job) -> Source:
    """Read a folder's files as the parts of one table."""
    parts = listing(folder, job)[0] if job.files.scheduler else []
    if not parts:
        raise UnusableInput(f"The folder holds no file to read ({', '.join(readers.SUFFIXES)}).")
    first: Table | None = None

    def blocks(path: Path) -> Iterator[Block]:
        nonlocal first
        if readers.suffix_of(path) in readers.WORKBOOKS:
            raise UnusableInput(f"A data set is made of CSV or Parquet files, and {path.name} is a workbook.")
        with opened(path) as file:
            (found,) = readers.read(file.stream, path, selector, None, job.files.encoding).found
            if not found.header.fit.complete:
                raise UnusableInput(f"{path.name}: {selector.complaint(found.header.names)}")
            if not found.table:
                return
            first = first or found.table
            if _shape(found.table) != _shape(first):
                raise UnusableInput(f"{path.name} has other columns than the first file of the data set.")
            origin = replace(found.table.origin, name=readers.shown(Path(path.name)))
            for block in found.table.blocks:
                yield replace(block, lines=replace(block.lines, origins=(origin,)))
            file.require_unchanged()

    table = Table.of((), chain.from_iterable(map(blocks, parts)))
    if table is None or first is None:
        raise UnusableInput("The data set has no rows of data.")
    return Source([replace(table, columns=first.columns)])


def _shape(table: Table) -> object:
    return table.headers, [column.type for column in table.head.columns]
