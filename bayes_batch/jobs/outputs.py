"""Where results go, and which files they may replace."""

import csv
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from bayes_batch.analyses import ANALYSES
from bayes_batch.errors import UnwritableOutput, UsageError
from bayes_batch.files import atomic, flat, readers
from bayes_batch.inputs.findings import PROBLEM_COLUMNS
from bayes_batch.plans.plan import MEANING, NOTE, STATUS
from bayes_batch.workbook import package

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
    if folder is not None and output is not None and not (folder.is_dir() or output.endswith(("/", "\\"))):
        if len(inputs) > 1:
            raise UsageError(f"{len(inputs)} inputs cannot share the output {output}. Pass a folder.")
        named = (kind or "csv") if folder == STANDARD else format_of(folder)
        if kind not in (None, named):
            raise UsageError(f"--format {kind} does not fit the output {output}.")
        return [Output(folder, named)]

    def beside(path: Path, whole_name: bool) -> Output:
        if path == STANDARD and folder is None:
            return Output(STANDARD, kind or "csv")
        name = "stdin" if path == STANDARD else path.absolute().name
        stem = name if whole_name else name[: len(name) - len(readers.suffix_of(path) or "")]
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
    read = {(stat.st_dev, stat.st_ino) for stat in (path.stat() for path in inputs if path.is_file())}
    for path in outputs:
        if path != STANDARD and path.is_file() and (path.stat().st_dev, path.stat().st_ino) in read:
            raise UsageError(f"{path} is an input, which is never written over. Choose another output.")


def writing(path: Path, force: bool) -> AbstractContextManager[atomic.Target]:
    def check() -> None:
        if force or not path.exists():
            return
        if any(path.with_name(lock).exists() for lock in (f"~${path.name}"[:250], f".~lock.{path.name}#"[:250])):
            raise UnwritableOutput(f"{path} is open in Excel or LibreOffice. Close it, or pass --force.")
        if not is_own(path):
            raise UnwritableOutput(
                f"{path} exists and is not an untouched result of this program, so it may hold someone's work. "
                "Choose another output, or pass --force."
            )

    return atomic.standard_output() if path == STANDARD else atomic.replacing(path, check)


def is_own(path: Path) -> bool:
    """Tell whether a file is a result or a table of problems, as this program wrote it."""
    kind = path.suffix.lower()
    try:
        if kind == ".xlsx":
            return package.is_untouched(path)
        if kind == ".jsonl" and not path.stat().st_size:
            return True  # a table of no problems
        names = _names(path, kind)
    except (OSError, ValueError, TypeError, csv.Error, pa.ArrowException):
        return False
    ending = [name for name in names if name != MEANING.name][-3:]
    endings = [[result.name, STATUS.name, NOTE.name] for analysis in ANALYSES for result in analysis.catalogue]
    return names == list(PROBLEM_COLUMNS) or ending in endings


def _names(path: Path, kind: str) -> list[str]:
    if kind == ".parquet":
        import pyarrow.parquet

        return list(pyarrow.parquet.read_schema(path).names)
    with path.open(encoding="utf-8", newline="") as stream:
        lines = iter(lambda: stream.readline(2**20), "")
        if kind == ".jsonl":
            return list(json.loads(next(lines)))
        return next(csv.reader(lines, delimiter="\t" if kind == ".tsv" else ","), [])
