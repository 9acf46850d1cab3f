"""The problems of a whole job, kept on disk until they are written as one table."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa

from bayes_batch.files import flat
from bayes_batch.inputs.findings import NO_PROBLEMS, PROBLEM_COLUMNS, PROBLEMS
from bayes_batch.jobs import outputs
from bayes_batch.tables.arrays import one_piece
from bayes_batch.workbook.package import Product


@dataclass(frozen=True)
class ProblemLog:
    _writer: pa.RecordBatchStreamWriter

    @classmethod
    @contextmanager
    def to(cls, path: Path, force: bool, raw_text: bool) -> Iterator["ProblemLog"]:
        with (
            outputs.writing(path, force, Product.PROBLEMS) as target,
            tempfile.TemporaryFile(dir=target.folder) as held,
        ):
            with pa.ipc.new_stream(held, PROBLEMS) as writer:
                yield cls(writer)
            held.seek(0)
            tables = chain([NO_PROBLEMS], (pa.table(batch) for batch in pa.ipc.open_stream(held)))
            if (kind := outputs.format_of(path)) == "xlsx":
                from bayes_batch.workbook.book import write_problems

                write_problems(target.stream, target.folder, tables)
            else:
                batches = ([one_piece(table[name]) for name in PROBLEM_COLUMNS] for table in tables)
                flat.write(target.stream, kind, PROBLEM_COLUMNS, batches, raw_text)

    def add(self, problems: pa.Table) -> None:
        self._writer.write_table(problems)
