"""Where a file is: a path, or a URL that fsspec opens."""

import glob
import os
import re
from pathlib import Path
from typing import TypeAlias

from bayes_batch.files.remote import Url
from bayes_batch.tables.text import natural_sort_key

Location: TypeAlias = Path | Url
STANDARD = Path("-")


def located(name: str) -> Location:
    return Url(name) if is_url(name) else Path(name)


def is_url(name: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+://", name, re.IGNORECASE))


def shown(path: Location) -> str:
    """Return a location as text that any file can hold, whatever bytes its name has, and with no secret in it."""
    return os.fsencode(str(path)).decode(errors="replace")


def is_folder(path: Location) -> bool:
    return path.is_dir() if isinstance(path, Url) else os.path.isdir(path)


def is_file(path: Location) -> bool:
    return path.is_file() if isinstance(path, Url) else os.path.isfile(path)


def real_name(path: Location) -> str:
    """Return what tells a file from all others. It may hold a secret, and is never shown."""
    return path.text.rstrip("/") if isinstance(path, Url) else os.path.realpath(path)


def is_inside(path: Location, folder: Location) -> bool:
    return real_name(path).startswith(real_name(folder).rstrip("/\\") + ("/" if isinstance(folder, Url) else os.sep))


def contents(folder: Location) -> list[Location]:
    """Return what a folder holds, with part 9 before part 10."""
    readable = isinstance(folder, Url) or os.access(folder, os.R_OK)
    return sorted(folder.iterdir() if readable else (), key=natural_sort_key)


def matching(name: str) -> list[Location]:
    """Return the files that a name matches as a pattern, unless a file has that very name."""
    if is_url(name):
        return sorted(Url(name).matching(), key=natural_sort_key)
    if name == "-" or os.path.lexists(name):
        return []
    return sorted(map(Path, glob.glob(os.path.expanduser(name), recursive=True)), key=natural_sort_key)  # noqa: PTH111, PTH207
