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
from typing import BinaryIO

import pyarrow as pa

from bayes_batch.errors import UnusableInput
from bayes_batch.files import readers
from bayes_batch.jobs import outputs
from bayes_batch.jobs.job import Check
from bayes_batch.jobs.outputs import STANDARD
from bayes_batch.plans.choice import Choice
from bayes_batch.tables import text
from bayes_batch.tables.table import Block, Mark, Table, numbered, peek


@dataclass
class Source:
    tables: list[Table] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def listing(folder: Path) -> list[Path]:
    """Return a folder's tables, without lock files, hidden files and earlier results."""
    try:
        found = sorted(folder.iterdir())
    except OSError:
        return []
    return [
        path
        for path in found
        if readers.suffix_of(path)
        and path.is_file()
        and not path.name.startswith(("~$", "."))
        and not path.stem.lower().endswith(".results")
        and not outputs.is_own(path)
    ]


def expand(job: Check) -> list[Path]:
    """Return each input once. A folder stands for its files, or on a cluster for one data set."""
    others = {Path(name).resolve() for name in (job.with_, job.problems) if name}
    paths: list[Path] = []
    for path in job.paths:
        inside = listing(path) if path.is_dir() and not job.scheduler else []
        paths += [each for each in inside if each.resolve() not in others] or [path]
    return list({path.resolve(): path for path in paths}.values())


def open_stream(path: Path, stack: ExitStack) -> BinaryIO:
    """Open an input so that it can be read twice: for its digest, and for its table."""
    stream = sys.stdin.buffer if path == STANDARD else stack.enter_context(readers.opened(path))
    if path != STANDARD and stream.seekable():
        return stream
    held = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, held)
    held.seek(0)
    return held


def digest(stream: BinaryIO) -> str:
    sha256 = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    stream.seek(0)
    return sha256


def gauge(stream: BinaryIO, path: Path) -> Callable[[], float | None]:
    """Return a function that tells how much of a file has been read, where that says how far the work is."""
    size = os.fstat(stream.fileno()).st_size
    in_one_go = readers.suffix_of(path) in readers.WORKBOOKS
    return lambda: None if in_one_go or stream.closed else stream.tell() / size


def read(stream: BinaryIO, path: Path, choice: Choice, job: Check) -> Source:
    contents = readers.read(stream, path, choice, job.sheet, job.encoding)
    source = Source(passed_over=[f"{name} (hidden)" for name in contents.hidden])
    for found in contents.found:
        if found.header.fit.complete and found.table:
            source.tables.append(found.table)
            continue
        sheet = found.origin.sheet
        source.passed_over.append(str(sheet))
        if found.header.fit.named:
            lack = "has no rows of data." if found.header.fit.complete else "has only some of the columns. "
            why = "" if found.header.fit.complete else choice.complaint(found.header.names).splitlines()[0]
            source.notices.append(f'The sheet "{sheet}" is passed over: it {lack}{why}')
    if not source.tables:
        nearest = max(contents.found, key=lambda found: found.header.fit, default=None)
        if nearest is None or not nearest.header.names:
            raise UnusableInput(
                "The file holds no table." + " It has hidden sheets: pass --sheet NAME." * bool(contents.hidden)
            )
        where = f'Sheet "{nearest.origin.sheet}": ' * (len(contents.found) > 1)
        complete = nearest.header.fit.complete
        raise UnusableInput(
            where + ("The table has no rows of data." if complete else choice.complaint(nearest.header.names))
        )
    if source.notices and job.strict:
        raise UnusableInput(f"{source.notices[0]} --strict refuses that.")
    return source


def read_data_set(folder: Path, choice: Choice, job: Check) -> Source:
    """Read a folder's files as the parts of one table."""
    parts = listing(folder) if job.scheduler else []
    if not parts:
        raise UnusableInput(f"The folder holds no file to read ({', '.join(readers.SUFFIXES)}).")
    first: list[Table] = []

    def blocks(path: Path) -> Iterator[Block]:
        with readers.opened(path) as stream:
            (found, *others) = readers.read(stream, path, choice, job.sheet, job.encoding).found
            if others or not found.header.fit.complete:
                raise UnusableInput(
                    f"{path.name}: " + ("It has several sheets." if others else choice.complaint(found.header.names))
                )
            if not found.table:
                return
            first.append(found.table)
            if _shape(first.pop() if len(first) > 1 else first[0]) != _shape(first[0]):
                raise UnusableInput(f"{path.name} has other columns than the first file of the data set.")
            name = text.literal(readers.shown(Path(path.name)))
            for block in found.table.blocks:
                yield block.marked({(Mark.PART, None): pa.repeat(name, len(block))})

    head, rows = peek(numbered(chain.from_iterable(map(blocks, parts))))
    if head is None:
        raise UnusableInput("The data set has no rows of data.")
    return Source([replace(first[0], head=head, blocks=rows)])


def _shape(table: Table) -> object:
    return table.headers, [column.type for column in table.head.columns]
