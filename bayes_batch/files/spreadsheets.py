"""The sheets of a workbook read as tables."""

import io
from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as DeflateError

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine

from bayes_batch import limits
from bayes_batch.errors import NoSuchSheet, UnusableInput
from bayes_batch.files import extent, header_row
from bayes_batch.files.header_row import FoundTable, HeaderTest
from bayes_batch.files.number_formats import NumberFormat
from bayes_batch.files.sheet_xml import WORKBOOK, Extras, Package, Span, positions
from bayes_batch.messages import advised
from bayes_batch.parallel import meanwhile
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Integers, Mask, latest
from bayes_batch.tables.block import Addresses, Block, CellFormats, Mark, Origin
from bayes_batch.tables.table import BLOCK_ROWS, TableColumn
from bayes_batch.tables.text import listed

_DAMAGE = (calamine.CalamineError, BadZipFile, DeflateError, ParseError, KeyError, EOFError, StopIteration)


def read(stream: BinaryIO, origin: Origin, test: HeaderTest, only: str | None) -> tuple[list[FoundTable], list[str]]:
    """Return what each visible sheet holds, or only the sheet named, and the names of the hidden ones."""
    limits.UNPACKED_BYTES.enforce(stream.seek(0, io.SEEK_END))
    stream.seek(0)
    stream = io.BytesIO(stream.read())  # so that it is read once, and cannot change under two readers
    try:
        package = _package(stream)
        stream.seek(0)
        with calamine.CalamineWorkbook.from_filelike(stream) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            hidden = [each.name for each in sheets if each.visible != calamine.SheetVisibleEnum.Visible]
            names = [each.name for each in sheets if each.name not in hidden]
            if only is not None:
                names, hidden = [_named(only, [each.name for each in sheets])], []
            return [_sheet(book, package, replace(origin, sheet=name), test) for name in names], hidden
    except _DAMAGE as error:
        stream.seek(0)
        if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in stream.read():
            raise UnusableInput("The workbook is protected by a password. Save a copy without one.") from None
        if "Cell limit" in str(error):
            limits.SHEET_CELLS.enforce(limits.SHEET_CELLS.most + 1)
        raise UnusableInput(f"The workbook is truncated or damaged ({error}). Save or copy it again.") from None


def _package(stream: BinaryIO) -> Package | None:
    if not is_zipfile(stream):
        return None
    archive = ZipFile(stream)
    limits.UNPACKED_BYTES.enforce(sum(entry.file_size for entry in archive.infolist()))
    extent.enforce(archive)
    return Package(archive) if WORKBOOK in archive.namelist() else None


def _named(wanted: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != wanted):
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise NoSuchSheet(f'There is no sheet "{wanted}". The sheets are: {", ".join(names)}.')


def _load(book: calamine.CalamineWorkbook, package: Package | None, name: str) -> tuple[calamine.CalamineSheet, Extras]:
    if package is None:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False), Extras(addressed=False)
        return sheet, Extras(merges=sheet.merged_cell_ranges, addressed=False)
    package.enforce_extent(name)
    extras = meanwhile(package.extras, name)  # calamine lets go of the interpreter while it reads
    return book.get_sheet_by_name(name, load_merged_cells=False), extras.result()


def _sheet(book: calamine.CalamineWorkbook, package: Package | None, origin: Origin, test: HeaderTest) -> FoundTable:
    sheet, extras = _load(book, package, origin.sheet or "")
    limits.SHEET_CELLS.enforce(int(np.prod(np.add(sheet.end or (0, 0), 1))))
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    del sheet
    _put_formulas(rows, extras)
    found = header_row.find(_first_rows(rows[: header_row.searched_rows(test)], extras.merges), test)
    origin = replace(origin, formats=CellFormats.KNOWN if extras.addressed else CellFormats.UNKNOWN)
    origin = replace(origin, from_1904=bool(package and package.from_1904))
    notices = _hidden_row_notices(rows, found.end, extras)
    block, units = _block(rows, found.end, extras)
    block = block.flagging(Mark.HIDDEN, np.isin(block.lines.labels, extras.hidden_rows))
    columns = {
        index: TableColumn("", origin, hidden=index in extras.hidden_columns, format_unit=units.get(index))
        for index in range(len(found.names))
    }
    under = header_row.table_under(found, origin, block.split(BLOCK_ROWS), columns)
    return replace(under, table=under.table and replace(under.table, notices=notices))


def _hidden_row_notices(rows: list[list[Any]], start: int, extras: Extras) -> tuple[str, ...]:
    hidden = [line for line in extras.hidden_rows if start < line <= len(rows) and any(rows[line - 1])]
    if not hidden:
        return ()
    named = [str(line) for line in hidden[:5]]
    some = listed([*named, "more"] if len(hidden) > 5 else named)
    return (
        advised(
            f"Rows that are hidden or filtered out count like the others: row {some}.", "Delete them to leave them out."
        ),
    )


def _put_formulas(rows: list[list[Any]], extras: Extras) -> None:
    """Write each formula that has no value into its cells, which calamine gives as empty or not at all."""
    if not extras.formulas:
        return
    at, indexes = positions([address for address, _ in extras.formulas])
    corners = zip(at.tolist(), indexes.tolist(), strict=True)
    spans = [((corner, corner), formula) for corner, (_, formula) in zip(corners, extras.formulas, strict=True)]
    spans += extras.arrays
    height = max(len(rows), *(bottom + 1 for (_, (bottom, _)), _ in spans))
    width = max(len(rows[0]) if rows else 0, *(right + 1 for (_, (_, right)), _ in spans))
    limits.SHEET_CELLS.enforce(height * width)
    rows += [[] for _ in range(height - len(rows))]
    for row in rows:
        row += [None] * (width - len(row))
    for ((top, left), (bottom, right)), formula in spans:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [formula] * (right + 1 - left)


def _first_rows(rows: list[list[Any]], merges: list[Span]) -> list[list[str]]:
    """Return the rows that may hold the header as text, with a header that is merged downwards in each."""
    first = [[_written(cell) for cell in row] for row in rows]
    for (top, left), (bottom, _) in merges:
        if top < len(first) and left < len(first[top]):
            for row in first[top + 1 : bottom + 1]:
                row[left] = first[top][left]
    return first


def _written(cell: Any) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _block(rows: list[list[Any]], start: int, extras: Extras) -> tuple[Block, dict[int, str]]:
    """Return the rows under the header, and by column any text in their formats that is not understood."""
    columns = [_column(values) for values in zip(*rows[start:], strict=True)]
    lines = pd.RangeIndex(start + 1, len(rows) + 1)
    rows.clear()  # to free the memory of the Python objects
    units = {}
    for number_format, addresses in extras.shown.items():
        at, indexes = positions(addresses)
        inside = (at >= start) & (at - start < len(lines)) & (indexes < len(columns))
        for index in np.unique(indexes[inside]).tolist():
            own = at[inside & (indexes == index)] - start
            columns[index], unit = _formatted(columns[index], own, number_format)
            if unit:
                units[index] = unit
    merges = [((top - start, left), (bottom - start, right)) for (top, left), (bottom, right) in extras.merges]
    return _with_merges(Block(tuple(columns), Addresses.of(lines, Origin())), merges), units


def _formatted(column: pa.Array, rows: Integers, number_format: NumberFormat) -> tuple[pa.Array, str]:
    """Return a column with those rows as the format shows them, and any text of the format that is not understood."""
    numbers = cells.unpack(column.take(rows))[1]
    sections = number_format.sections_of(numbers)
    unit = ""
    for section, showing in enumerate(number_format.showings):
        applies = (sections == section) & ~np.isnan(numbers)
        if not applies.any():
            continue
        if showing.unit:
            unit = showing.unit
        else:
            column = cells.as_shown(column, rows[applies], showing)
    return column, unit


def _with_merges(block: Block, merges: list[Span]) -> Block:
    """Flag the cells that are merged with a filled one above or beside them, and read those below as the first."""
    flags: dict[tuple[Rule, int], Mask] = defaultdict(lambda: np.zeros(len(block), bool))
    columns = list(block.columns)
    filled = {}
    is_empty = cache(lambda index: cells.is_empty(columns[index]))
    for (top, left), (bottom, right) in merges:
        if 0 <= top < len(block) and left < len(columns) and not is_empty(left)[top]:
            flags[rules.MERGED, left][top + 1 : bottom + 1] = True
            if right > left:
                for index in range(left, min(right + 1, len(columns))):
                    flags[rules.MERGED_ACROSS, index][top : bottom + 1] = True
    for (rule, index), rows in flags.items():
        block = block.flagging(rule, rows, index)
        if rule is rules.MERGED:  # some programs keep a value in the cells that a merge hides
            filled[index] = columns[index].take(latest(~rows))
            columns[index] = columns[index].take(pa.array(np.arange(len(block)), mask=rows))
    return replace(block, columns=tuple(columns), filled=filled)


def _column(values: tuple[Any, ...]) -> pa.Array:
    column = cells.from_objects(values)
    return cells.whole_if_possible(column) if pa.types.is_float64(column.type) else column
