"""The zip file around a workbook's parts.

Rows are deflated block by block on several threads, long before the rest of the workbook is known. No zip
library takes data that is already deflated, so the three records of the format are written here.
"""

import hashlib
import io
import shutil
import struct
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from isal import isal_zlib

from bayes_batch.errors import UnwritableOutput

_LARGEST = 2**32 - 2  # past this a zip needs ZIP64, which LibreOffice 7.4 refuses
_ENTRY_HEADER = 30  # bytes, before the entry's name
_LAST_BLOCK = b"\x03\x00"
_NEW_YEAR_1980 = 0x21  # zip's first date, so that the same workbook is the same bytes


class OutputKind(Enum):
    """What a file is written as. Each may replace only its own kind."""

    RESULT = "result"
    PROBLEMS = "table of problems"
    FIGURE = "figure"
    TEMPLATE = "template"


@dataclass
class DeflatedXml:
    """Deflate blocks that others may follow, with the size and checksum of what they hold."""

    data: BinaryIO
    size: int = 0
    crc: int = 0

    @classmethod
    def of(cls, plain: Any) -> "DeflatedXml":
        deflater = isal_zlib.compressobj(1, wbits=-13)  # a few rows back is as far as a match is found
        data = io.BytesIO(deflater.compress(plain) + deflater.flush(isal_zlib.Z_SYNC_FLUSH))
        return cls(data, len(plain), isal_zlib.crc32(plain))

    @classmethod
    def spool(cls, folder: Path | None) -> "DeflatedXml":
        return cls(tempfile.SpooledTemporaryFile(2**22, dir=folder))  # type: ignore[arg-type]

    def extend(self, other: "DeflatedXml") -> None:
        self.crc = isal_zlib.crc32_combine(self.crc, other.crc, other.size)
        self.size += other.size
        _enforce_size(self.size)
        other.data.seek(0)
        shutil.copyfileobj(other.data, self.data, 2**22)


def _enforce_size(size: int) -> None:
    if size > _LARGEST:
        raise UnwritableOutput("Past the limit of 4 GiB in a workbook or one of its sheets. Write CSV or Parquet.")


def write(stream: BinaryIO, parts: Mapping[str, Sequence[DeflatedXml]], kind: OutputKind) -> None:
    """Write a zip file in which each entry is its pieces end to end."""
    directory, crcs = [], []
    for name, pieces in parts.items():
        offset = stream.tell()
        _enforce_size(offset)
        header_size = _ENTRY_HEADER + len(name)
        stream.seek(header_size, io.SEEK_CUR)  # the header is written once the sizes and the checksum are known
        entry = DeflatedXml(stream)
        for piece in pieces:
            entry.extend(piece)
        stream.write(_LAST_BLOCK)
        end = stream.tell()
        packed = end - offset - header_size
        fields = struct.pack(
            "<5H3I2H", 20, 0, ZIP_DEFLATED, 0, _NEW_YEAR_1980, entry.crc, packed, entry.size, len(name), 0
        )
        stream.seek(offset)
        stream.write(b"PK\3\4" + fields + name.encode())
        stream.seek(end)
        directory.append(b"PK\1\2\x14\0" + fields + struct.pack("<3H2I", 0, 0, 0, 0, offset) + name.encode())
        crcs.append(entry.crc)
    start = stream.tell()
    listing = b"".join(directory)
    seal = _seal(kind, crcs)
    _enforce_size(start)
    ending = struct.pack("<4H2IH", 0, 0, len(parts), len(parts), len(listing), start, len(seal))
    stream.write(listing + b"PK\5\6" + ending + seal)


def _seal(kind: OutputKind, crcs: Iterable[int]) -> bytes:
    """Return the zip comment that vouches for the parts. A program that saves the file drops it or voids it."""
    digest = hashlib.sha256(" ".join(map(str, crcs)).encode()).hexdigest()
    return f"bayes-batch {kind.value} {digest[:16]}".encode()


def sealed(workbook: io.BytesIO, kind: OutputKind) -> bytes:
    """Return a workbook that a library wrote, with this program's seal."""
    with ZipFile(workbook, "a") as archive:
        archive.comment = _seal(kind, (entry.CRC for entry in archive.infolist()))
    return workbook.getvalue()


def sealed_as(path: Path | BinaryIO) -> OutputKind | None:
    """Return what this program wrote the workbook as, if it did and the workbook is untouched."""
    try:
        with ZipFile(path) as archive:
            crcs = [entry.CRC for entry in archive.infolist()]
            return next((kind for kind in OutputKind if archive.comment == _seal(kind, crcs)), None)
    except (BadZipFile, OSError):
        return None
