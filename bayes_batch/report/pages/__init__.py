"""Each analysis's page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.messages import fact_of
from bayes_batch.report import balance, wording
from bayes_batch.report.alerts import Raised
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
    table = summary.table
    make, needed = _PAGES.get(table.analysis.name, (None, ()))
    page = Page(
        table.analysis.name.capitalize(),
        ["The results are on the Results sheet." if summary.computed else "No row could be computed."],
    )
    if summary.kept:
        sample = Sample.of(summary)
        if table.shape in (Shape.SPECIMENS, Shape.SCORES) and all(name in sample for name in FOUR_CELLS):
            page = comparing.added_to(specimens.page(sample), sample, summary)
        elif make and all(name in sample for name in needed):
            page = make(sample)
        if table.analysis.criteria and "accepted" in sample:
            page = acceptance.added_to(page, sample)
        page = replace(page, figures=[figure.shortened() for figure in page.figures if figure.has_points])
    facts = [(fact_of(each), getattr(each, "leaves_out", False)) for each in summary.notices]
    left_out = [fact for fact, leaves_out in facts if fact and leaves_out]
    books = list(filter(None, [" ".join(balance.in_words(summary)), *summary.balance.differing_totals[:3]]))
    assumed = [
        *books,
        *page.assumed,
        *_meanings(table),
        *(fact for fact, leaves_out in facts if fact and not leaves_out),
    ]
    if 0 < len(summary.remarks) <= _MOST_NOTES:
        assumed += (_said_once(remark, list(dict.fromkeys(each))) for remark, each in summary.remarks.items())
    elif warnings := summary.counts["warning"]:
        assumed.append(
            f"{counted(warnings, 'row')} with a warning count like the others. "
            "The Problems sheet says what each warning is."
        )
    if errors := summary.counts["error"]:
        names = list(dict.fromkeys(summary.first_labels["error"]))
        which = f"{wording.some(names)}{' and others' if errors > FIRST_PROBLEMS else ''}"
        left_out.append(f"{counted(errors, 'row')} could not be computed: {which}. The Problems sheet says why.")
    if skipped := summary.counts["skipped"]:
        left_out.append(
            "Headings and totals are skipped: "
            f"{wording.some(summary.first_labels['skipped'], 3) if skipped <= 3 else counted(skipped, 'row')}."
        )
    alerts = [_alert(each) for each in summary.alerts if each.count]
    alerts += [f"Alert: {summary.too_old}"] if summary.too_old else []
    if table.skips_errors and (errors := summary.balance.fates[Fate.ERROR]):
        alerts.insert(
            0, f"{counted(errors, 'row')} with an error {'is' if errors == 1 else 'are'} left out of all this."
        )
    return replace(
        page,
        title=table.title or page.title,
        answer=[*alerts, *page.answer],
        assumed=assumed,
        left_out=[*page.left_out, *left_out],
    )


def _alert(raised: Raised) -> str:
    labels = list(dict.fromkeys(filter(None, (row["label"] for row in raised.rows))))
    which = wording.some(labels, 3) if labels and raised.count == len(raised.rows) else counted(raised.count, "row")
    return f"Alert: {raised.alert.in_words} for {which}."


def _meanings(table: AnalysedTable) -> list[str]:
    """Say what the words in the cells were taken for, where the user had to tell."""
    return [f"Under {each.header}, {each.meanings}." for each in table.inputs if table.has_codes and each.meanings]


def _said_once(remark: str, subjects: Sequence[str]) -> str:
    first, *others = subjects
    rest = wording.some([each.replace("The ", "the ", 1) for each in others]) if others else ""
    return f"{first} {remark}" + (f" The same holds for {rest}." if rest else "")
