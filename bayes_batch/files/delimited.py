"""Delimited text read as blocks of text cells."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayes_batch import limits
from bayes_batch.files import header_row
from bayes_batch.files.header_row import SEARCHED_ROWS, FoundTable, HeaderRow, HeaderTest
from bayes_batch.parallel import in_order
from bayes_batch.problems import rules
from bayes_batch.tables import cells, text
from bayes_batch.tables.block import Addresses, Block, Index, Origin, concat

SEPARATORS = "\t;,|"
_CHUNK = 2**22  # bytes
_SEARCHED = 131_072  # bytes, in which the header is looked for
# Excel's way to name the separator, in a first line such as sep=;
_SEPARATOR_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE | re.ASCII)
_STILL_OPEN = re.compile(rb'"(?:[^"]++|"")*+\Z')


class _Lines:
    """A stream of UTF-8, read in whole lines."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._begun = b""  # the start of a line whose end is not yet read

    def read(self, size: int) -> bytes:
        """Return about `size` bytes, up to the end of a line."""
        while data := self._stream.read(size):
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1  # a last \r may be half of \r\n
            ahead = next((at for mark in b"\n\r" if (at := data.find(mark)) >= 0), len(data))
            limits.LINE_LENGTH.enforce(len(self._begun) + ahead)
            if end:
                lines = b"".join([self._begun, memoryview(data)[:end]])
                self._begun = data[end:]
                return lines
            self._begun += data
            size = max(size, len(self._begun))  # so that a long line is not copied once for each small read
        lines, self._begun = self._begun, b""
        return lines


@dataclass(frozen=True)
class _Trial:
    """The first rows of a text and their header, as one separator gives them."""

    separator: str
    header: HeaderRow
    rows: list[list[str]]
    lines_before: list[int]  # for each row, since a quoted field may hold line breaks

    @classmethod
    def of(cls, start: str, separator: str, test: HeaderTest) -> "_Trial":
        mended = _mended(start.encode(), separator).decode()
        reader = csv.reader(io.StringIO(mended, newline=""), delimiter=separator)
        rows, lines_before = [], [0]
        for row in islice(reader, header_row.searched_rows(test)):
            rows.append(row)
            lines_before.append(reader.line_num)
        return cls(separator, header_row.find(rows, test), rows, lines_before)


def read(data: BinaryIO, origin: Origin, test: HeaderTest, given: str | None = None) -> FoundTable:
    """Find the table in a stream of UTF-8, under the separator that is `given`, or that gives it the best header."""
    stream = _Lines(data)
    start = _first_lines(stream, test.cells.top or 0)
    csv.field_size_limit(max(csv.field_size_limit(), len(start)))
    if hint := _SEPARATOR_HINT.match(start):
        if not given and hint[1].isascii():
            given = hint[1]
        start = start[hint.end() :]
    separators = given or [each for each in SEPARATORS if each in start] or ["\t"]
    trials = [_Trial.of(start, separator, test) for separator in separators]
    best = max(trials, key=lambda trial: (trial.header.fit, len(trial.header.names)))
    header, separator = best.header, best.separator
    if len(header.names) == 1 and not given:  # a lone column's commas are decimal commas
        separator = "\t"
    below = "".join(islice(io.StringIO(start, newline=""), best.lines_before[header.end], None))
    parser = _Parser(separator, len(header.names), _fewest_fields(header, best.rows[header.end :]))
    blocks = parser.blocks(below.encode(), stream, header.end + 1) if header.names else []
    return header_row.table_under(header, replace(origin, separator=separator), blocks)


def _first_lines(stream: _Lines, top: int) -> str:
    """Read the text in which the header is looked for, and more of it where the lines are long."""
    start = stream.read(_SEARCHED).decode().removeprefix("\ufeff")
    if start[:100].count("\0") > 10:
        raise UnicodeError("UTF-16 without a byte-order mark")
    while (
        start.count("\n") <= top + SEARCHED_ROWS
        and (top or len(start) < _CHUNK // 2)
        and (further := stream.read(len(start) + 1))
    ):
        start += further.decode()
    return start


@cache
def _quoting(separator: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Return the patterns of text whose quotes are all sound, and of the rest of a field."""
    inside = rf"[^{re.escape(separator)}\r\n]"
    closed = rf'"(?:[^"]++|"")*+"(?!{inside})'
    closed_early = rf'"(?:[^"\r\n]++|"")*+"(?= *(?!{inside}))'
    sound = rf'(?:[^"]++|(?<={inside})"|{closed}|{closed_early})*+'
    return re.compile(sound.encode()), re.compile(f"{inside}*".encode())


def _mended(chunk: bytes, separator: str, stream: _Lines | None = None) -> bytes:
    """Make a plain character of each quote that opens a field and is never closed.

    Left alone, it would swallow the rows after it. A field that runs past the chunk is read on from `stream`.
    """
    if b'"' not in chunk:
        return chunk
    sound, field = _quoting(separator)
    parts, done, at = [], 0, 0
    while (at := sound.match(chunk, at).end()) < len(chunk):  # type: ignore[union-attr]
        may_close = len(chunk) - at <= limits.LINE_LENGTH.most and _STILL_OPEN.match(chunk, at)
        if stream and may_close and (further := stream.read(_SEARCHED)):
            chunk += further
            continue
        end = field.match(chunk, at).end()  # type: ignore[union-attr]
        parts += [chunk[done:at], b'"', chunk[at:end].replace(b'"', b'""'), b'"']
        done = at = end
    return b"".join([*parts, chunk[done:]])


def _fewest_fields(found: HeaderRow, rows: Sequence[Sequence[str]]) -> int:
    """Return how short a row may be, and still be taken to lack only empty cells at its end.

    It may lack a column of words, or one that other rows leave empty too. If it lacked a column of numbers
    that all others fill, it would more likely have lost a field in the middle.
    """
    data = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1]
    data = [row for row in data if len(row) <= len(found.names)] or data
    for index in reversed(range(len(found.names))):
        filled = [row[index].strip() for row in data if index < len(row) and row[index].strip()]
        numeric = any(re.match(r"[-+.]?\d", cell) for cell in filled)
        if numeric and len(data) - len(filled) < 2:
            return index + 1
    return 0


def _rows_at(labels: Index) -> Addresses:
    return Addresses.of(labels, Origin())


@dataclass(frozen=True)
class _Parser:
    separator: str
    width: int
    fewest: int

    def blocks(self, start: bytes, stream: _Lines, line: int) -> Iterator[Block]:
        for block in in_order(self._block, self._chunks(start, stream)):
            yield replace(block, lines=_rows_at(block.lines.labels + line))
            line += len(block)

    def _chunks(self, start: bytes, stream: _Lines) -> Iterator[bytes]:
        chunk = start + stream.read(_CHUNK // 4)
        # A parsed cell takes eight bytes however empty it is, so text that is mostly separators is read in less.
        size = _CHUNK // 4 if 2 * chunk.count(self.separator.encode()) > len(chunk) else _CHUNK
        while chunk:
            yield _mended(chunk, self.separator, stream)
            chunk = stream.read(size)

    def _block(self, chunk: bytes) -> Block:
        if not chunk.isascii():
            chunk.decode()  # only to raise an error where it is not UTF-8
        block = self._rows(chunk)
        return self._with_swallowed(block) if b'"' in chunk else block

    def _with_swallowed(self, block: Block) -> Block:
        """Mark the cells in which two stray quotes, which are valid CSV as a pair, have caught rows."""
        mark = rf"\x{ord(self.separator):02x}"
        for index, column in enumerate(block.columns):
            if text.contains(column, b"\n", b"\r"):
                fields = pc.count_substring(column, self.separator).fill_null(0).to_numpy() + 1
                field = rf"[^{mark}\r\n]*"
                whole_line = rf"[\r\n]{field}([{mark}]{field}){{{min(self.width - 1, 1000)}}}[\r\n]"
                # The cell's last line, with the fields after the cell, is a whole line too.
                last_line = rf"[\r\n]{field}([{mark}]{field}){{{min(index, 1000)}}}$"
                caught = (fields >= self.width) & text.matches(column, f"{whole_line}|{last_line}") & (self.width > 1)
                block = block.flagging(rules.SWALLOWED, caught, index)
        return block

    def _rows(self, chunk: bytes) -> Block:
        ragged: dict[int, list[pyarrow.csv.InvalidRow]] = defaultdict(list)
        columns = self._parse(chunk, self.width, ragged)
        count = len(columns[0]) + sum(map(len, ragged.values()))
        lines = pd.RangeIndex(count)
        if not ragged:
            return Block(columns, _rows_at(lines))
        numbers = [np.array([row.number for row in rows]) - 1 for rows in ragged.values()]
        sound = np.setdiff1d(np.arange(count), np.concatenate(numbers), assume_unique=True)
        parts = [Block(columns, _rows_at(lines[sound]))]
        for (fields, rows), indexes in zip(ragged.items(), numbers, strict=True):
            limits.COLUMNS.enforce(fields)
            uneven = self._parse("\n".join(row.text for row in rows).encode(), fields, {})
            parts.append(self._evened(Block(uneven, _rows_at(lines[indexes]))))
        return concat(parts)[np.argsort(np.concatenate([sound, *numbers]))]

    def _evened(self, block: Block) -> Block:
        """Give ragged rows the table's width, marking those that differ in more than empty fields."""
        columns, width = block.columns, self.width
        if len(columns) < width:
            wrong = np.full(len(block), len(columns) < self.fewest)
            evened = columns + (pa.nulls(len(block), text.TEXT),) * (width - len(columns))
        else:  # nothing is lost: the surplus stays in the last cell
            wrong = ~np.logical_and.reduce([cells.is_empty(column) for column in columns[width:]])
            if self.fewest < width:  # a decimal comma pushes digits into a last column of remarks
                wrong |= text.matches(columns[width - 1], r"^\d+$")
            rest = text.join(*columns[width - 1 :], separator=self.separator, skip_nulls=True)
            evened = (*columns[: width - 1], text.where(wrong, rest, columns[width - 1]))
        return replace(block, columns=evened).flagging(rules.RAGGED, wrong, detail=str(len(columns)))

    def _parse(self, data: bytes, width: int, ragged: dict[int, list[pyarrow.csv.InvalidRow]]) -> tuple[pa.Array, ...]:
        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.actual_columns].append(row)
            return "skip"

        names = [str(index) for index in range(width)]
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # pyarrow numbers the rows that it skips only on one thread, and with empty lines kept.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, text.TEXT),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return tuple(map(cells.normalized, parsed.columns))
