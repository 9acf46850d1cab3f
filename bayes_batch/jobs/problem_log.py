"""The problems of a whole job, kept on disk until they are written as one table."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain

import pyarrow as pa

from bayes_batch.files import flat
from bayes_batch.files.atomic import explained
from bayes_batch.files.locations import Location, located
from bayes_batch.jobs import outputs
from bayes_batch.jobs.options import ReportOptions
from bayes_batch.problems.table import NO_PROBLEMS, PROBLEM_COLUMNS, PROBLEMS
from bayes_batch.tables.arrays import one_piece
from bayes_batch.workbook.package import OutputKind


class ProblemSpool:
    """Tables of problems, on disk once there are many."""

    def __init__(self) -> None:
        self._held = tempfile.SpooledTemporaryFile(2**22)  # noqa: SIM115

    def add(self, problems: pa.Table) -> None:
        with explained("The table of problems"):
            for batch in problems.to_batches() if len(problems) else ():
                self._held.write(batch.serialize())
            self._held.flush()

    def extend(self, other: "ProblemSpool") -> None:
        for problems in other:
            self.add(problems)

    def clear(self) -> None:
        self.close()
        self._held = tempfile.SpooledTemporaryFile(2**22)  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError):  # what a full disk did not take is of no use now
            self._held.close()

    def __iter__(self) -> Iterator[pa.Table]:
        self._held.seek(0)
        for message in pa.ipc.MessageReader.open_stream(pa.PythonFile(self._held, "r")):
            yield pa.table(pa.ipc.read_record_batch(message, PROBLEMS))


@contextmanager
def written_to(options: ReportOptions, made_from: Iterable[Location]) -> Iterator[ProblemSpool]:
    path = located(options.problems or "")
    with (
        outputs.writing(path, options.force, OutputKind.PROBLEMS, made_from=made_from) as target,
        closing(ProblemSpool()) as spool,
    ):
        yield spool
        tables = chain([NO_PROBLEMS], spool)
        if (kind := outputs.format_of(path)) == "xlsx":
            from bayes_batch.workbook.book import write_problems

            write_problems(target.stream, target.folder, tables)
        else:
            batches = ([one_piece(table[name]) for name in PROBLEM_COLUMNS] for table in tables)
            flat.write(target.stream, kind, PROBLEM_COLUMNS, batches, options.raw_text)
