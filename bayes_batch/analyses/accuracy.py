"""The ways to give a test's accuracy, which several analyses share."""

from dataclasses import dataclass

import numpy as np

from bayes_batch.formulas.arithmetic import complement
from bayes_batch.inputs.columns import Column, Form, Kind, Need, Numbers, Scale, at_most
from bayes_batch.inputs.forms import meet
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.tables.arrays import Floats

SENSITIVITY = Column(
    "sensitivity",
    Kind.PROBABILITY,
    "The chance of a positive result in those with the condition.",
    scale=Scale.ACCURACY,
    published=True,
)
SPECIFICITY = Column(
    "specificity",
    Kind.PROBABILITY,
    "The chance of a negative result in those without the condition.",
    scale=Scale.ACCURACY,
    published=True,
)
FNR = Column("fnr", Kind.PROBABILITY, "The false negative rate, 1 - sensitivity.", entries_with_unit=("fn",))
FPR = Column("fpr", Kind.PROBABILITY, "The false positive rate, 1 - specificity.", entries_with_unit=("fp",))
TP = Column("tp", Kind.COUNT, "True positives: with the condition, test positive.")
FP = Column("fp", Kind.COUNT, "False positives: without the condition, test positive.")
FN = Column("fn", Kind.COUNT, "False negatives: with the condition, test negative.")
TN = Column("tn", Kind.COUNT, "True negatives: without the condition, test negative.")
DISEASED = Column("diseased", Kind.COUNT, "All with the condition, tp + fn.")
HEALTHY = Column("healthy", Kind.COUNT, "All without the condition, tn + fp.")

SWAPPED = Rule(
    "swapped",
    "Sensitivity and specificity sum to less than 100%.",
    "{cell} has a sensitivity and a specificity that sum to less than 100%, which is worse than chance. "
    "Are positive and negative swapped?",
    Status.WARNING,
)


@dataclass(frozen=True)
class Proportion:
    """A sensitivity or a specificity, with NaN for whatever a row does not give."""

    right: Floats
    wrong: Floats  # 1 - right, with all its digits
    hits: Floats
    total: Floats
    low: Floats  # the published interval
    high: Floats
    level: Floats
    weight: Floats  # its side's part of the study: the total, or a share where the cells are no counts

    @classmethod
    def of(cls, rows: Rows, need: Need) -> "Proportion":
        figures = meet(rows, need)
        hits, total = (figures[name if rows.layout.counted else "unknown"] for name in ("hits", "total"))
        low, high, level = (figures[name] for name in ("low", "high", "level"))
        return cls(figures["right"], figures["wrong"], hits, total, low, high, level, figures["total"])


def _counted(hits: Floats, total: Floats) -> Numbers:
    return {"right": hits / total, "wrong": (total - hits) / total, "hits": hits, "total": total}


def _stated(given: Numbers, name: str, wrong: bool) -> Numbers:
    rate = given[name]
    figures = {"right": complement(rate), "wrong": rate} if wrong else {"right": rate, "wrong": complement(rate)}
    if f"{name}.hits" in given:
        hits, total = given[f"{name}.hits"], given[f"{name}.total"]
        counted = _counted(total - hits if wrong else hits, total)
        figures = {key: np.where(np.isnan(hits), figures.get(key, np.nan), counted[key]) for key in counted}
    if f"{name}.low" in given and not wrong:
        figures |= {part: given[f"{name}.{part}"] for part in ("low", "high", "level")}
    return figures


def _need(rate: Column, opposite: Column, hit: Column, miss: Column, total: Column) -> Need:
    forms = (
        Form((hit, miss), lambda n: _counted(n[hit.name], n[hit.name] + n[miss.name])),
        Form((hit, total), lambda n: _counted(n[hit.name], n[total.name]), (at_most(hit, total),)),
        Form((miss, total), lambda n: _counted(n[total.name] - n[miss.name], n[total.name]), (at_most(miss, total),)),
        Form((rate,), lambda n: _stated(n, rate.name, wrong=False)),
        Form((opposite,), lambda n: _stated(n, opposite.name, wrong=True)),
    )
    return Need(rate.name, forms, Kind.PROBABILITY)


ACCURACY = (_need(SENSITIVITY, FNR, TP, FN, DISEASED), _need(SPECIFICITY, FPR, TN, FP, HEALTHY))
