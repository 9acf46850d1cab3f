"""Where results go, and which files they may replace."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from bayes_batch.errors import UnwritableOutput, UsageError
from bayes_batch.files import atomic, flat, readers
from bayes_batch.jobs.ownership import product_of
from bayes_batch.workbook.package import Product

FORMATS = ("xlsx", *flat.FORMATS)
STANDARD = Path("-")


@dataclass(frozen=True)
class Output:
    path: Path
    format: str


def format_of(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UsageError(f"{path} must end in one of {', '.join(FORMATS)}, or in / if it is a folder.")
    return kind


def place(inputs: Sequence[Path], output: str | None, kind: str | None) -> list[Output]:
    """Return the output of each input."""
    folder = None if output is None else Path(output)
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
    # tests.csv and tests.xlsx in one folder keep their endings in the names of their results.
    placed = [beside(path, short[str(beside(path, False).path.resolve()).casefold()] > 1) for path in inputs]
    for name, count in uses(placed).most_common(1):
        if count > 1:
            raise UsageError(f"Two inputs would share the output {Path(name).name}. Run them apart, or rename one.")
    return placed


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, by whatever link or spelling."""
    read = {(stat.st_dev, stat.st_ino) for stat in (path.stat() for path in inputs if os.path.isfile(path))}
    for path in outputs:
        if path != STANDARD and os.path.isfile(path) and (path.stat().st_dev, path.stat().st_ino) in read:
            raise UsageError(f"{path} is an input, which is never written over. Choose another output.")


def writing(path: Path, force: bool, product: Product = Product.RESULT) -> AbstractContextManager[atomic.Target]:
    def check() -> None:
        if force or not path.exists():
            return
        if any(os.path.exists(path.with_name(lock)) for lock in (f"~${path.name}", f".~lock.{path.name}#")):
            raise UnwritableOutput(f"{path} is open in Excel or LibreOffice. Close it, or pass --force.")
        if product_of(path) is not product:
            raise UnwritableOutput(
                f"{path} exists and is not an untouched {product.value} of this program. It may hold someone's work. "
                "Choose another output, or pass --force."
            )

    return atomic.standard_output() if path == STANDARD else atomic.replacing(path, check)
