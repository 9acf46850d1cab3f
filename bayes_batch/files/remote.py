"""Files in an object store or on a server, through fsspec."""

import io
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import responses
from pathlib import Path, PurePosixPath
from typing import Any

from bayes_batch.errors import BayesBatchError, UnusableInput, UsageError

_WEB = ("http", "https")
_PATTERN = re.compile(r"[*\[]")
_WHOLE_OR_NOTHING = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss")  # where an upload that fails leaves no object


def without_secrets(words: str) -> str:
    """Take the password and the query out of a URL.

    >>> without_secrets("https://me:p@ss@example.org/a.csv?token=1#x")
    'https://example.org/a.csv'
    """
    return re.sub(r"://(?:[^/]*@|[^/:]*:[^@]*@)", "://", _apart(words)[0])


def _apart(url: str) -> tuple[str, str]:
    """Return the address and the query. In a store, # and ? belong to the key, unless settings follow."""
    query = re.search(r"[?#].*" if url.lower().startswith(_WEB) else r"\?\w+=.*", url)
    return (url[: query.start()], query[0]) if query else (url, "")


@dataclass(frozen=True, repr=False)
class Url:
    """A URL with as much of a `Path` as this program needs. Neither its text nor its errors show a secret."""

    text: str

    def __str__(self) -> str:
        return without_secrets(self.text).rstrip("/")

    __repr__ = __str__

    def __truediv__(self, name: str) -> "Url":
        address, query = _apart(self.text)
        return Url(f"{address.rstrip('/')}/{name}{query}")

    @property
    def name(self) -> str:
        return PurePosixPath(str(self)).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> "Url":
        address, query = _apart(self.text)
        return Url(address.rstrip("/").rpartition("/")[0] + query)

    @property
    def protocol(self) -> str:
        return self.text.partition(":")[0].lower()

    @contextmanager
    def reached(self) -> Iterator[tuple[Any, str]]:
        """Yield its file system and its path there."""
        try:
            import fsspec

            # A signed URL must be sent as it was given. One with a space or the like has yet to be encoded.
            is_encoded = self.protocol in _WEB and re.fullmatch(r"[!-~]+", self.text)
            system, path = fsspec.core.url_to_fs(self.text, **({"encoded": True} if is_encoded else {}))
        except ImportError:
            raise UsageError(
                f'{self} needs fsspec and its driver. For S3, install this package with its extra: ".[cloud]".'
            ) from None
        except ValueError:
            raise UsageError(f"{self} is a kind of URL that fsspec does not know.") from None
        except Exception as error:
            raise _plain(error) from None
        try:
            system.invalidate_cache()
            yield system, path
        except BayesBatchError:
            raise
        except Exception as error:
            raise _plain(error) from None

    def info(self) -> dict[str, Any]:
        """Return what the store says of it, which is nothing if it is not there."""
        with suppress(FileNotFoundError), self.reached() as (system, path):
            return dict(system.info(path))
        return {}

    def is_dir(self) -> bool:
        with suppress(OSError):  # the error is reported when the file is opened
            return self.protocol not in _WEB and self.info().get("type") == "directory"
        return False

    def is_file(self) -> bool:
        return self.info().get("type") == "file"

    def iterdir(self) -> list["Url"]:
        with self.reached() as (system, path):
            entries = system.ls(path, detail=False)
            return [self / PurePosixPath(each).name for each in entries if each.strip("/") != path.strip("/")]

    def matching(self) -> list["Url"]:
        if self.protocol in _WEB or not _PATTERN.search(str(self)) or self.is_file():
            return []
        start = Url(_PATTERN.split(self.text)[0] + "*").parent
        with self.reached() as (system, path):
            folder = _PATTERN.split(path)[0].rpartition("/")[0]
            return [start / each.removeprefix(folder).lstrip("/") for each in system.glob(path)]

    def open(self, mode: str = "rb", buffering: int = 0) -> io.RawIOBase:
        with self.reached() as (system, path):
            is_web = self.protocol in _WEB
            return _Download(system.open(path, mode, block_size=0 if is_web else 2**22), seekable=not is_web)

    def upload(self, local: Path) -> None:
        with self.reached() as (system, path):
            if self.protocol in _WHOLE_OR_NOTHING:
                system.put_file(str(local), path)
                return
            temporary = f"{path}.{secrets.token_hex(6)}.tmp"
            try:
                system.put_file(str(local), temporary)
                system.mv(temporary, path)
            finally:
                with suppress(Exception):
                    system.rm_file(temporary)


class _Download(io.RawIOBase):
    def __init__(self, stream: Any, seekable: bool) -> None:
        self._stream, self._seekable = stream, seekable

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except Exception as error:
            raise UnusableInput(f"The download was cut off: {_plain(error)}.") from None
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


def _plain(error: Exception) -> OSError:
    """Return an error without the driver's own words, which may quote a URL or a key."""
    if (status := getattr(error.__cause__ or error, "status", 404)) != 404 and status in responses:
        return OSError(f"the server answered {status} {responses[status]}")
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError("there is no such object or bucket")
    if isinstance(error, PermissionError) or "Credential" in type(error).__name__:
        return OSError("access was refused, or no credentials were found")
    return OSError(f"the store could not be reached, or failed ({type(error).__name__})")
