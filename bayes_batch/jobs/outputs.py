"""Where results go, and which files they may replace."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from bayes_batch.errors import UnwritableOutput, UsageError
from bayes_batch.files import atomic, flat, readers
from bayes_batch.files.input_file import STANDARD, stat_of
from bayes_batch.jobs.ownership import is_ours
from bayes_batch.workbook.package import OutputKind

FORMATS = ("xlsx", *flat.FORMATS)


@dataclass(frozen=True)
class Output:
    path: Path
    format: str


def format_of(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UsageError(f"{path} must end in one of {', '.join(FORMATS)}, or in / if it is a folder.")
    return kind


def placed(inputs: Sequence[Path], output: str | None, kind: str | None) -> list[Output]:
    """Return the output of each input."""
    folder = None if output is None else Path(output.rstrip("\\") or output)
    if folder is not None and output is not None and not (os.path.isdir(folder) or output.endswith(("/", "\\"))):
        if len(inputs) > 1:
            raise UsageError(f"{len(inputs)} inputs cannot share the output {output}. Pass a folder.")
        named = (kind or "csv") if folder == STANDARD else format_of(folder)
        if kind not in (None, named):
            raise UsageError(f"--format {kind} does not fit the output {output}.")
        return [Output(folder, named)]

    def beside(path: Path, whole_name: bool) -> Output:
        if path == STANDARD and folder is None:
            return Output(STANDARD, kind or "csv")
        stem = "stdin" if path == STANDARD else path.name if whole_name else readers.stem_of(path)
        return Output((folder or path.parent) / f"{stem}.results.{kind or 'xlsx'}", kind or "xlsx")

    def uses(outputs: Iterable[Output]) -> Counter[str]:
        return Counter(str(each.path.resolve()).casefold() for each in outputs)

    short = uses(beside(path, False) for path in inputs)
    found = [
        beside(path, _has_a_twin(path) or short[str(beside(path, False).path.resolve()).casefold()] > 1)
        for path in inputs
    ]
    for name, count in uses(found).most_common(1):
        if count > 1:
            raise UsageError(f"Two inputs would share the output {Path(name).name}. Run them apart, or rename one.")
    return found


def _has_a_twin(path: Path) -> bool:
    """Tell whether a table like tests.xlsx stands beside tests.csv. Each then keeps its ending in its result's name."""
    others = (suffix for suffix in readers.SUFFIXES if suffix != readers.suffix_of(path))
    twins = (path.parent / f"{readers.stem_of(path)}{suffix}" for suffix in others)
    return path != STANDARD and any(os.path.isfile(twin) and not is_ours(twin, OutputKind.RESULT) for twin in twins)


def _identities(path: Path) -> set[object]:
    """Return what tells a file from all others. Some network drives number every file 0."""
    stat = stat_of(path)
    numbered = {(stat.st_dev, stat.st_ino)} if stat and stat.st_ino else set()
    return {os.path.normcase(os.path.realpath(path)), *numbered} if stat else set()


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, by whatever link or spelling."""
    read = set().union(*map(_identities, inputs))
    for path in outputs:
        if path != STANDARD and _identities(path) & read:
            raise UsageError(f"{path} is an input, which is never written over. Choose another output.")


def require_closed(path: Path, force: bool) -> None:
    """Refuse an output that a spreadsheet holds open. `force` passes over a lock file, which may be stale."""
    if path == STANDARD or not os.path.isfile(path):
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
    path: Path,
    force: bool,
    product: OutputKind = OutputKind.RESULT,
    own: Sequence[str] = (),
    made_from: Iterable[Path] = (),
) -> AbstractContextManager[atomic.OutputStream]:
    """Return a place to write a product. `own` are the headers of the table that it is a result of."""

    def check() -> None:
        require_closed(path, force)
        if not force and path.exists() and not is_ours(path, product, own):
            raise UnwritableOutput(
                f"{path} exists and is not an untouched {product.value} of this program"
                f"{' for this table' if own and path.suffix != '.xlsx' else ''}. "
                "It may hold someone's work. Choose another output, or pass --force."
            )

    if path == STANDARD:
        return atomic.standard_output()
    return atomic.replacing(path, check, atomic.permissions(map(stat_of, made_from)))
