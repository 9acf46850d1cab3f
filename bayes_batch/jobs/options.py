"""The options of a job that are about its files, each concern by itself."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayes_batch.errors import UsageError
from bayes_batch.files.readers import TextOptions
from bayes_batch.messages import option, worded
from bayes_batch.spec.options import Option, Texts, check_choices


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """Which tables are read."""

    sheet: Annotated[str | None, Option("Read only this sheet.", "NAME")] = None
    encoding: Annotated[
        str | None, Option("The encoding of a text file, if not UTF-8: cp1252, utf-16, ...", "NAME")
    ] = None
    separator: Annotated[
        str | None, Option("The separator of a text file, if it is none of , ; | and tab.", "CHARACTER")
    ] = None
    stack: Annotated[bool, Option("Make one table of all the files and sheets, with `file` and `sheet` columns.")] = (
        False
    )
    without: Annotated[Texts, Option("Leave this file or sheet out of the stack.", "NAME")] = ()
    with_: Annotated[str | None, Option("Take further inputs from a second table.", "FILE")] = None
    with_sheet: Annotated[str | None, Option("The sheet of that table.", "NAME")] = None
    scheduler: Annotated[str | None, Option("Compute on this Dask cluster, or on a `local` one.", "ADDRESS")] = None

    def __post_init__(self) -> None:
        if self.with_sheet and not self.with_:
            raise UsageError(worded(option("with_sheet"), " needs ", option("with_"), " FILE."))
        self.of_text  # noqa: B018 (which checks them)

    @property
    def of_text(self) -> TextOptions:
        return TextOptions(self.encoding, "\t" if self.separator in ("tab", "\\t") else self.separator)


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where the results go. `check` only saves them."""

    output: Annotated[
        Texts,
        Option(
            "A file, a folder, or - for standard output. It may be repeated. Default: NAME.results.xlsx.", "PATH", "-o"
        ),
    ] = ()
    format: Annotated[
        Literal["xlsx", "csv", "tsv", "parquet", "jsonl"] | None, Option("The type of output for a folder or -.")
    ] = None
    plots: Annotated[str | None, Option("Also draw the Summary's figures into this folder.", "FOLDER")] = None
    plot_format: Annotated[Literal["svg", "png"], Option("The type of those figures.")] = "svg"
    formulas: Annotated[bool, Option("Write the point estimates as live Excel formulas.")] = False
    title: Annotated[str | None, Option("The Summary's title. Default: the title above the table.", "TEXT")] = None
    annotate: Annotated[bool, Option("Write the results into a copy of your own xlsx or xlsm workbook.")] = False

    def __post_init__(self) -> None:
        check_choices(self)
        if self.annotate and (self.formulas or self.format not in (None, "xlsx")):
            raise UsageError(worded(option(annotate=True), " goes with no other format, and not with formulas."))


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """What is told of a job, and how its files are written."""

    explain: Annotated[bool | None, Option("Add a sentence to each row. It is the default for a workbook.")] = None
    label: Annotated[Texts, Option("The column that names a row on the Summary and in alerts.", "HEADER")] = ()
    alert: Annotated[Texts, Option('End with exit code 6 if a row meets this, as in "ppv < 50%".', "CONDITION")] = ()
    alert_latest: Annotated[bool, Option("With --period, raise alerts for the latest period only.")] = False
    max_age: Annotated[str | None, Option('Raise an alert if the latest data are older, as in "2 days".', "SPAN")] = (
        None
    )
    problems: Annotated[str | None, Option("Write the problems as a table.", "FILE")] = None
    save: Annotated[str | None, Option("Write the options and the whole reading as a config file.", "FILE")] = None
    json: Annotated[bool, Option("Print a report as one line of JSON on standard output.")] = False
    force: Annotated[bool, Option("Replace a file that is not an untouched result.")] = False
    quiet: Annotated[bool, Option("Print only notices and errors.", short="-q")] = False
    no_input: Annotated[bool, Option("Never ask a question, even on a terminal.")] = False
    raw_text: Annotated[bool, Option("In CSV, put no apostrophe before text that a spreadsheet would run.")] = False
