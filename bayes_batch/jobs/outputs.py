"""Where results go, and which files they may replace."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from bayes_batch.errors import UnwritableOutput, UsageError
from bayes_batch.files import atomic, flat, readers
from bayes_batch.files.input_file import stat_of
from bayes_batch.files.locations import STANDARD, Location, is_file, is_folder, located, real_name
from bayes_batch.files.remote import Url
from bayes_batch.jobs.ownership import is_ours
from bayes_batch.messages import advised, option, worded
from bayes_batch.workbook.package import OutputKind

FORMATS = ("xlsx", *flat.FORMATS)


@dataclass(frozen=True)
class Output:
    path: Location
    format: str
    is_in_a_folder: bool = False  # that -o names


def format_of(path: Location) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UsageError(f"{path} must end in one of {', '.join(FORMATS)}, or in / if it is a folder.")
    return kind


def placed(inputs: Sequence[Location], output: str | None, kind: str | None, copies: bool = False) -> list[Output]:
    """Return the output of each input. With `copies`, a workbook's is a copy of it, which may have macros."""
    folder = None if output is None else located(output.rstrip("\\") or output)
    if folder is not None and output is not None and not (is_folder(folder) or output.endswith(("/", "\\"))):
        if len(inputs) > 1:
            raise UsageError(
                worded(
                    f"{len(inputs)} inputs cannot share the output {folder}. Pass a folder, or ",
                    option(stack=True),
                    " them.",
                )
            )
        if copies and folder.suffix.lower() == ".xlsm":
            return [Output(folder, "xlsx")]
        named = (kind or "csv") if folder == STANDARD else format_of(folder)
        if kind not in (None, named):
            raise UsageError(worded(option("format"), f" {kind} does not fit the output {folder}."))
        return [Output(folder, named)]

    def beside(path: Location, whole_name: bool) -> Output:
        if path == STANDARD and folder is None:
            return Output(STANDARD, kind or "csv")
        if folder is None and isinstance(path, Url) and path.protocol.startswith("http"):
            raise UsageError(f"No result can be written beside {path}. Pass -o FILE.")
        stem = "stdin" if path == STANDARD else path.name if whole_name else readers.stem_of(path)
        suffix = "xlsm" if copies and path.suffix.lower() == ".xlsm" else kind or "xlsx"
        return Output((folder or path.parent) / f"{stem}.results.{suffix}", kind or "xlsx", folder is not None)

    def uses(outputs: Iterable[Output]) -> Counter[str]:
        return Counter(real_name(each.path).casefold() for each in outputs)

    short = uses(beside(path, False) for path in inputs)
    found = [
        beside(path, _has_a_twin(path) or short[real_name(beside(path, False).path).casefold()] > 1) for path in inputs
    ]
    for name, count in uses(found).most_common(1):
        if count > 1:
            raise UsageError(f"Two inputs would share the output {Path(name).name}. Run them apart, or rename one.")
    return found


def _has_a_twin(path: Location) -> bool:
    """Tell whether a table like tests.xlsx stands beside tests.csv. Each then keeps its ending in its result's name."""
    others = (suffix for suffix in readers.SUFFIXES if suffix != readers.suffix_of(path))
    twins = (path.parent / f"{readers.stem_of(path)}{suffix}" for suffix in others)
    return (
        isinstance(path, Path)
        and path != STANDARD
        and any(is_file(twin) and not is_ours(twin, OutputKind.RESULT) for twin in twins)
    )


def _identities(path: Location) -> set[object]:
    """Return what tells a file from all others. Some network drives number every file 0."""
    if isinstance(path, Url):
        return {str(path).partition("://")[2]}
    stat = stat_of(path)
    numbered = {(stat.st_dev, stat.st_ino)} if stat and stat.st_ino else set()
    return {os.path.normcase(os.path.realpath(path)), *numbered} if stat else set()


def protect(inputs: Iterable[Location], outputs: Iterable[Location]) -> None:
    """Refuse an output that is an input, by whatever link or spelling."""
    read = set().union(*map(_identities, inputs))
    for path in outputs:
        if path != STANDARD and _identities(path) & read:
            raise UsageError(f"{path} is an input, which is never written over. Choose another output.")


def require_closed(path: Location, force: bool) -> None:
    """Refuse an output that a spreadsheet holds open. `force` passes over a lock file, which may be stale."""
    if isinstance(path, Url) or path == STANDARD or not os.path.isfile(path):
        return
    locked = not force and any(
        os.path.exists(path.with_name(lock)) for lock in (f"~${path.name}", f".~lock.{path.name}#")
    )
    try:
        path.open("r+b").close()
    except OSError as error:  # Windows lets nobody else write to a file that Excel has open
        locked |= isinstance(error, PermissionError) and os.access(path, os.W_OK)
    if locked:
        raise UnwritableOutput(f"{path} is open in Excel or LibreOffice. Close it, and run again.")


def writing(
    path: Location,
    force: bool,
    product: OutputKind = OutputKind.RESULT,
    own: Sequence[str] = (),
    made_from: Iterable[Location] = (),
) -> AbstractContextManager[atomic.OutputStream]:
    """Return a place to write a product. `own` are the headers of the table that it is a result of."""

    def check() -> None:
        require_closed(path, force)
        if not force and (is_file(path) or is_folder(path)) and not is_ours(path, product, own):
            whose = " for this table" if own and path.suffix != ".xlsx" else ""
            fact = f"{path} exists and is not an untouched {product.value} of this program{whose}."
            advice = "It may hold someone's work. Choose another output, or pass "
            raise UnwritableOutput(advised(fact, advice, option(force=True), "."))

    if path == STANDARD:
        return atomic.standard_output()
    return replacing(path, check, permissions(made_from))


def permissions(made_from: Iterable[Location]) -> int:
    return atomic.permissions(map(stat_of, made_from))


def replacing(path: Location, check: Callable[[], None], mode: int) -> AbstractContextManager[atomic.OutputStream]:
    return atomic.uploading(path, check) if isinstance(path, Url) else atomic.replacing(path, check, mode)
