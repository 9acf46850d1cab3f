"""A test's accuracy, which several analyses share: the ways to give it, and the limits of its ratios."""

from dataclasses import dataclass

import numpy as np

from bayes_batch.analyses.proportions import Proportion, counted, stated
from bayes_batch.formulas import intervals
from bayes_batch.formulas.mover import Term
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.numbers import RowNumbers
from bayes_batch.spec.columns import Column, Form, Fractions, Input, Kind, NamedNumbers, UsualSize, at_most
from bayes_batch.tables.arrays import Floats, Integers, Mask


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
LR_POSITIVE = Column("lr_positive", Kind.RATIO, "The likelihood ratio of a positive result.", published=True)
LR_NEGATIVE = Column("lr_negative", Kind.RATIO, "The likelihood ratio of a negative result.", published=True)
RATIOS = Input.of(LR_POSITIVE, LR_NEGATIVE)

NO_SUCH_TEST = Rule(
    "no-such-test",
    "Two likelihood ratios do not lie on either side of 1, as those of any test do.",
    "{cell} has likelihood ratios that no test can have: one must be above 1, and the other below.",
)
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


def _rate_input(rate: Column, opposite: Column, hit: Column, miss: Column, total: Column) -> Input:
    totals = (DISEASED, HEALTHY)
    forms = (
        Form((hit, miss), lambda n: counted(n[hit.name], n[hit.name] + n[miss.name])),
        Form((hit, total), lambda n: counted(n[hit.name], n[total.name]), (at_most(hit, total),)),
        Form((miss, total), lambda n: counted(n[total.name] - n[miss.name], n[total.name]), (at_most(miss, total),)),
        Form((rate,), lambda n: _among_its_total(n, rate.name, total, flipped=False), consults=totals),
        Form((opposite,), lambda n: _among_its_total(n, opposite.name, total, flipped=True), consults=totals),
    )
    return Input(rate.name, forms, Kind.PROBABILITY)


ACCURACY = (_rate_input(SENSITIVITY, FNR, TP, FN, DISEASED), _rate_input(SPECIFICITY, FPR, TN, FP, HEALTHY))


def read(rows: CheckedRows, need: Input) -> tuple[Proportion, Floats]:
    """Return a sensitivity or a specificity, and the part of its study that it is of: a count, or else a share."""
    figures = resolve_input(rows, need)
    known = {
        name: values for name, values in figures.items() if rows.layout.is_counted or name not in ("hits", "total")
    }
    return Proportion.of(figures.like(known)), figures["total"]


METHODS = (None, "limits", "score", "logit", "mover", "delta")
_FORMULAS = {"score": intervals.koopman, "logit": intervals.log_ratio}
_FORMULAS_TRIED = {"score": ("score",), "logit": ("score", "logit")}  # the last one that is defined in a row serves


@dataclass(frozen=True)
class Ratio:
    """The log of a likelihood ratio, and how each row's limits were found."""

    log: Term
    method: Integers  # among `METHODS`

    @classmethod
    def by(cls, log: Term, method: str) -> "Ratio":
        return cls(log, np.where(log.is_exact | np.isnan(log.below + log.above), 0, METHODS.index(method)))

    def __getitem__(self, rows: slice | Integers) -> "Ratio":
        return Ratio(self.log[rows], self.method[rows])

    def where(self, rows: Mask, otherwise: "Ratio") -> "Ratio":
        return Ratio(self.log.where(rows, otherwise.log), np.where(rows, self.method, otherwise.method))

    @classmethod
    def of(cls, above: Proportion, below: Proportion, level: float, method: str = "score") -> "Ratio":
        """Return the ratio of two proportions that have their limits at that level."""
        low, high = above.low / below.high, above.high / below.low
        used = np.where(np.isnan(low + high) | (above.is_exact & below.is_exact), 0, METHODS.index("limits"))
        both = above.is_counted & below.is_counted
        if both.any():
            for name in _FORMULAS_TRIED.get(method, ()):
                limits = _FORMULAS[name](above.hits, above.total, below.hits, below.total, level)
                found = both & ~np.isnan(limits[0])
                low, high = limits if found.all() else np.where(found, limits, (low, high))
                used[found] = METHODS.index(name)
        return cls(Term.of_log(low, above.centre / below.centre, high), used)


@dataclass(frozen=True)
class Accuracy:
    sensitivity: Proportion
    specificity: Proportion
    ill: Floats  # how many of its study had the condition, or what share. NaN where there is no study
    well: Floats
    ratios: tuple[Ratio, Ratio] | None = None  # positive and negative, where their limits are found in another way
    is_chosen: bool = True  # False at every cut-off that there is, where a useless one is no surprise

    def __getitem__(self, rows: slice | Integers) -> "Accuracy":
        ratios = self.ratios and (self.ratios[0][rows], self.ratios[1][rows])
        return Accuracy(self.sensitivity[rows], self.specificity[rows], self.ill[rows], self.well[rows], ratios)


def of_rows(rows: CheckedRows) -> Accuracy:
    sensitivity, ill = read(rows, ACCURACY[0])
    specificity, well = read(rows, ACCURACY[1])
    return Accuracy(sensitivity, specificity, ill, well)


def of_counts(tp: Floats, fn: Floats, fp: Floats, tn: Floats) -> Accuracy:
    sensitivity = Proportion.of(RowNumbers(counted(tp, tp + fn), len(tp)))
    specificity = Proportion.of(RowNumbers(counted(tn, tn + fp), len(tn)))
    return Accuracy(sensitivity, specificity, tp + fn, tn + fp)


def of_ratios(rows: CheckedRows, level: float) -> Accuracy:
    """Return the one accuracy that has both likelihood ratios. Their intervals give it none of its own."""
    given = resolve_input(rows, RATIOS)
    positive, negative = given["lr_positive"], given["lr_negative"]
    unknown = np.broadcast_to(np.nan, len(rows))
    rows.add(NO_SUCH_TEST, rows.sound & ~((positive - 1) * (negative - 1) < 0))
    fpr = (1 - negative) / (positive - negative)
    fnr = negative * (1 - fpr)
    ratios = [Ratio.by(stated_ratio(rows, column.name, level), "limits") for column in (LR_POSITIVE, LR_NEGATIVE)]
    unsure = np.where(ratios[0].log.is_exact & ratios[1].log.is_exact, np.nan, 0)
    sensitivity, specificity = (
        Proportion(1 - each, each, unknown, unknown, unknown, unknown, unsure) for each in (fnr, fpr)
    )
    return Accuracy(sensitivity, specificity, unknown, unknown, (ratios[0], ratios[1]))


def warn_if_overconfident(rows: CheckedRows, test: Accuracy) -> None:
    if (perfect := rows.sound & (test.specificity.opposite == 0)).any():
        bare = perfect & ~test.specificity.is_counted & ~(test.specificity.level > 0)
        rows.add(OVERCONFIDENT, bare, rows.column_of("specificity"), name="specificity", claim="a PPV of 100%")


def stated_ratio(rows: CheckedRows, name: str, level: float) -> Term:
    """Return the log of the product of an input's columns of ratios, of which an empty one counts as 1."""
    total = Term(*np.zeros((3, len(rows))))
    earlier: list[Term] = []
    for piece in rows.pieces(name):
        reading = rows.parsed[piece]
        ratio = np.nan_to_num(reading.numbers, nan=1, posinf=np.inf)
        published = reading.detail("level")
        is_bare, is_usable = np.isnan(published), np.isclose(published, level)
        low = np.where(is_bare, ratio, np.where(is_usable, reading.detail("low"), np.nan))
        high = np.where(is_bare, ratio, np.where(is_usable, reading.detail("high"), np.nan))
        term = Term.of_log(low, ratio, high)
        repeats = sum((each.centre == term.centre) & (each.below == term.below) for each in earlier)
        total += term.repeated(repeats)
        earlier.append(term)
    return total
