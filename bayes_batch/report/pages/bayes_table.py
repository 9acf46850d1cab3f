"""The page of hypotheses: the classical Bayes table."""

from dataclasses import replace

import numpy as np

from bayes_batch.inputs.headers import anatomy, naming
from bayes_batch.inputs.headers.sideways import SOURCE
from bayes_batch.report import wording
from bayes_batch.report.figures import BLUE, GREY, Axis, Figure, Series
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import MOST_ROWS, Sample
from bayes_batch.tables.text import quoted

_SIDE_BY_SIDE = 5
_OF_HYPOTHESES = ("likelihood", "conditional", "hypothesis", "hypotheses", "hypothese", "prior", "priori", "cause")


def is_of_hypotheses(sample: Sample) -> bool:
    if "defects_total" in sample or sample.header("output"):
        return False
    headers = [each.header or "" for each in sample.table.inputs]
    return bool(sample.header("further evidence")) or any(
        naming.mentions(anatomy.read(each), _OF_HYPOTHESES) for each in headers
    )


def page(sample: Sample) -> Page:
    table = sample.table
    heading, labels = sample.labels()
    rows, chosen = (
        (np.arange(len(sample)), "")
        if len(sample) <= MOST_ROWS
        else sample.highest(sample["posterior"], "highest posterior")
    )
    shown = sample.take(rows)
    names = [labels[row] for row in rows]
    is_few = len(rows) <= _SIDE_BY_SIDE
    evidence = [
        each.header
        for each in table.inputs
        if each.name.startswith(("defect_rate", "further evidence"))
        and each.header in table.headers
        and not each.name.endswith(("_ci", "_low", "_high"))
    ]
    as_written = {
        wording.plain(each, ""): shown.texts(table.headers.index(each))
        for each in evidence
        if each and not table.columns[table.headers.index(each)].hidden
    }
    before, after = wording.risks(shown["prior_used"]), wording.risks(*shown.limits("posterior"))
    columns = {
        "" if heading == SOURCE else heading: names,
        "Prior probability": before,
        **(as_written if is_few and len(evidence) > 1 else {}),
        "Conditional probability, all evidence" if len(evidence) > 1 else "Conditional probability": wording.risks(
            shown["likelihood_used"]
        ),
        "Joint probability": wording.risks(shown["joint"]),
        "Posterior probability": after,
    }
    caption = (
        f"{chosen}The joint is the prior times the conditional, and the posterior is its share of all the joints. "
        f"{shown.about_limits('posterior_low')}"
    )
    bayes = PageTable.of(columns, caption)
    told = [_sentence(names[row], before[row], after[row], shown["posterior"][row]) for row in _asked_about(shown)[:3]]
    series = [
        Series(name, "bars", shown[result], colour, texts=wording.risks(shown[result]))
        for name, result, colour in (("Before", "prior_used", GREY), ("After the evidence", "posterior", BLUE))
    ]
    figure = Figure(
        "probability",
        "The probability before and after the evidence",
        Axis.around("", shown["prior_used"], shown["posterior"], is_percent=True),
        series,
        rows=names,
        is_wide=True,
    )
    assumed = [
        "Exactly one of the hypotheses holds.",
        *(["The pieces of evidence are independent under each hypothesis."] if len(evidence) > 1 else []),
    ]
    return Page(
        "How likely each hypothesis is",
        [*told, *(["It is the likeliest."] if len(shown) > 2 and len(told) == 1 else [])],
        [replace(bayes.on_its_side(), stressed=[len(bayes.headers) - 2]) if is_few else bayes],
        [figure],
        assumed,
    )


def _asked_about(sample: Sample) -> list[int]:
    """Return one hypothesis of each group: the likeliest of many, and of two the one that is no negation."""
    groups, names = np.array(sample.joined(sample.table.keys)), sample.joined(sample.table.names[-1:])
    negated = np.array([not anatomy.listed("negations").isdisjoint(anatomy.words_of(name)) for name in names])
    return [
        int(rows[np.argmin(negated[rows]) if len(rows) == 2 else np.argmax(np.nan_to_num(sample["posterior"][rows]))])
        for rows in (np.flatnonzero(groups == group) for group in dict.fromkeys(groups))
    ]


def _sentence(name: str, before: str, after: str, posterior: float) -> str:
    one_in = f", or about 1 in {1 / posterior:.0f}" if 0.01 <= posterior < 0.34 else ""
    return f"Given the evidence, the probability of {quoted(name)} goes from {before} to {after}{one_in}."
