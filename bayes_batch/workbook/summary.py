"""The Summary sheet: what was found, for a reader who never saw the command."""

from collections.abc import Sequence
from dataclasses import replace

from openpyxl.worksheet.pagebreak import Break

from bayes_batch.analyses import words
from bayes_batch.report.charts import FEATURED_ROWS, charts_of
from bayes_batch.report.summary import TableSummary
from bayes_batch.tables.text import counted
from bayes_batch.workbook import charts
from bayes_batch.workbook.text_sheet import TextSheet, shortened

WIDTHS = (36, 15, 15, 15, 15, 15)
_CHARTED_TABLES = 5
_PAGE_ROWS = 52


def write(page: TextSheet, summaries: Sequence[TableSummary], file: str | None, formulas: bool) -> None:
    several = len(summaries) > 1
    page.line(f"Summary of {file}" if file else "Summary", look="title")
    if formulas:
        page.line(
            "This sheet, the intervals and the sentences do not follow changes made in the results.", look="aside"
        )
    page.skip()
    page.cells("Table", "rows", *summaries[0].counts, look="header")
    for summary in summaries:
        page.cells(_title(summary), *((count, "#,##0") for count in (summary.rows, *summary.counts.values())))
    if any(summary.problems for summary in summaries):
        page.line("Rows with an error are not computed. The Problems sheet lists each error and warning.", look="aside")
    for summary in summaries:
        _findings(page, summary, _title(summary) if several else "Findings")

    charted = [summary for summary in summaries if summary.computed]
    if len(charted) > _CHARTED_TABLES:
        page.line(f"Only the first {_CHARTED_TABLES} tables are charted.", look="aside")
    placed, page_end = [], 0
    for summary in charted[:_CHARTED_TABLES]:
        for chart in charts_of(summary.table.analysis, summary.sample):
            if page.row + (rows := charts.height(chart)) > page_end:  # so that no chart is printed in halves
                page.sheet.row_breaks.append(Break(page.row - 1))
                page_end = page.row + _PAGE_ROWS
            page.skip()
            placed.append(
                (replace(chart, title=f"{summary.table.sheet}: {chart.title}") if several else chart, page.row)
            )
            page.skip(rows)
            if summary.computed > FEATURED_ROWS:
                page.line(f"A selection of the {counted(summary.computed, 'computed row')}.", look="aside")
    if placed:
        page.sheet.row_breaks.append(Break(page.row - 1))
    for chart, row in placed:
        page.heading(chart.title)
        charts.draw(page, chart, row)


def _title(summary: TableSummary) -> str:
    sheet, name = summary.table.sheet, summary.table.analysis.name
    return f"{sheet} ({name})" if sheet else name.capitalize()


def _findings(page: TextSheet, summary: TableSummary, heading: str) -> None:
    analysis, sample = summary.table.analysis, summary.sample[:FEATURED_ROWS]
    page.heading(heading)
    if not summary.computed:
        page.line("No row could be computed.")
    elif (headline := summary.sample.get(analysis.headline[0])) is not None and headline.min() < headline.max():
        ends = headline.take([int(headline.argmin()), int(headline.argmax())])
        is_chance = analysis.name != "measurement"
        low, high = words.chance(ends.to_numpy()).to_pylist() if is_chance else map("{:.6g}".format, ends)
        page.line(f"It runs from {low} ({shortened(ends.index[0], 60)}) to {high} ({shortened(ends.index[1], 60)}).")
    if (
        summary.computed
        and (sentences := analysis.explained(dict(zip(sample.columns, sample.to_numpy().T, strict=True)))) is not None
    ):
        for label, sentence in zip(sample.index, sentences.to_pylist(), strict=True):
            page.line(shortened(label, 70), sentence or "A result is undefined: see the row's note.")
    if len(sample) < summary.computed:
        page.line(f"These are {len(sample)} of {counted(summary.computed, 'computed row')}.", look="aside")
    if "dispersion" in sample and sample["dispersion"].isna().all():
        page.line("Each source has one row, so the limits allow for chance alone.", look="aside")
    for notice in (*summary.notices, analysis.assumptions[0]):
        page.line(notice, look="aside")
