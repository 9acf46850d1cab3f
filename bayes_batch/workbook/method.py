"""The Method sheet: all that an auditor needs to trace a result."""

from collections.abc import Mapping, Sequence

from bayes_batch.report.summary import TableSummary
from bayes_batch.spec.results import MEANING, NOTE, STATUS
from bayes_batch.version import VERSION
from bayes_batch.workbook import symbols
from bayes_batch.workbook.text_sheet import TextSheet

WIDTHS = (24, 46, 56)


def write(
    page: TextSheet,
    summaries: Sequence[TableSummary],
    facts: Mapping[str, str | None],
    parts: Mapping[str, str],
    formulas: bool,
) -> None:
    page.sheet.fit_to_pages(1, 0)
    page.line("Method", look="title")
    for name, fact in (*facts.items(), ("Program", f"bayes-batch {VERSION}")):
        if fact:
            page.line(name, fact)
    for summary in summaries:
        _reading(page, summary, formulas)
    for name in dict.fromkeys(summary.table.analysis.name for summary in summaries):
        _calculation(page, [summary for summary in summaries if summary.table.analysis.name == name])
    if parts:
        page.heading("The files, and the SHA-256 of each")
    for name, digest in parts.items():
        page.line(name, digest)


def _reading(page: TextSheet, summary: TableSummary, formulas: bool) -> None:
    table = summary.table
    page.heading(f'How the sheet "{table.sheet}" was read' if table.sheet else "How the table was read")
    page.line("Analysis", table.analysis.name)
    page.line("Options", " ".join([*table.options, "--formulas"] if formulas else table.options) or "none")
    page.line("Rows of results", ", ".join(f"{count:,} {status}" for status, count in summary.counts.items() if count))
    page.line("Input", "Read from", "Unit of bare numbers, and error", look="header")
    for each in table.inputs:
        reading = "; ".join(filter(None, [each.unit, each.meanings, each.certainty]))
        page.line(table.called(each.name), each.header or "an option", reading)
    for notice in summary.notices:
        page.line("Notice", notice)


def _calculation(page: TextSheet, summaries: Sequence[TableSummary]) -> None:
    analysis = summaries[0].table.analysis
    results = dict.fromkeys(
        result for summary in summaries for result in summary.table.results if result not in (MEANING, STATUS, NOTE)
    )
    estimates = symbols.estimates(analysis, {result.name for result in results})
    names = {symbol: name for name, symbol in estimates.items()}
    page.heading(f"The results of {analysis.name}")
    page.line("Result", "What it is", "Formula", look="header")
    for result in results:
        formula = result.formula
        if result.name in estimates:
            formula = symbols.written(estimates[result.name], names, lambda name: name.removesuffix("_used"))
            formula = "".join(f" {each} " if each in "+-*/" else each for each in formula)
        page.line(result.name, summaries[0].table.help_of(result), formula or None)
    page.heading(f"The assumptions of {analysis.name}")
    for assumption in analysis.assumptions:
        page.line(assumption)
