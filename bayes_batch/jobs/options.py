"""The options of a job that are about its files, each concern by itself."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayes_batch.errors import UsageError
from bayes_batch.spec.options import Option, check_choices


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """Which tables are read."""

    sheet: Annotated[str | None, Option("Read only this sheet.", "NAME")] = None
    encoding: Annotated[
        str | None, Option("The encoding of a text file, if not UTF-8: cp1252, utf-16, ...", "NAME")
    ] = None
    with_: Annotated[str | None, Option("Take further inputs from a second table.", "FILE")] = None
    with_sheet: Annotated[str | None, Option("The sheet of that table.", "NAME")] = None
    scheduler: Annotated[str | None, Option("Compute on this Dask cluster, or on a `local` one.", "ADDRESS")] = None

    def __post_init__(self) -> None:
        if self.with_sheet and not self.with_:
            raise UsageError("--with-sheet needs --with FILE.")


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where the results go. `check` has none."""

    output: Annotated[
        str | None,
        Option(
            "A file, a folder, or - for standard output. Default: NAME.results.xlsx beside the input.", "PATH", "-o"
        ),
    ] = None
    format: Annotated[
        Literal["xlsx", "csv", "tsv", "parquet", "jsonl"] | None, Option("The type of output for a folder or -.")
    ] = None
    formulas: Annotated[bool, Option("Write the point estimates as live Excel formulas.")] = False

    def __post_init__(self) -> None:
        check_choices(self)


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """What is told of a job, and how its files are written."""

    explain: Annotated[bool | None, Option("Add a sentence to each row. It is the default for a workbook.")] = None
    problems: Annotated[str | None, Option("Write the problems as a table.", "FILE")] = None
    json: Annotated[bool, Option("Print a report as one line of JSON on standard output.")] = False
    force: Annotated[bool, Option("Replace a file that is not an untouched result.")] = False
    quiet: Annotated[bool, Option("Print only notices and errors.", short="-q")] = False
    raw_text: Annotated[bool, Option("In CSV, put no apostrophe before text that a spreadsheet would run.")] = False
