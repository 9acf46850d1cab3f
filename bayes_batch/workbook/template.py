"""A workbook to fill in, made from an analysis's declarations."""

from math import isfinite
from typing import Any, BinaryIO

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.spec import vocabulary
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import assembler, looks, package, text_sheet
from bayes_batch.workbook.package import DeflatedXml, OutputKind

_CHECKED_ROWS = 10_000
_HELP_WIDTH = 110


def write(stream: BinaryIO, kind: type[Analysis]) -> None:
    workbook = assembler.new_workbook()
    request = kind().requests(ReadingOptions())[0]
    _data_sheet(workbook, request)
    _help_sheet(workbook, kind, request)
    parts = {name: [DeflatedXml.of(xml)] for name, xml in assembler.parts_of(workbook).items()}
    package.write(stream, parts, OutputKind.TEMPLATE)


def _help_sheet(workbook: Any, kind: type[Analysis], request: Request) -> None:
    lines = [
        (str(kind.__doc__), "heading"),
        ("Replace the invented rows on the Data sheet with your own, save, and run:", "wrapped"),
        (f"bayes-batch {kind.name} FILE.xlsx", "wrapped"),
        ("Add any columns of your own: they come back beside the results.", "wrapped"),
    ]
    for wanted in request.inputs:
        lines.append((f"The {wanted.name.replace('_', ' ')}{' (optional)' if wanted.optional else ''}", "heading"))
        if len(wanted.forms) > 1:
            lines.append((f"Give {wanted.choices}.", "aside"))
        columns = dict.fromkeys(column for form in wanted.forms for column in form.columns)
        lines += [(f"{column.name}: {column.help} {column.kind.advice}", "wrapped") for column in columns]
    sheet = workbook.add_worksheet("Help")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, _HELP_WIDTH)
    for row, (words, look) in enumerate(lines):
        sheet.write_string(row, 0, words, workbook.add_format(looks.properties("General", look)))
        sheet.set_row(row, 30 if look == "heading" else 15 * text_sheet.lines(words, _HELP_WIDTH) + 2)


def _data_sheet(workbook: Any, request: Request) -> None:
    sheet = workbook.add_worksheet("Data")
    rows = [line.split(";") for line in request.example.splitlines()]
    sheet.freeze_panes(1, 0)
    for index, (header, *examples) in enumerate(zip(*rows, strict=True)):
        column = next((each for each in request.columns.values() if _is_named(header, each)), None)
        # A probability's cell is text, or Excel would make a date of 1/25 and a time of 1:10.
        numeric = column is not None and column.kind in (Kind.COUNT, Kind.NUMBER, Kind.SPREAD, Kind.STEP, Kind.COST)
        sheet.set_column(index, index, 20, workbook.add_format({"num_format": "General" if numeric else "@"}))
        sheet.write_string(0, index, header, workbook.add_format(looks.properties("General", "header")))
        for row, example in enumerate(examples, 1):
            if example:
                sheet.write(row, index, float(example) if numeric else example)
        if column:
            assembler.comment(sheet, index, f"{column.help} {column.kind.advice}")
            if validation := _validation(column, f"{column_letter(index)}2"):
                told = {"error_title": column.name, "error_message": column.kind.advice}
                sheet.data_validation(1, index, _CHECKED_ROWS - 1, index, validation | told)


def _validation(column: Column, first: str) -> dict[str, Any] | None:
    kind = column.kind
    if choices := {Kind.RESULT: ["positive", "negative"], Kind.RULE: ["serial", "parallel"]}.get(kind):
        return {"validate": "list", "source": choices}
    if kind is Kind.PROBABILITY:  # a number lies from 0 to 1; 29/30 and 1 in 25 are for the program to read
        spelled = f'ISNUMBER(FIND("/",{first})),ISNUMBER(FIND(":",{first}))'
        return {"validate": "custom", "value": f"=OR({spelled},IFERROR(ABS(VALUE({first})-0.5)<=0.5,TRUE))"}
    if not isfinite(kind.least):
        return None
    return {"validate": "integer" if kind is Kind.COUNT else "decimal", "criteria": ">=", "value": f"{kind.least:G}"}


def _is_named(header: str, column: Column) -> bool:
    """Tell whether an example's header is a column's own name, or one of its listed names as it stands."""
    names = (name for entry in column.entries for each in vocabulary.INPUTS[entry].values() for name in each)
    return header == column.name or header.replace("_", " ") in names
