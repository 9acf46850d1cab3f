"""A result that is a folder of parts, each written by the worker that computed it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from bayes_batch.errors import UnwritableOutput
from bayes_batch.files.atomic import explained
from bayes_batch.files.locations import Location, contents, is_folder
from bayes_batch.files.remote import Url
from bayes_batch.jobs.ownership import is_ours
from bayes_batch.workbook.package import OutputKind

_DONE = "_SUCCESS"


@contextmanager
def staged(folder: Location, force: bool, own: Sequence[str]) -> Iterator[Location]:
    """Yield a hidden folder for the parts. They take the place of the old ones only once all are written."""
    import fsspec

    token = f"_{secrets.token_hex(6)}.tmp"
    folder = folder if isinstance(folder, Url) else folder.absolute()
    reached = (
        folder.reached() if isinstance(folder, Url) else nullcontext((fsspec.filesystem("file"), folder.as_posix()))
    )
    old = [path for path in contents(folder) if path.name.startswith("part-")] if is_folder(folder) else []
    if not force and not all(is_ours(path, OutputKind.RESULT, own) for path in old):
        raise UnwritableOutput(
            f"{folder} holds parts that are no result of this table. Choose another output, or pass --force."
        )
    with explained(folder), reached as (system, base):
        system.makedirs(f"{base}/{token}", exist_ok=True)
    try:
        yield folder / token
        with explained(folder), folder.reached() if isinstance(folder, Url) else nullcontext():
            for name in (_DONE, *(path.name for path in old)):
                with suppress(FileNotFoundError):
                    system.rm_file(f"{base}/{name}")
            for path in contents(folder / token):
                if path.name.startswith("part-"):  # and no scrap of a worker that died
                    system.mv(f"{base}/{token}/{path.name}", f"{base}/{path.name}")
            system.touch(f"{base}/{_DONE}")
    finally:
        with suppress(Exception):
            system.rm(f"{base}/{token}", recursive=True)
