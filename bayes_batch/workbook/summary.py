"""The Summary sheet: what was found, for a reader who never saw the command."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from openpyxl.worksheet.pagebreak import Break

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import Chart, Style
from bayes_batch.plans.tally import FEATURED_ROWS, Tally
from bayes_batch.tables.text import counted
from bayes_batch.workbook import charts
from bayes_batch.workbook.pen import Pen, shortened

WIDTHS = (36, 15, 15, 15, 15, 15)
_CHARTED_TABLES = 5
_PAGE_ROWS = 52


def write(pen: Pen, tallies: Sequence[Tally], file: str | None, formulas: bool) -> None:
    several = len(tallies) > 1
    pen.line(f"Summary of {file}" if file else "Summary", look="title")
    if formulas:
        pen.line("This sheet, the intervals and the sentences do not follow changes made in the results.", look="aside")
    pen.skip()
    pen.cells("Table", "rows", *tallies[0].counts, look="header")
    for tally in tallies:
        pen.cells(_title(tally), *((count, "#,##0") for count in (tally.rows, *tally.counts.values())))
    if any(tally.problems for tally in tallies):
        pen.line("Rows with an error are not computed. The Problems sheet lists each error and warning.", look="aside")
    for tally in tallies:
        _findings(pen, tally, _title(tally) if several else "Findings")

    charted = [tally for tally in tallies if tally.computed]
    if len(charted) > _CHARTED_TABLES:
        pen.line(f"Only the first {_CHARTED_TABLES} tables are charted.", look="aside")
    placed, page_end = [], 0
    for tally in charted[:_CHARTED_TABLES]:
        for chart in _charts(tally):
            if pen.row + (rows := charts.height(chart)) > page_end:  # so that no chart is printed in halves
                pen.sheet.row_breaks.append(Break(pen.row - 1))
                page_end = pen.row + _PAGE_ROWS
            pen.skip()
            placed.append((replace(chart, title=f"{tally.plan.layout.sheet}: " * several + chart.title), pen.row))
            pen.skip(rows)
            if len(tally.sample) < tally.computed or chart.selection:
                pen.line(f"A selection of the {counted(tally.computed, 'computed row')}.", look="aside")
    if placed:
        pen.sheet.row_breaks.append(Break(pen.row - 1))
    for chart, row in placed:
        pen.heading(chart.title)
        charts.draw(pen, chart, row)


def _charts(tally: Tally) -> list[Chart]:
    with suppress(KeyError), np.errstate(all="ignore"):  # a frame may have lost the columns to chart
        return [chart for chart in tally.plan.analysis.charts(tally.sample) if chart.data.notna().to_numpy().any()]
    return []


def _title(tally: Tally) -> str:
    sheet, name = tally.plan.layout.sheet, tally.plan.analysis.name
    return f"{sheet} ({name})" if sheet else name.capitalize()


def _findings(pen: Pen, tally: Tally, heading: str) -> None:
    analysis, sample = tally.plan.analysis, tally.sample[:FEATURED_ROWS]
    pen.heading(heading)
    headline = next(result for result in analysis.catalogue if result.name == analysis.headline[0])
    if not tally.computed:
        pen.line("No row could be computed.")
    elif tally.lowest[0] < tally.highest[0]:
        ends = np.array([tally.lowest[0], tally.highest[0]])
        worded = words.chance(ends).to_pylist() if headline.style is Style.PROBABILITY else map("{:.6g}".format, ends)
        low, high = worded
        labels = [shortened(label, 60) for _, label in (tally.lowest, tally.highest)]
        pen.line(f"{headline.help} It runs from {low} ({labels[0]}) to {high} ({labels[1]}).")
    with suppress(KeyError), np.errstate(all="ignore"):
        sentences = analysis.sentence(dict(zip(sample.columns, sample.to_numpy().T, strict=True)))
        for label, sentence in zip(sample.index, sentences.to_pylist(), strict=True):
            pen.line(shortened(label, 70), sentence or "A result is undefined: see the row's note.")
    if len(sample) < tally.computed:
        pen.line(f"These are {len(sample)} of {counted(tally.computed, 'computed row')}.", look="aside")
    if "dispersion" in sample and sample["dispersion"].isna().all():
        pen.line("Each source has one row, so the limits allow for chance alone.", look="aside")
    for notice in (*tally.notices, analysis.assumptions[0]):
        pen.line(notice, look="aside")
