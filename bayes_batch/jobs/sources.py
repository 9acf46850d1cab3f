"""The inputs that a job names, opened as tables."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.files.readers import Contents
from bayes_batch.jobs.job import Check
from bayes_batch.jobs.outputs import STANDARD
from bayes_batch.jobs.ownership import product_of
from bayes_batch.parallel import importing
from bayes_batch.plans.choice import Choice
from bayes_batch.tables import text
from bayes_batch.tables.table import Block, Mark, Table, numbered, peek

_LARGE = 2**20


@dataclass
class Source:
    tables: list[Table] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # sheets
    notices: list[str] = field(default_factory=list)
    sha256: str | None = None
    share_read: Callable[[], float | None] = field(default=lambda: None)


def listing(folder: Path) -> list[Path]:
    """Return a folder's tables, without lock files, hidden files and earlier results."""
    paths = [path for path in sorted(folder.glob("*")) if readers.suffix_of(path) and os.path.isfile(path)]
    # A result that someone has edited is still known by its name, and by its input beside it.
    results = {f"{stem}.results" for path in paths for stem in (path.name, readers.stem_of(path))}
    return [
        path for path in paths if not (path.name.startswith(("~$", ".")) or path.stem in results or product_of(path))
    ]


def expand(job: Check) -> list[Path]:
    """Return each input once. A folder stands for its files, or on a cluster for one data set."""
    second = job.with_ and os.path.realpath(job.with_)
    paths: list[Path] = []
    for path in map(Path, job.inputs):
        inside = listing(path) if os.path.isdir(path) and not job.scheduler else []
        paths += [each for each in inside if os.path.realpath(each) != second] or [path]
    return list({os.path.realpath(path): path for path in paths}.values())


def opened(path: Path, stack: ExitStack) -> BinaryIO | None:
    """Return an input that can be read again and again, until the stack is closed. A folder has no stream."""
    if os.path.isdir(path):
        return None
    stream: Any = sys.stdin.buffer if path == STANDARD else stack.enter_context(readers.opened(path))
    return _held(stream, stack) if path == STANDARD or not stream.seekable() else stream


def read(path: Path, stream: BinaryIO | None, choice: Choice, job: Check) -> Source:
    """Find the tables of an input."""
    if stream is None:
        return _data_set(path, choice, job)
    size, workbook = stream.seek(0, os.SEEK_END), readers.suffix_of(path) in readers.WORKBOOKS
    # Hashing and calamine leave the interpreter free, for what the job must import anyway.
    with importing(["pandera.pandas", *["openpyxl"] * workbook] if size > _LARGE else []):
        sha256 = _digest(stream)
        contents = readers.read(stream, path, choice, job.sheet, job.encoding)
    if job.with_sheet and os.path.realpath(job.with_ or "") == os.path.realpath(path):
        own = [each for each in contents.found if str(each.origin.sheet).casefold() != job.with_sheet.casefold()]
        contents = replace(contents, found=own)
    source = _sorted_out(contents, choice, job.strict)
    source.sha256 = sha256
    if not workbook:  # which is read in one go
        source.share_read = lambda: stream.tell() / size
    return source


def _held(stream: BinaryIO, stack: ExitStack) -> BinaryIO:
    held = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, held)
    return held


def _digest(stream: BinaryIO) -> str:
    digest = hashlib.sha256()
    stream.seek(0)
    while data := stream.read(2**23):  # file_digest's small pieces would each wait for the interpreter
        digest.update(data)
    stream.seek(0)
    return digest.hexdigest()


def _sorted_out(contents: Contents, choice: Choice, strict: bool) -> Source:
    source = Source(passed_over=[f"{name} (hidden)" for name in contents.hidden])
    for found in contents.found:
        fit, sheet = found.header.fit, str(found.origin.sheet)
        if fit.complete and found.table:
            source.tables.append(found.table)
            continue
        source.passed_over.append(sheet)
        if fit.named:
            why = "It has no rows of data." if fit.complete else choice.complaint(found.header.names).splitlines()[0]
            source.notices.append(f'The sheet "{sheet}" is passed over. {why}')
    if not source.tables:
        raise UnusableInput(_why_no_table(contents, choice))
    if source.notices and strict:
        raise UnusableInput(f"{source.notices[0]} Under --strict no such sheet may be left out.")
    return source


def _why_no_table(contents: Contents, choice: Choice) -> str:
    nearest = max(contents.found, key=lambda found: (found.header.fit, bool(found.header.names)), default=None)
    if nearest is None or not nearest.header.names:
        return "The file holds no table." + " It has hidden sheets: pass --sheet NAME." * bool(contents.hidden)
    where = f'Sheet "{nearest.origin.sheet}": ' * (len(contents.found) > 1)
    if nearest.header.fit.complete:
        return f"{where}The table has no rows of data."
    return where + choice.complaint(nearest.header.names)


def _data_set(folder: Path, choice: Choice, job: Check) -> Source:
    """Read a folder's files as the parts of one table."""
    parts = listing(folder) if job.scheduler else []
    if not parts:
        raise UnusableInput(f"The folder holds no file to read ({', '.join(readers.SUFFIXES)}).")
    first: Table | None = None

    def blocks(path: Path) -> Iterator[Block]:
        nonlocal first
        if readers.suffix_of(path) in readers.WORKBOOKS:
            raise UnusableInput(f"A data set is made of CSV or Parquet files, and {path.name} is a workbook.")
        with readers.opened(path) as stream:
            (found,) = readers.read(stream, path, choice, None, job.encoding).found
            if not found.header.fit.complete:
                raise UnusableInput(f"{path.name}: {choice.complaint(found.header.names)}")
            if not found.table:
                return
            first = first or found.table
            if _shape(found.table) != _shape(first):
                raise UnusableInput(f"{path.name} has other columns than the first file of the data set.")
            name = text.literal(readers.shown(Path(path.name)))
            for block in found.table.blocks:
                yield block.marked({(Mark.PART, None): pa.repeat(name, len(block))})

    head, rows = peek(numbered(chain.from_iterable(map(blocks, parts))))
    if head is None or first is None:
        raise UnusableInput("The data set has no rows of data.")
    return Source([replace(first, head=head, blocks=rows)])


def _shape(table: Table) -> object:
    return table.headers, [column.type for column in table.head.columns]
