"""What only the XML of an xlsx sheet tells: number formats, merges and formulas with no value."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayes_batch import limits
from bayes_batch.files.extent import by_rows
from bayes_batch.files.number_formats import NumberFormat
from bayes_batch.tables.arrays import Integers

Span = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners, from 0
WORKBOOK = "xl/workbook.xml"
_ADDRESS = rb"""[^>]*?\sr=["']([A-Z]{1,3}\d+)["']"""


@dataclass
class Extras:
    shown: dict[NumberFormat, list[bytes]] = field(default_factory=dict)  # the addresses in each format
    formulas: list[tuple[bytes, str]] = field(default_factory=list)  # address and text, where no value is stored
    merges: list[Span] = field(default_factory=list)
    arrays: list[tuple[Span, str]] = field(default_factory=list)  # likewise, the cells and text of array formulas
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: set[int] = field(default_factory=set)
    addressed: bool = True  # whether cells carry their address, without which they cannot be placed


def positions(addresses: list[bytes]) -> tuple[Integers, Integers]:
    """Return the rows and the columns of addresses such as C7, from 0."""
    written = pa.array(addresses, pa.string())
    letters = pc.dictionary_encode(pc.ascii_rtrim(written, "0123456789"))
    columns = [_column_number(name) for name in letters.dictionary.to_pylist()]
    rows = pc.ascii_ltrim(written, "ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pa.int64()).to_numpy()
    return rows - 1, np.array(columns, int)[letters.indices.to_numpy()] - 1


def _column_number(letters: str) -> int:
    """Return 1 for A, and 27 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _spans(attribute: bytes, xml: bytes) -> list[Span]:
    ranges = re.findall(rb"""%b=["']([A-Z]+\d+):([A-Z]+\d+)""" % attribute, xml)
    rows, columns = positions([corner for corners in ranges for corner in corners])
    cells = list(zip(rows.tolist(), columns.tolist(), strict=True))
    return list(zip(cells[::2], cells[1::2], strict=True))


def _styled_cells(prefix: bytes, xml: bytes, styles: list[int]) -> list[bytes]:
    """Return the addresses of the cells in those styles, with an empty one for a cell that has none."""
    numbers = "|".join(map(str, styles)).encode()
    if 0 in styles:  # a cell that names no style has this one, so match all that name no other
        style = rb"""(?![^>]*?\ss=["'](?!(?:%b)["']))""" % numbers
    else:
        style = rb"""(?=[^>]*?\ss=["'](?:%b)["'])""" % numbers
    return re.findall(rb"<%bc\b%b(?:%b)?" % (prefix, style, _ADDRESS), xml)


def _hidden_rows(prefix: bytes, xml: bytes) -> list[int]:
    rows = re.findall(rb"""<%brow\b(?=[^>]*\shidden=["'](?:1|true))[^>]*?\sr=["'](\d+)""" % prefix, xml)
    return list(map(int, rows))


def _hidden_columns(prefix: bytes, xml: bytes) -> Iterator[int]:
    for attributes in re.findall(rb"<%bcol\s([^>]*)>" % prefix, xml[: 2**21]):
        column = {name: value for name, _, value in re.findall(rb"""(\w+)=(["'])(.*?)\2""", attributes)}
        if column.get(b"hidden") in (b"1", b"true") or column.get(b"width") == b"0":
            yield from range(int(column[b"min"]) - 1, min(int(column[b"max"]), 16_384))


class Package:
    """The parts of an xlsx workbook."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        book = ElementTree.fromstring(archive.read(WORKBOOK))
        relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {
            each.get("Id"): posixpath.normpath(posixpath.join("/xl", each.attrib["Target"]))[1:] for each in relations
        }
        self._parts = {
            sheet.attrib["name"]: next(parts.get(value) for key, value in sheet.items() if key.endswith("}id"))
            for sheet in book.iterfind("{*}sheets/{*}sheet")
        }
        # A program that cannot calculate stores 0 for each formula, and asks Excel to do it on loading.
        self._placeholders = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
        self.from_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
        self._telling_styles = self._read_styles() if "xl/styles.xml" in archive.namelist() else {}

    def _read_styles(self) -> dict[NumberFormat, list[int]]:
        styles = ElementTree.fromstring(self._archive.read("xl/styles.xml"))
        codes: dict[str | None, str] = {"9": "0%", "10": "0.00%"}
        codes |= {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        found: dict[NumberFormat, list[int]] = {}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            if showing := NumberFormat.of(codes.get(style.get("numFmtId"), "")):
                found.setdefault(showing, []).append(number)
        return found

    def _start(self, sheet: str) -> bytes:
        with self._archive.open(self._parts[sheet] or "") as part:
            return part.read(4096)

    def _chunks(self, sheet: str) -> Iterator[tuple[bytes, bytes]]:
        """Yield the prefix of the sheet's tags with each piece of its XML."""
        root = re.search(rb"<(\w+:)?worksheet", self._start(sheet))
        prefix = (root and root[1]) or b""
        return ((prefix, xml) for xml in by_rows(self._archive, self._parts[sheet] or "", b"</%brow>" % prefix))

    def enforce_extent(self, sheet: str) -> None:
        """Refuse a sheet that spans too many cells, before memory is set aside for them all."""
        declared = re.search(rb'dimension ref="\w+:([A-Z]{1,3}\d+)"', self._start(sheet))
        if declared and np.prod(np.add(positions([declared[1]]), 1)) <= limits.SHEET_CELLS.most:
            return
        height = width = 0  # a declared size counts cells that are only formatted, so look at the others
        for prefix, xml in self._chunks(sheet):
            rows, columns = positions(re.findall(rb"<%bc\b%b[^>/]*>(?!\s*</)" % (prefix, _ADDRESS), xml))
            height, width = max(height, rows.max(initial=-1) + 1), max(width, columns.max(initial=-1) + 1)
            limits.SHEET_CELLS.enforce(height * width)

    def extras(self, sheet: str) -> Extras:
        extras = Extras()
        for prefix, xml in self._chunks(sheet):
            for showing, styles in self._telling_styles.items():
                found = _styled_cells(prefix, xml, styles)
                extras.addressed &= all(found)
                extras.shown.setdefault(showing, []).extend(filter(None, found))
            if b"<%bf" % prefix in xml:
                for address, attributes, formula in self._unvalued(prefix, xml):
                    extras.formulas.append((address, formula))
                    if b"array" in attributes:
                        extras.arrays += [(span, formula) for span in _spans(rb"ref", attributes)]
            if b"hidden" in xml:
                extras.hidden_rows += _hidden_rows(prefix, xml)
            extras.hidden_columns.update(_hidden_columns(prefix, xml))
            if b"mergeCell" in xml:
                extras.merges += _spans(rb"mergeCell ref", xml)
        return extras

    def _unvalued(self, prefix: bytes, xml: bytes) -> list[tuple[bytes, bytes, str]]:
        """Return the address, the attributes and the text of each formula that is stored without a value."""
        value = rb"<:v ?/>|<:v>0?</:v>" if self._placeholders else rb"<:v ?/>|<:v></:v>"
        start = rb'<:c\b(?![^>]*\st="str")%b[^>]*>' % _ADDRESS
        formula = rb"<:f\b([^>]*?)(?:/>|>([^<]*)</:f>)"
        cell = rb"\s*".join([start, formula, b"(?:%b)?" % value, b"</:c>"])
        pattern = cell.replace(b"<:", b"<" + prefix).replace(b"</:", b"</" + prefix)
        return [(address, tag, "=" + unescape(text.decode())) for address, tag, text in re.findall(pattern, xml)]
