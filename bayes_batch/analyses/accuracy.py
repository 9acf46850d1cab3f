"""A test's accuracy, which several analyses share: the ways to give it, and the limits of its ratios."""

from dataclasses import dataclass

import numpy as np

from bayes_batch.analyses.proportions import Proportion, counted, stated
from bayes_batch.formulas import intervals
from bayes_batch.formulas.mover import Term
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.forms import resolve_input
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.spec.columns import Column, Form, Fractions, Input, Kind, NamedNumbers, UsualSize, at_most
from bayes_batch.tables.arrays import Floats, Integers


def _rate(name: str, what: str, usual_size: UsualSize = UsualSize.ANY, count: tuple[str, ...] = ()) -> Column:
    return Column(
        name,
        Kind.PROBABILITY,
        what,
        entries_with_unit=count,
        usual_size=usual_size,
        published=True,
        fractions=Fractions.COUNTS,
    )


SENSITIVITY = _rate("sensitivity", "The chance of a positive result in those with the condition.", UsualSize.ACCURACY)
SPECIFICITY = _rate(
    "specificity", "The chance of a negative result in those without the condition.", UsualSize.ACCURACY
)
FNR = _rate("fnr", "The false negative rate, 1 - sensitivity.", count=("fn",))
FPR = _rate("fpr", "The false positive rate, 1 - specificity.", count=("fp",))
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
OVERCONFIDENT = Rule(
    "overconfident",
    "A sensitivity or specificity of exactly 100%, with no counts or interval, makes a result certain.",
    "{cell} gives a {name} of exactly 100% without counts, so {claim} is overconfident. "
    "Give the counts, as in 80/80, to get an interval.",
    Status.WARNING,
)


def _among_its_total(given: NamedNumbers, name: str, total: Column, flipped: bool) -> NamedNumbers:
    """Return a rate's figures. Beside both totals, one that has no counts or interval of its own is of its total."""
    figures = dict(stated(given, name, flipped))
    if DISEASED.name in given and HEALTHY.name in given:
        bare = np.isnan(figures.get("total", np.nan)) & ~(figures.get("level", np.nan) > np.zeros(1))
        among = bare & (given[DISEASED.name] > 0) & (given[HEALTHY.name] > 0)
        for key, values in (("hits", figures["value"] * given[total.name]), ("total", given[total.name])):
            figures[key] = np.where(among, values, figures.get(key, np.nan))
    return figures


def _need(rate: Column, opposite: Column, hit: Column, miss: Column, total: Column) -> Input:
    totals = (DISEASED, HEALTHY)
    forms = (
        Form((hit, miss), lambda n: counted(n[hit.name], n[hit.name] + n[miss.name])),
        Form((hit, total), lambda n: counted(n[hit.name], n[total.name]), (at_most(hit, total),)),
        Form((miss, total), lambda n: counted(n[total.name] - n[miss.name], n[total.name]), (at_most(miss, total),)),
        Form((rate,), lambda n: _among_its_total(n, rate.name, total, flipped=False), consults=totals),
        Form((opposite,), lambda n: _among_its_total(n, opposite.name, total, flipped=True), consults=totals),
    )
    return Input(rate.name, forms, Kind.PROBABILITY)


ACCURACY = (_need(SENSITIVITY, FNR, TP, FN, DISEASED), _need(SPECIFICITY, FPR, TN, FP, HEALTHY))


def read(rows: CheckedRows, need: Input) -> tuple[Proportion, Floats]:
    """Return a sensitivity or a specificity, and the part of its study that it is of: a count, or else a share."""
    figures = resolve_input(rows, need)
    known = {
        name: values for name, values in figures.items() if rows.layout.is_counted or name not in ("hits", "total")
    }
    return Proportion.of(figures.like(known)), figures["total"]


METHODS = (None, "limits", "score", "logit")


@dataclass(frozen=True)
class Ratio:
    """The log of a likelihood ratio, and how each row's limits were found."""

    log: Term
    method: Integers  # among `METHODS`

    @classmethod
    def of(cls, above: Proportion, below: Proportion, level: float, method: str = "score") -> "Ratio":
        """Return the ratio of two proportions that have their limits at that level."""
        low, high = above.low / below.high, above.high / below.low
        used = np.where(np.isnan(low + high) | (above.is_exact & below.is_exact), 0, METHODS.index("limits"))
        both = above.is_counted & below.is_counted
        for name in {"score": ["score"], "logit": ["score", "logit"]}.get(method, []) if both.any() else []:
            formula = intervals.koopman if name == "score" else intervals.log_ratio
            limits = formula(above.hits, above.total, below.hits, below.total, level)
            found = both & ~np.isnan(limits[0])
            low, high = np.where(found, limits, (low, high))
            used[found] = METHODS.index(name)
        return cls(Term.of_log(low, above.centre / below.centre, high), used)
