"""The page of hypotheses: the classical Bayes table."""

import re
from dataclasses import replace

import numpy as np

from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import BLUE, GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import Sample
from bayes_batch.spec import vocabulary
from bayes_batch.spec.request import UNNAMED_SOURCE
from bayes_batch.tables.text import quoted

_SIDE_BY_SIDE = 5


def page(sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    rows, chosen = sample.highest(sample["posterior"], "highest posterior")
    shown = sample.take(rows) if chosen else sample
    asked = _asked_about(shown)
    told = [_sentence(shown, row) for row in asked[:3]]
    if len(shown) > 2 and len(asked) == 1:
        told.append("It is the likeliest.")
        if asked != [0]:  # people put first the one that they care about
            told.append(_sentence(shown, 0))
    assumed = ["Exactly one of the hypotheses holds."]
    if len(_evidence(sample)) > 1:
        assumed.append("The pieces of evidence are independent under each hypothesis.")
    figures = [_before_and_after(shown)] if len(shown) > 2 * len(asked) else []
    return Page("How likely each hypothesis is", told, [_table(shown, chosen)], figures, assumed)


def _evidence(sample: Sample) -> list[int]:
    """Return the columns of the findings."""
    table = sample.table
    return [
        table.headers.index(each.header)
        for each in table.inputs
        if re.fullmatch(r"(defect_rate|further evidence)( \d+)?", each.name) and each.header in table.headers
    ]


def _table(shown: Sample, chosen: str) -> PageTable:
    evidence, is_few = _evidence(shown), len(shown) <= _SIDE_BY_SIDE
    heading = "" if shown.heading == UNNAMED_SOURCE else shown.heading
    columns = {heading: shown.labels, "Prior probability": wording.percents(shown["prior_used"])}
    if is_few and len(evidence) > 1:
        columns |= {shown.heading_of([at]): shown.texts(at) for at in evidence if not shown.table.columns[at].hidden}
    conditional = "Conditional, all evidence" if evidence[1:] else shown.heading_of(evidence)
    if not evidence[1:] and not any(each.is_a_finding for each in shown.table.inputs):
        conditional = "Conditional probability"
    columns |= {
        conditional: wording.percents(shown["likelihood_used"]),
        "Joint probability": wording.percents(shown["joint"]),
        "Posterior probability": shown.percents("posterior"),
    }
    caption = (
        f"{chosen}The joint is the prior times the conditional, and the posterior is its share of all the joints. "
        f"{shown.about_limits('posterior_low')}"
    )
    table = PageTable.of(columns, caption)
    return replace(table.on_its_side(), stressed=[len(table.headers) - 2]) if is_few else table


def _before_and_after(shown: Sample) -> Figure:
    series = [
        Series(name, "bars", shown[result], colour, texts=wording.percents(shown[result]))
        for name, result, colour in (("Before", "prior_used", GREY), ("After the evidence", "posterior", BLUE))
    ]
    axis = Axis.around("", shown["prior_used"], shown["posterior"], is_percent=True)
    return Figure(
        "probability", "The probability before and after the evidence", axis, series, rows=shown.labels, is_wide=True
    )


_NEGATIONS = frozenset(vocabulary.HEADERS["negations"])


def _asked_about(sample: Sample) -> list[int]:
    """Return one hypothesis of each group: the likeliest of many, and of two the one that is no negation."""
    groups, names = np.array(sample.joined(sample.table.keys)), sample.sources.labels
    negated = np.array([not _NEGATIONS.isdisjoint(re.findall(r"\w+", name.casefold())) for name in names])
    return [
        int(rows[np.argmin(negated[rows]) if len(rows) == 2 else np.argmax(np.nan_to_num(sample["posterior"][rows]))])
        for rows in (np.flatnonzero(groups == group) for group in dict.fromkeys(groups))
    ]


def _sentence(shown: Sample, row: int) -> str:
    before, after = wording.percents(shown["prior_used"])[row], shown.percents("posterior")[row]
    posterior = shown["posterior"][row]
    one_in = f", or about 1 in {float(f'{1 / posterior:.3g}'):,.0f}" if 1e-12 < posterior < 0.34 else ""
    return f"Given the evidence, the probability of {quoted(shown.labels[row])} goes from {before} to {after}{one_in}."
