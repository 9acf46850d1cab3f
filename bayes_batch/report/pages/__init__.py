"""Each analysis's page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_batch.engine.analysed import AnalysedTable
from bayes_batch.report import balance, wording
from bayes_batch.report.alerts import Raised
from bayes_batch.report.page import Page
from bayes_batch.report.pages import combine, diagnostic, estimates, meta, partition, specimens, update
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
    table, notes = summary.table, []
    make, needed = _PAGES.get(table.analysis.name, (None, ()))
    page = Page(
        table.analysis.name.capitalize(),
        ["The results are on the Results sheet." if summary.computed else "No row could be computed."],
    )
    if summary.kept:
        sample = Sample.of(summary)
        notes = list(dict.fromkeys(sample.notes.drop_null()[:100].to_pylist()))
        if table.shape in (Shape.SPECIMENS, Shape.SCORES) and all(name in sample for name in FOUR_CELLS):
            page = specimens.page(sample)
        elif make and all(name in sample for name in needed):
            page = make(sample)
        page = replace(page, figures=[figure for figure in page.figures if figure.has_points])
    notices = list(filter(None, map(_without_options, summary.notices)))
    left_out = [each for each in notices if re.search("left out|skipped|passed over|is not used|has no rows", each)]
    books = list(filter(None, [" ".join(balance.in_words(summary)), *summary.balance.differing_totals[:3]]))
    assumed = [*books, *page.assumed, *_meanings(table), *(each for each in notices if each not in left_out)]
    assumed = [each for each in assumed if "counted as invalid" not in each]  # of which the page itself tells
    if 0 < len(notes := _merged(notes)) <= _MOST_NOTES:
        assumed += filter(None, map(_without_options, notes))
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
    if table.skips_errors and (errors := summary.balance.fates[Fate.ERROR]):
        alerts.insert(
            0, f"{counted(errors, 'row')} with an error {'is' if errors == 1 else 'are'} left out of all this."
        )
    return replace(page, answer=[*alerts, *page.answer], assumed=assumed, left_out=[*page.left_out, *left_out])


def _alert(raised: Raised) -> str:
    labels = list(dict.fromkeys(filter(None, (row["label"] for row in raised.rows))))
    which = wording.some(labels, 3) if labels and raised.count == len(raised.rows) else counted(raised.count, "row")
    return f"Alert: {raised.alert.in_words} for {which}."


def _meanings(table: AnalysedTable) -> list[str]:
    """Say what the words in the cells were taken for, where the user had to tell."""
    is_told = any(each.startswith("--code") for each in table.options)
    return [f"Under {each.header}, {each.meanings}." for each in table.inputs if is_told and each.meanings]


def _merged(notes: Sequence[str]) -> list[str]:
    """Say once what several groups have in common."""
    groups = defaultdict[str, list[str]](list)
    for note in (each for joined in notes for each in re.split(r'(?<=\.) (?=The group ")', joined)):
        found = re.fullmatch(r'The group (".*?") (has .*)', note)
        groups[found[2] if found else note] += [found[1]] if found else []
    return [
        f"{'Each of the groups' if names[1:] else 'The group'} {wording.some(names)} {rest}" if names else rest
        for rest, names in groups.items()
    ]


def _without_options(message: str) -> str:
    """Return a message without the sentences that advise whoever runs the program."""
    sentences = re.split(r"(?<=[.?]) (?=[A-Z\d\"-]|[a-z_]+=)(?=([^\"]*\"[^\"]*\")*[^\"]*$)", message)[::2]
    return " ".join(
        each
        for each in sentences
        if not re.search(r"(?<!\w)--[a-z]|\b[a-z_]+=|\b[a-z]+_[a-z]+, because|Delete them", each)
    )
