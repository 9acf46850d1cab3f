"""Any input file read as tables, by the reader that its name calls for."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from bayes_batch import limits
from bayes_batch.errors import BayesBatchError, UnusableInput, UsageError
from bayes_batch.files import delimited, header_row
from bayes_batch.files.header_row import FoundTable, HeaderTest
from bayes_batch.files.input_file import opened
from bayes_batch.tables import cells
from bayes_batch.tables.block import Addresses, Block, CellFormats, Origin, concat
from bayes_batch.tables.table import Table, rows_at_once

TEXT = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*TEXT, *(f"{suffix}.gz" for suffix in TEXT), *WORKBOOKS, ".parquet")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SIGNATURES = {
    b"PK\3\4": ("a workbook", WORKBOOKS),
    b"\xd0\xcf\x11\xe0": ("an old or a password-protected workbook", WORKBOOKS),
    b"PAR1": ("a Parquet file", (".parquet",)),
    b"\x1f\x8b": ("gzipped", tuple(f"{suffix}.gz" for suffix in TEXT)),
}


@dataclass(frozen=True)
class Contents:
    found: list[FoundTable]
    hidden: list[str]  # the names of the sheets that were not read


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


def stem_of(path: Path) -> str:
    name = path.absolute().name
    return name[: len(name) - len(suffix_of(path) or "")]


def shown(path: Path) -> str:
    """Return a path as text that any file can hold, whatever bytes its name has."""
    return os.fsencode(path).decode(errors="replace")


@contextmanager
def _explained(encoding: str | None = None) -> Iterator[None]:
    try:
        yield
    except BayesBatchError:
        raise
    except UnicodeError:
        raise UnusableInput(
            f"The text is not {encoding or 'UTF-8'}. If Excel on Windows saved it, pass --encoding cp1252 "
            "(or --encoding utf-16 for Unicode text)."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, pa.ArrowException) as error:
        raise UnusableInput(f"The file is truncated or damaged ({error}).") from None
    except OSError as error:
        raise UnusableInput(f"The file cannot be read: {error.strerror or error}.") from None


def _guarded(blocks: Iterable[Block], encoding: str | None) -> Iterator[Block]:
    with _explained(encoding):
        yield from blocks


class _Text(io.TextIOWrapper):
    def __del__(self) -> None:
        """Leave the stream open: it is closed by whoever opened it."""


def read(
    stream: BinaryIO, path: Path, test: HeaderTest, sheet: str | None, encoding: str | None, is_second: bool = False
) -> Contents:
    """Find a file's tables. Their rows are read as they are asked for, so the stream must stay open."""
    suffix, origin = (
        suffix_of(path) or ".csv",
        Origin(shown(path), None, is_second, shown(Path(path.name)) if is_second else None),
    )
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise UsageError(f'There is no encoding "{encoding}". Try cp1252, latin-1 or utf-16.') from None
    with _explained(encoding):
        stream.seek(0)
        start = stream.read(4)
        stream.seek(0)
        _check_signature(start, suffix)
        if suffix in WORKBOOKS:
            from bayes_batch.files import spreadsheets

            return Contents(*spreadsheets.read(stream, origin, test, sheet))
        if suffix == ".parquet":
            found = _parquet(stream, origin, test)
        else:
            data = gzip.GzipFile(fileobj=stream) if suffix.endswith(".gz") else stream
            origin = replace(origin, has_bom=data.read(3).startswith(_BYTE_ORDER_MARKS))
            data.seek(0)
            found = delimited.read(_Text(data, encoding or "utf-8", newline=""), origin, test)
    if found.table:
        found = replace(found, table=replace(found.table, blocks=_guarded(found.table.blocks, encoding)))
    return Contents([found], [])


def _check_signature(start: bytes, suffix: str) -> None:
    if not start:
        raise UnusableInput("The file is empty.")
    what, suffixes = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), ("text", TEXT))
    if suffix not in suffixes:
        raise UnusableInput(f"The file is named {suffix}, but seems to be {what}. Rename it to {suffixes[0]}.")


def _parquet(stream: BinaryIO, origin: Origin, test: HeaderTest) -> FoundTable:
    import pyarrow.parquet

    pa.array(pd.PeriodIndex([], freq="D").array)  # which has pandas teach Arrow its periods and intervals
    source = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    found = header_row.find([source.schema_arrow.names], test)

    def blocks() -> Iterator[Block]:
        line = 1
        some = next(source.iter_batches(100, use_threads=False), None)
        for batch in source.iter_batches(rows_at_once(some.nbytes / len(some) if some else 1), use_threads=False):
            yield Block(
                tuple(map(cells.normalized, batch.columns)),
                Addresses.of(pd.RangeIndex(line, line + len(batch)), origin),
            )
            line += len(batch)

    return header_row.table_under(found, replace(origin, formats=CellFormats.UNKNOWN), blocks(), columns=None)


def one_table(
    path: Path, test: HeaderTest, sheet: str | None, encoding: str | None, is_second: bool = False
) -> tuple[Table, str]:
    """Read into memory the one table of a file that the test likes best. Return it with the file's digest."""
    with opened(path) as file:
        tables = [
            (each.header.fit, each.table)
            for each in read(file.stream, path, test, sheet, encoding, is_second).found
            if each.table
        ]
        if not tables:
            raise UnusableInput("The file has no rows of data.")
        best = [each for fit, each in tables if fit.complete] or [each for fit, each in tables if fit.named]
        if len(best := best or [each for _, each in tables]) > 1:
            raise UnusableInput(
                f"Several sheets hold a table: {', '.join(str(each.origin.sheet) for each in best)}. Name one."
            )
        rows = concat(limits.SECOND_ROWS.counting(best[0].blocks) if is_second else best[0].blocks)
        return replace(best[0], blocks=[rows]), file.sha256()
