"""Outputs that appear whole or not at all."""

import io
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from bayes_batch.errors import BayesBatchError, UnwritableOutput
from bayes_batch.files.remote import Url


@dataclass(frozen=True)
class OutputStream:
    stream: BinaryIO
    folder: Path | None  # where scratch files should go, if not to the system's folder for them


class _WrittenBehind(io.FileIO):
    """A file that goes to the disk while it grows, so that it neither fills the cache nor waits for the final sync."""

    _unsent = 0

    def write(self, data: Any) -> int:
        written = super().write(data)
        self._unsent += written
        if self._unsent > 2**24 and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self._unsent = 0
        return written


@contextmanager
def explained(name: object) -> Iterator[None]:
    try:
        yield
    except BayesBatchError:
        raise
    except OSError as error:
        advice = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
        raise UnwritableOutput(f"{name} cannot be written: {error.strerror or error}.{advice}") from None


def permissions(private_as: Iterable[os.stat_result | None]) -> int:
    """Return the mode of a file that is no more open to others than any of those."""
    mode = 0o666
    for stat in filter(None, private_as):
        own_group = not hasattr(os, "getegid") or stat.st_gid == os.getegid()
        others = stat.st_mode & 0o7
        mode &= 0o600 | (stat.st_mode & 0o70 if own_group else others << 3) | others
    return mode


@contextmanager
def replacing(path: Path, check: Callable[[], None], mode: int = 0o666) -> Iterator[OutputStream]:
    """Write to a temporary file beside `path`, and rename it only once all is on the disk.

    `check` raises if the file must not be replaced. It runs first, and again at the last moment.
    """
    with explained(path):
        real = Path(os.path.realpath(path))
        if not real.parent.is_dir():
            raise UnwritableOutput(f"{path} cannot be written: the folder {path.parent} does not exist.")
        if real.exists() and not real.is_file():
            raise UnwritableOutput(f"{path} cannot be written: it is not a regular file.")
        check()
        temporary = real.with_name(f".{real.name[:40]}.{secrets.token_hex(6)}.tmp")
        try:
            raw = _WrittenBehind(temporary, "x", opener=lambda name, flags: os.open(name, flags, mode))
            with io.BufferedWriter(raw) as stream:
                with suppress(FileNotFoundError, PermissionError):  # a result that was private stays so
                    temporary.chmod(real.stat().st_mode & mode)
                yield OutputStream(stream, real.parent)
                stream.flush()
                os.fsync(stream.fileno())
            check()
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def standard_output() -> Iterator[OutputStream]:
    """Hold the output back until it is whole, so that the next program never gets half a table."""
    with explained("Standard output"), tempfile.TemporaryFile() as held:
        yield OutputStream(held, None)
        held.seek(0)
        while data := held.read(2**20):
            send(data)


def send(data: bytes) -> None:
    """Write all of some bytes to standard output, which takes only a part at a time where it has no buffer."""
    rest = memoryview(data)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


@contextmanager
def uploading(url: Url, check: Callable[[], None]) -> Iterator[OutputStream]:
    """Write to a temporary file on this machine, and upload it only once it is whole."""
    with explained(url), tempfile.TemporaryDirectory() as folder:
        check()
        with (local := Path(folder) / "output").open("wb") as stream:
            yield OutputStream(stream, None)
        check()
        url.upload(local)
