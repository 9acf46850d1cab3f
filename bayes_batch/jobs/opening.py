"""An input file opened, and its sheets sorted into tables and the rest."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

from bayes_batch.errors import NoSuchSheet, UnusableInput, about
from bayes_batch.files import readers
from bayes_batch.files.header_row import FoundTable
from bayes_batch.files.input_file import InputFile
from bayes_batch.files.locations import located, real_name
from bayes_batch.files.readers import Contents
from bayes_batch.files.signatures import WORKBOOKS
from bayes_batch.infer.headers import missing_inputs
from bayes_batch.infer.headers.matching import HeaderMatch
from bayes_batch.infer.question import Question, unmatched
from bayes_batch.infer.selector import AnalysisSelector
from bayes_batch.jobs.options import FileOptions
from bayes_batch.messages import fact_of, left_out
from bayes_batch.parallel import importing
from bayes_batch.spec.options import several
from bayes_batch.tables.table import Table

_LARGE = 2**20


@dataclass
class Source:
    tables: list[Table] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # sheets
    notices: list[str] = field(default_factory=list)
    file: InputFile | None = None
    parts: list[Table] = field(default_factory=list)  # of a stack, each as a table that can be sent elsewhere
    digests: dict[str, str] = field(default_factory=dict)  # of a stack's files, as they are read


def read(file: InputFile, selector: AnalysisSelector, files: FileOptions, only_one: bool = False) -> Source:
    """Find the tables of an input. With `only_one`, a sheet of records is passed over for one of counts or rates."""
    source, usable, others = Source(file=file), [], []
    contents = found_in(file, selector, files)
    source.passed_over = [f"{name} (hidden)" for name in contents.hidden]
    sheets = [str(each.origin.sheet).strip().casefold() for each in contents.found]
    if files.sheet and files.sheet.strip().casefold() not in sheets:
        source.notices.append(unmatched("sheet", files.sheet, selector.options, "the file has no sheets."))
    for name in several(files.without):
        source.notices.append(unmatched("without", name, selector.options, "there is no stack. Pass --stack."))
    has_usual = any(each.header.fit.complete and each.table for each in contents.found)
    for found in contents.found:
        why = complaint(found, selector, must_run=has_usual)
        if why is None and only_one and has_usual and not found.header.fit.complete:
            why = "Choose it with --sheet."
        if why is None:
            usable.append(found.table)
            continue
        others.append(found)
        source.passed_over.append(str(found.origin.sheet))
        if found.header.fit.named > found.header.fit.of_records:
            source.notices.append(left_out(f'The sheet "{found.origin.sheet}" is passed over. {why}'))
    source.tables = list(filter(None, usable))
    if not source.tables:
        refuse(contents, selector)
    if selector.options.strict and (omitted := [each for each in source.notices if getattr(each, "leaves_out", False)]):
        raise UnusableInput(f"{omitted[0]} Under --strict no such sheet may be left out.")
    return source


def found_in(file: InputFile, selector: AnalysisSelector, files: FileOptions) -> Contents:
    # Reading a workbook leaves the interpreter free, for what the job will most likely import anyway.
    is_slow = file.size > _LARGE and readers.suffix_of(file.path) in WORKBOOKS
    with importing(["bayes_batch.rows.schema"] if is_slow else []):
        read = partial(readers.read, file.stream, file.path, selector.header_test, files.of_text)
        try:
            contents = read(files.sheet)
        except NoSuchSheet:
            file.stream.seek(0)
            if "sheet" not in selector.options.from_a_file or (contents := read(None)).found[1:]:
                raise
    if files.with_ and files.with_sheet and real_name(located(files.with_)) == real_name(file.path):
        return replace(
            contents,
            found=[each for each in contents.found if str(each.origin.sheet).casefold() != files.with_sheet.casefold()],
        )
    return contents


def complaint(found: FoundTable, selector: AnalysisSelector, must_run: bool = False) -> str | None:
    """Say why a sheet is no table to analyse. One that `must_run` is none either if it raises a question."""
    if not found.table:
        return "It has no rows of data."
    try:
        if not found.header.fit.complete:
            selector.plan(found.table) if must_run else selector.match(selector.upright(found.table))
    except UnusableInput as error:
        return fact_of(error.parts[0].fact if isinstance(error, Question) else error.message)
    return None


def refuse(contents: Contents, selector: AnalysisSelector) -> NoReturn:
    """Say what the sheet that fits best lacks."""
    nearest = max(contents.found, key=lambda found: (found.header.fit, bool(found.table)), default=None)
    if nearest is None or not nearest.header.names:
        raise UnusableInput(
            "The file holds no table. It has hidden sheets: pass --sheet NAME."
            if contents.hidden
            else "The file holds no table."
        )
    with about(f'Sheet "{nearest.origin.sheet}"' if contents.found[1:] else None):
        if nearest.table:
            selector.plan(nearest.table)
        elif not (nearest.header.fit.complete or nearest.header.fit.of_records):
            raise missing_inputs.nearest_question(
                [HeaderMatch.of(request, nearest.header.names) for request in selector.requests]
            )
        raise UnusableInput("The table has no rows of data.")
