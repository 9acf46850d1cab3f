"""Any input file read as tables, by the reader that its name calls for."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import pyarrow as pa

from bayes_batch import limits
from bayes_batch.errors import BayesBatchError, UnusableInput, UsageError, WrongEncoding
from bayes_batch.files import delimited, signatures
from bayes_batch.files.header_row import FoundTable, HeaderTest
from bayes_batch.files.input_file import opened
from bayes_batch.files.locations import Location, shown
from bayes_batch.files.signatures import GZIPPED, TEXT, WORKBOOKS
from bayes_batch.messages import advised, option, worded
from bayes_batch.tables.block import Block, Origin, concat
from bayes_batch.tables.table import Table

SUFFIXES = (*TEXT, *GZIPPED, *WORKBOOKS, ".parquet")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class TextOptions:
    encoding: str | None = None
    separator: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise UsageError(f'There is no encoding "{self.encoding}". Try cp1252, latin-1 or utf-16.') from None
        if self.separator is not None and not re.fullmatch(r"[\x01-\t !#-/:-@[-`{-~]", self.separator):
            raise UsageError(
                worded(option("separator"), " takes one character that is no letter, digit or quote, or the word tab.")
            )


@dataclass(frozen=True)
class Contents:
    found: list[FoundTable]
    hidden: list[str]  # the names of the sheets that were not read


def suffix_of(path: Location) -> str | None:
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


def stem_of(path: Location) -> str:
    name = path.absolute().name if isinstance(path, Path) else path.name
    return name[: len(name) - len(suffix_of(path) or "")]


@contextmanager
def _explained(encoding: str | None = None) -> Iterator[None]:
    try:
        yield
    except BayesBatchError:
        raise
    except UnicodeError:
        advice = "If Excel on Windows saved it, pass ", option(encoding="cp1252"), "."
        raise WrongEncoding(advised(f"The text is not {encoding or 'UTF-8'}.", *advice)) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, BadZipFile, pa.ArrowException) as error:
        raise UnusableInput(f"The file is truncated or damaged ({error}).") from None
    except OSError as error:
        raise UnusableInput(f"The file cannot be read: {error.strerror or error}.") from None


def _guarded(blocks: Iterable[Block], encoding: str | None) -> Iterator[Block]:
    with _explained(encoding):
        yield from blocks


def read(
    stream: BinaryIO, path: Location, test: HeaderTest, options: TextOptions, sheet: str | None, is_second: bool = False
) -> Contents:
    """Find a file's tables. Their rows are read as they are asked for, so the stream must stay open."""
    origin = Origin(shown(path), None, is_second, shown(Path(path.name)) if is_second else None)
    encoding = options.encoding
    with _explained(encoding):
        suffix = signatures.format_of(stream, suffix_of(path))
        if suffix in WORKBOOKS:
            from bayes_batch.files import spreadsheets

            return Contents(*spreadsheets.read(stream, origin, test, sheet))
        if suffix == ".parquet":
            from bayes_batch.files import parquet

            found = parquet.read(stream, origin, test)
        else:
            found = _text(gzip.GzipFile(fileobj=stream) if suffix in GZIPPED else stream, origin, test, options)
    if found.table:
        found = replace(found, table=found.table.mapped(partial(_guarded, encoding=encoding)))
    return Contents([found], [])


def _text(data: Any, origin: Origin, test: HeaderTest, options: TextOptions) -> FoundTable:
    origin = replace(origin, has_bom=data.read(3).startswith(_BYTE_ORDER_MARKS))
    data.seek(0)
    if options.encoding:
        data = codecs.EncodedFile(data, "utf-8", options.encoding)
    return delimited.read(data, origin, test, options.separator)


def parquet_schema(stream: BinaryIO) -> str | None:
    """Return the names and types of a Parquet file's columns, if it is one, and names them all."""
    import pyarrow.parquet

    try:
        schema = pyarrow.parquet.read_schema(stream)
    except (pa.ArrowException, OSError):  # which reading the file will explain
        return None
    return repr(list(schema)) if all(map(str.strip, schema.names)) else None


def one_table(
    path: Location, test: HeaderTest, options: TextOptions, sheet: str | None, is_second: bool = False
) -> tuple[Table, str]:
    """Read into memory the one table of a file that the test likes best. Return it with the file's digest."""
    with opened(path) as file:
        table = _best_table(read(file.stream, path, test, options, sheet, is_second).found)
        rows = concat(limits.SECOND_ROWS.counting(table.blocks) if is_second else table.blocks).plain()
        return replace(table, blocks=[rows]), file.sha256()


def _best_table(found: Iterable[FoundTable]) -> Table:
    """Return the one table that can be analysed, else the one that names an input, else the only one."""
    tables = [(each.header.fit, each.table) for each in found if each.table]
    if not tables:
        raise UnusableInput("The file has no rows of data.")
    usable = [table for fit, table in tables if fit.complete or fit.of_records]
    naming_inputs = [table for fit, table in tables if fit.named]
    best = usable or naming_inputs or [table for _, table in tables]
    if len(best) > 1:
        sheets = ", ".join(str(table.origin.sheet) for table in best)
        raise UnusableInput(f"Several sheets hold a table: {sheets}. Name one.")
    return best[0]
