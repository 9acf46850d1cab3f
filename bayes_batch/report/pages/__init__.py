"""Each analysis's page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.messages import fact_of
from bayes_batch.report import balance, wording
from bayes_batch.report.page import Page
from bayes_batch.report.pages import (
    acceptance,
    combine,
    comparing,
    diagnostic,
    estimates,
    meta,
    partition,
    specimens,
    update,
)
from bayes_batch.report.sample import Sample
from bayes_batch.report.summary import FIRST_PROBLEMS, TableSummary
from bayes_batch.rows.balance import Fate
from bayes_batch.spec.request import FOUR_CELLS
from bayes_batch.spec.shape import Shape
from bayes_batch.tables.text import counted

# By analysis: its page, and the results that the page cannot do without.
_PAGES = {
    "diagnostic": (diagnostic.page, ("sensitivity_used", "specificity_used")),
    "combine": (combine.page, ("expected_tp", "expected_fp", "expected_fn")),
    "meta": (meta.page, ("sensitivity_used", "specificity_used", "studies")),
    "update": (update.page, ("posterior", "prior_used")),
    "partition": (partition.page, ("posterior",)),
    "rate": (estimates.of_rates, ("observed",)),
    "measurement": (estimates.of_measurements, ("posterior_mean", "posterior_sd")),
}
_MOST_NOTES = 3


@np.errstate(all="ignore")
def page_of(summary: TableSummary) -> Page:
    page = _of_the_results(summary)
    return replace(
        page,
        title=summary.table.title or page.title,
        answer=[*_alerts(summary), *page.answer],
        figures=[figure.shortened() for figure in page.figures if figure.has_points],
        assumed=[*_balance(summary), *page.assumed, *_assumed(summary)],
        left_out=[*page.left_out, *_left_out(summary)],
    )


def _of_the_results(summary: TableSummary) -> Page:
    table = summary.table
    page = Page(
        table.analysis.name.capitalize(),
        ["The results are on the Results sheet." if summary.computed else "No row could be computed."],
    )
    if not summary.kept:
        return page
    sample = Sample.of(summary)
    make, needed = _PAGES.get(table.analysis.name, (None, ()))
    if table.shape in (Shape.SPECIMENS, Shape.SCORES) and all(name in sample for name in FOUR_CELLS):
        page = comparing.added_to(specimens.page(sample), sample, summary)
    elif make and all(name in sample for name in needed):
        page = make(sample)
    return acceptance.added_to(page, sample) if table.analysis.criteria and "accepted" in sample else page


def _alerts(summary: TableSummary) -> Iterator[str]:
    if summary.table.skips_errors and (errors := summary.balance.fates[Fate.ERROR]):
        yield f"{counted(errors, 'row')} with an error {'is' if errors == 1 else 'are'} left out of all this."
    for raised in (each for each in summary.alerts if each.count):
        named = wording.some(list(dict.fromkeys(raised.subjects)), 3)
        which = named if raised.count == len(raised.subjects) else counted(raised.count, "row")
        yield f"Alert: {raised.alert.in_words} for {which}."
    if summary.too_old:
        yield f"Alert: {summary.too_old}"


def _balance(summary: TableSummary) -> list[str]:
    return list(filter(None, [" ".join(balance.in_words(summary)), *summary.balance.differing_totals[:3]]))


def _assumed(summary: TableSummary) -> Iterator[str]:
    if summary.table.has_codes:  # the user had to tell what some words mean
        yield from (f"Under {each.header}, {each.meanings}." for each in summary.table.inputs if each.meanings)
    yield from _facts(summary, leaves_out=False)
    if 0 < len(summary.remarks) <= _MOST_NOTES:
        yield from (_said_once(remark, list(dict.fromkeys(each))) for remark, each in summary.remarks.items())
    elif warnings := summary.counts["warning"]:
        yield (
            f"{counted(warnings, 'row')} with a warning count like the others. "
            "The Problems sheet says what each warning is."
        )


def _left_out(summary: TableSummary) -> Iterator[str]:
    yield from _facts(summary, leaves_out=True)
    if errors := summary.counts["error"]:
        names = list(dict.fromkeys(summary.first_labels["error"]))
        which = f"{wording.some(names)}{' and others' if errors > FIRST_PROBLEMS else ''}"
        yield f"{counted(errors, 'row')} could not be computed: {which}. The Problems sheet says why."
    if skipped := summary.counts["skipped"]:
        which = wording.some(summary.first_labels["skipped"]) if skipped <= 3 else counted(skipped, "row")
        yield f"Headings and totals are skipped: {which}."


def _facts(summary: TableSummary, leaves_out: bool) -> Iterator[str]:
    """Return the notices without their advice: those that tell of something left out, or the others."""
    return filter(None, (fact_of(each) for each in summary.notices if getattr(each, "leaves_out", False) == leaves_out))


def _said_once(remark: str, subjects: Sequence[str]) -> str:
    first, *others = subjects
    rest = wording.some([each.replace("The ", "the ", 1) for each in others])
    return f"{first} {remark}" + (f" The same holds for {rest}." if rest else "")
