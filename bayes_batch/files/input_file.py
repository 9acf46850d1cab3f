"""An input that is open, with the means to tell what was read from it and that it has not changed."""

import hashlib
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from stat import S_ISREG
from typing import Any, BinaryIO

from bayes_batch.errors import UnusableInput
from bayes_batch.files import atomic
from bayes_batch.files.locations import STANDARD, Location
from bayes_batch.files.remote import Url


class _Hashed(io.RawIOBase):
    """A stream whose digest grows as it is read from its start. What is read out of turn is hashed afterwards."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._digest = hashlib.sha256()
        self._hashed = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        start = self._stream.tell()
        count: int = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        if start <= self._hashed < start + count:
            self._digest.update(memoryview(buffer)[self._hashed - start : count])
            self._hashed = start + count
        return count

    def hexdigest(self) -> str:
        self.seek(self._hashed)
        while self.read(2**22):
            pass
        return self._digest.hexdigest()


@dataclass(frozen=True)
class InputFile:
    path: Location
    stream: io.BufferedReader
    version: object  # changes when the file does, and is None for a pipe
    size: int

    def sha256(self) -> str:
        """Return the digest of the bytes that were read, once it is sure that they are all of one unchanged file."""
        digest: str = self.stream.raw.hexdigest()  # type: ignore[attr-defined]
        self.require_unchanged()
        return digest

    def require_unchanged(self) -> None:
        if self.version is not None and _version(self.path) != self.version:
            raise UnusableInput(f"{self.path.name} changed while it was read. Run again once it is written.")

    def share_read(self) -> float:
        return self.stream.tell() / max(self.size, 1)


def _version(path: Location) -> object:
    if isinstance(path, Url):
        with suppress(OSError):
            info = path.info()
            return [str(info.get(key)) for key in ("size", "ETag", "etag", "mtime", "generation")]
    stat = None if path == STANDARD else stat_of(path)
    return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@contextmanager
def opened(path: Location) -> Iterator[InputFile]:
    """Open a file, or standard input, so that it can be read more than once."""
    with ExitStack() as stack:
        try:
            stream: Any = sys.stdin.buffer if path == STANDARD else stack.enter_context(path.open("rb", buffering=0))
        except OSError as error:
            raise UnusableInput(f"The file cannot be read: {error.strerror or error}.") from None
        version = _version(path)
        if path == STANDARD or not stream.seekable():
            with atomic.explained("A temporary copy of the input"):
                held = stack.enter_context(tempfile.TemporaryFile(buffering=0))
                writer = io.BufferedWriter(held)
                shutil.copyfileobj(stream, writer)
                stream = writer.detach()
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        yield InputFile(path, io.BufferedReader(_Hashed(stream), 2**14), version, size)


def stat_of(path: Location) -> os.stat_result | None:
    """Return the status of a regular file, or of the one that standard input comes from."""
    if isinstance(path, Url):
        return None
    try:
        stat = os.fstat(sys.stdin.fileno()) if path == STANDARD else path.stat()
    except (OSError, ValueError):
        return None
    return stat if S_ISREG(stat.st_mode) else None
