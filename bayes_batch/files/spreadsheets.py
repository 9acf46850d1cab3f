"""The sheets of a workbook read as tables."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as DeflateError

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine

from bayes_batch import limits
from bayes_batch.errors import UnusableInput
from bayes_batch.files import extent, header
from bayes_batch.files.header import SEARCHED_ROWS, Found, HeaderTest
from bayes_batch.files.sheet_xml import WORKBOOK, Extras, Package, Span, positions
from bayes_batch.tables import cells
from bayes_batch.tables.table import BLOCK_ROWS, Block, Formats, Mark, Origin

_DAMAGE = (calamine.CalamineError, BadZipFile, DeflateError, ParseError, KeyError, EOFError, StopIteration)


def read(stream: BinaryIO, file: str, test: HeaderTest, only: str | None) -> tuple[list[Found], list[str]]:
    """Return what each visible sheet holds, or only the sheet named, and the names of the hidden ones."""
    try:
        package = _package(stream)
        stream.seek(0)
        with calamine.CalamineWorkbook.from_filelike(stream) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            hidden = [each.name for each in sheets if each.visible != calamine.SheetVisibleEnum.Visible]
            names = [each.name for each in sheets if each.name not in hidden]
            if only is not None:
                names, hidden = [_named(only, [each.name for each in sheets])], []
            return [_sheet(book, package, Origin(file, name), test) for name in names], hidden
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
    raise UnusableInput(f'There is no sheet "{wanted}". The sheets are: {", ".join(names)}.')


def _load(book: calamine.CalamineWorkbook, package: Package | None, name: str) -> tuple[calamine.CalamineSheet, Extras]:
    if package is None:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False), Extras(addressed=False)
        return sheet, Extras(merges=sheet.merged_cell_ranges, addressed=False)
    package.enforce_extent(name)
    with ThreadPoolExecutor(1) as beside:  # calamine lets go of the interpreter while it reads
        extras = beside.submit(package.extras, name)
        return book.get_sheet_by_name(name, load_merged_cells=False), extras.result()


def _sheet(book: calamine.CalamineWorkbook, package: Package | None, origin: Origin, test: HeaderTest) -> Found:
    sheet, extras = _load(book, package, origin.sheet or "")
    limits.SHEET_CELLS.enforce(int(np.prod(np.add(sheet.end or (0, 0), 1))))
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    del sheet
    _put_formulas(rows, extras)
    found = header.find(_first_rows(rows, extras.merges), test)
    origin = Origin(origin.file, origin.sheet, formats=Formats.KNOWN if extras.addressed else Formats.UNREADABLE)
    return header.table_under(found, origin, _blocks(rows, found.end, extras))


def _put_formulas(rows: list[list[Any]], extras: Extras) -> None:
    """Write each formula that has no value into its cell, which calamine gives as empty or not at all."""
    if not extras.formulas:
        return
    lines, places = positions([address for address, _ in extras.formulas])
    height, width = max(len(rows), lines.max() + 1), max(len(rows[0]) if rows else 0, places.max() + 1)
    limits.SHEET_CELLS.enforce(height * width)
    rows += [[] for _ in range(height - len(rows))]
    for row in rows:
        row += [None] * (width - len(row))
    for line, place, (_, formula) in zip(lines.tolist(), places.tolist(), extras.formulas, strict=True):
        rows[line][place] = formula


def _first_rows(rows: list[list[Any]], merges: list[Span]) -> list[list[str]]:
    """Return the rows that may hold the header as text, with a header that is merged downwards in each."""
    first = [[_written(cell) for cell in row] for row in rows[: SEARCHED_ROWS + 1]]
    for (top, left), (bottom, _) in merges:
        if top < len(first) and left < len(first[top]):
            for row in first[top + 1 : bottom + 1]:
                row[left] = first[top][left]
    return first


def _written(cell: Any) -> str:
    return "" if cell is None else str(cell).removesuffix(".0" if isinstance(cell, float) else "")


def _blocks(rows: list[list[Any]], start: int, extras: Extras) -> Iterator[Block]:
    if len(rows) <= start:
        return
    columns = [_column(values) for values in zip(*rows[start:], strict=True)]
    lines = pd.RangeIndex(start + 1, len(rows) + 1)
    rows.clear()
    for showing, addresses in extras.shown.items():
        at, places = positions(addresses)
        inside = (at >= start) & (at - start < len(lines)) & (places < len(columns))
        for place in np.unique(places[inside]):
            columns[place] = cells.as_shown(columns[place], at[inside & (places == place)] - start, showing)
    merged: dict[int, Any] = {}
    filled: dict[int, Any] = {}
    for (top, left), (bottom, _) in extras.merges:
        if start <= top < min(bottom, start + len(lines)) and left < len(columns):
            if left not in merged:
                merged[left], filled[left] = np.zeros(len(lines), bool), ~cells.is_empty(columns[left])
            merged[left][top - start + 1 : bottom - start + 1] = filled[left][top - start]
    marks = {(Mark.MERGED, place): pa.array(mask) for place, mask in merged.items()}
    for place, mask in merged.items():  # some programs keep a value in the cells that a merge hides
        columns[place] = columns[place].take(pa.array(np.arange(len(lines)), mask=mask))
    yield from Block(tuple(columns), lines, lines, marks).split(BLOCK_ROWS)


def _column(values: tuple[Any, ...]) -> pa.Array:
    column = cells.from_objects(values)
    return cells.whole_if_possible(column) if pa.types.is_float64(column.type) else column
