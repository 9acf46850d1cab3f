"""How far the sheets of an ods or xlsb workbook reach, found before calamine sets aside memory for it all."""

import re
import struct
from collections.abc import Iterator
from zipfile import ZipFile

from bayes_batch import limits

_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ /][^>]*)?>")
_REPEATED = re.compile(rb'-repeated="(\d{1,9})"')
_XLSB_DIMENSION = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim


def enforce(archive: ZipFile) -> None:
    for name in archive.namelist():
        if name == "content.xml":
            _enforce_ods(archive)
        elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", name):
            with archive.open(name) as part:
                if declared := _XLSB_DIMENSION.search(part.read(512)):
                    _, last_row, _, last_column = struct.unpack("<4I", declared[1])
                    limits.SHEET_CELLS.enforce((last_row + 1) * (last_column + 1))


def by_rows(archive: ZipFile, name: str, row_end: bytes) -> Iterator[bytes]:
    """Yield a part's XML in pieces that end with a row."""
    rest = b""
    with archive.open(name) as part:
        while data := part.read(2**22):
            whole, end, rest = (rest + data).rpartition(row_end)
            limits.ROW_BYTES.enforce(len(rest))
            yield whole + end
    yield rest


def _enforce_ods(archive: ZipFile) -> None:
    row = column = width = 0
    for xml in by_rows(archive, "content.xml", b"</table:table-row>"):
        for tag, attributes in _ODS_TAG.findall(xml):
            count = int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1
            if tag == b"table":
                row = width = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value-type" in attributes:
                    width = max(width, column)
                    limits.SHEET_CELLS.enforce(row * width)
