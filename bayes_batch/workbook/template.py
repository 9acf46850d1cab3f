"""A workbook to fill in, made from an analysis's declarations."""

from math import isfinite
from typing import Any, BinaryIO

from openpyxl.comments import Comment
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.inputs.headers import anatomy, naming
from bayes_batch.spec.columns import Column, Kind
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import looks
from bayes_batch.workbook.assembler import WorkbookAssembler
from bayes_batch.workbook.formats import Format
from bayes_batch.workbook.package import OutputKind

_CHECKED_ROWS = 10_000


def write(stream: BinaryIO, kind: type[Analysis]) -> None:
    assembler = WorkbookAssembler(own_styles=True)
    request = kind().requests(ReadingOptions())[0]
    _data(assembler.add_sheet("Data"), request)
    page = assembler.add_prose("Help", (110,))
    page.line(kind.__doc__, look="title")
    page.line("Replace the invented rows on the Data sheet with your own, save, and run:")
    page.line(f"bayes-batch {kind.name} FILE.xlsx")
    page.line("Add any columns of your own: they come back beside the results.")
    for wanted in request.inputs:
        page.heading(f"The {wanted.name.replace('_', ' ')}{' (optional)' if wanted.optional else ''}")
        if len(wanted.forms) > 1:
            page.line(f"Give {wanted.choices}.", look="aside")
        for column in dict.fromkeys(column for form in wanted.forms for column in form.columns):
            page.line(f"{column.name}: {column.help} {column.kind.advice}")
    assembler.save(stream, OutputKind.TEMPLATE)


def _data(sheet: Worksheet, request: Request) -> None:
    rows = [line.split(";") for line in request.example.splitlines()]
    sheet.freeze_panes = "A2"
    for index, (header, *examples) in enumerate(zip(*rows, strict=True), 1):
        letter, top = column_letter(index - 1), sheet.cell(1, index, header)
        column = next((c for c in request.columns.values() if naming.naming(anatomy.read(header), c)), None)
        looks.apply(top, Format(look="header"))
        # A probability's cell is text, or Excel would make a date of 1/25 and a time of 1:10.
        numeric = column is not None and column.kind in (Kind.COUNT, Kind.NUMBER, Kind.SPREAD, Kind.STEP)
        shown = "General" if numeric else "@"
        sheet.column_dimensions[letter].width = 18
        sheet.column_dimensions[letter].number_format = shown
        for row, example in enumerate(examples, 2):
            sheet.cell(row, index, (float(example) if numeric else example) if example else None).number_format = shown
        if column:
            top.comment = Comment(f"{column.help} {column.kind.advice}", "bayes-batch", height=90, width=300)
            if validation := _validation(column, f"{letter}2"):
                validation.add(f"{letter}2:{letter}{_CHECKED_ROWS}")
                sheet.add_data_validation(validation)


def _validation(column: Column, first: str) -> DataValidation | None:
    kind = column.kind
    telling: dict[str, Any] = {
        "allow_blank": True,
        "showErrorMessage": True,
        "errorTitle": column.name,
        "error": kind.advice,
    }
    if kind is Kind.RESULT:
        return DataValidation("list", '"positive,negative"', **telling)
    if kind is Kind.PROBABILITY:  # a number lies from 0 to 1; 29/30 and 1 in 25 are for the program to read
        spelled = f'ISNUMBER(FIND("/",{first})),ISNUMBER(FIND(":",{first}))'
        within = f"OR({spelled},IFERROR(ABS(VALUE({first})-0.5)<=0.5,TRUE))"
        return DataValidation("custom", within, **telling)
    if not isfinite(kind.least):
        return None
    return DataValidation(
        "whole" if kind is Kind.COUNT else "decimal", f"{kind.least:G}", operator="greaterThanOrEqual", **telling
    )
