"""A workbook to fill in, made from an analysis's declarations."""

from math import isfinite
from typing import Any, BinaryIO

from openpyxl.comments import Comment
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.inputs import headers, naming
from bayes_batch.inputs.columns import Column, Kind
from bayes_batch.tables.table import column_letter
from bayes_batch.workbook import looks
from bayes_batch.workbook.binder import Binder
from bayes_batch.workbook.formats import Format
from bayes_batch.workbook.package import Product

_CHECKED_ROWS = 10_000


def write(stream: BinaryIO, kind: type[Analysis]) -> None:
    binder = Binder(own_styles=True)
    _data(binder.add_sheet("Data"), kind)
    pen = binder.add_prose("Help", (110,))
    pen.line(kind.__doc__, look="title")
    pen.line("Replace the invented rows on the Data sheet with your own, save, and run:")
    pen.line(f"bayes-batch {kind.name} FILE.xlsx")
    pen.line("Add any columns of your own: they come back beside the results.")
    for need in kind.needs:
        pen.heading(f"The {need.name.replace('_', ' ')}" + " (optional)" * need.optional)
        if len(need.forms) > 1:
            pen.line(f"Give {need.choices}.", look="aside")
        for column in dict.fromkeys(column for form in need.forms for column in form.columns):
            pen.line(f"{column.name}: {column.help} {column.kind.advice}")
    binder.save(stream, Product.TEMPLATE)


def _data(sheet: Worksheet, kind: type[Analysis]) -> None:
    rows = [line.split(";") for line in kind.example.splitlines()]
    sheet.freeze_panes = "A2"
    for place, (header, *examples) in enumerate(zip(*rows, strict=True), 1):
        letter, top = column_letter(place - 1), sheet.cell(1, place, header)
        column = next((c for c in kind.columns().values() if naming.naming(headers.read(header), c)), None)
        looks.apply(top, Format(look="header"))
        # A probability's cell is text, or Excel would make a date of 1/25 and a time of 1:10.
        numeric = column is not None and column.kind in (Kind.COUNT, Kind.NUMBER, Kind.SPREAD, Kind.STEP)
        shown = "General" if numeric else "@"
        sheet.column_dimensions[letter].width = 18
        sheet.column_dimensions[letter].number_format = shown
        for row, example in enumerate(examples, 2):
            sheet.cell(row, place, (float(example) if numeric else example) if example else None).number_format = shown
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
