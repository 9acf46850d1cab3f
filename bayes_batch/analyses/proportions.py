"""A probability with what is known of its error."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from bayes_batch.formulas import intervals
from bayes_batch.formulas.arithmetic import complement
from bayes_batch.formulas.intervals import Limits
from bayes_batch.formulas.mover import Term
from bayes_batch.messages import VALUE, advised, option
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.recorder import figure
from bayes_batch.spec.columns import NamedNumbers
from bayes_batch.tables.arrays import Floats, Integers, Mask

METHODS = {"wilson": intervals.wilson, "exact": intervals.clopper_pearson}

OTHER_LEVEL = Rule(
    "other-level",
    "A published interval has another level than the one asked for.",
    advised(
        "{cell} has a {published} interval, which cannot serve at another level.",
        "Pass ",
        option(level=VALUE),
        " with that level to use it.",
    ),
    Status.WARNING,
)


@dataclass(frozen=True)
class Proportion:
    """A probability in each row. Its counts, and its published interval, are NaN where the row gives none."""

    value: Floats
    opposite: Floats  # 1 - value, with all its digits
    hits: Floats
    total: Floats
    low: Floats
    high: Floats
    level: Floats  # of the interval. It is 0 for one that was given and cannot be used

    @classmethod
    def of(cls, figures: NamedNumbers) -> "Proportion":
        return cls(*(figures[field.name] for field in fields(cls)))

    def __getitem__(self, rows: slice | Integers) -> "Proportion":
        return Proportion(*(getattr(self, field.name)[rows] for field in fields(self)))

    def where(self, rows: Mask, otherwise: "Proportion") -> "Proportion":
        return Proportion(
            *(np.where(rows, getattr(self, each.name), getattr(otherwise, each.name)) for each in fields(self))
        )

    def flipped(self) -> "Proportion":
        return Proportion(
            self.opposite, self.value, self.total - self.hits, self.total, 1 - self.high, 1 - self.low, self.level
        )

    @cached_property
    def is_counted(self) -> Mask:
        return self.total > 0

    @cached_property
    def is_exact(self) -> Mask:
        return np.isnan(self.total) & np.isnan(self.level)

    @cached_property
    def size(self) -> Floats:
        """Return how many it was found among: its total, or the one that would give its interval, or infinity."""
        size = np.where(self.is_exact, np.inf, self.total)
        if (published := np.isnan(size)).any():
            size[published] = intervals.size_behind(self.low[published], self.high[published], self.level[published])
        return size

    def at(self, level: float, method: str = "wilson") -> "Proportion":
        """Return it with limits at that level: from its counts, as published, or its own value where it is exact."""
        if self.is_exact.all():
            return replace(self, low=self.value, high=self.value)
        if (has_counts := ~np.isnan(self.total)).all():
            low, high = METHODS[method](self.hits, self.total, level)
            return replace(self, low=low, high=high)
        published = np.isclose(self.level, level)
        low, high = (
            np.where(self.is_exact, self.value, np.where(published, each, np.nan)) for each in (self.low, self.high)
        )
        if has_counts.any():
            low, high = np.where(has_counts, METHODS[method](self.hits, self.total, level), (low, high))
        return replace(self, low=low, high=high)

    @property
    def limits(self) -> Limits:
        """Return the limits to report, which an exact value does not have."""
        return empty_where(self.is_exact, (self.low, self.high))

    @property
    def centre(self) -> Floats:
        """Return the value, kept half a count from 0 and 1."""
        return self.value.clip(0.5 / self.size, 1 - 0.5 / self.size)

    @property
    def log(self) -> Term:
        """Return it as a factor of a product. A centre below 1, where all were hits, would cost coverage."""
        return Term.of_log(self.low, np.maximum(self.value, 0.5 / self.size), self.high)

    @property
    def logit(self) -> Term:
        if self.is_exact.all():
            return Term(np.log(self.value / (1 - self.value)), *np.zeros((2, len(self.value))))
        return Term.of_log(*(each / (1 - each) for each in (self.low, self.centre, self.high)))


def empty_where(exact: Mask, limits: Limits) -> Limits:
    return (np.where(exact, np.nan, limits[0]), np.where(exact, np.nan, limits[1])) if exact.any() else limits


def counted(hits: Floats, total: Floats) -> NamedNumbers:
    return {"value": hits / total, "opposite": (total - hits) / total, "hits": hits, "total": total}


def stated(given: NamedNumbers, name: str, flipped: bool = False) -> NamedNumbers:
    """Return the figures of a column of probabilities, or with `flipped` those of 1 less each."""
    rate = given[name]
    figures = (
        {"value": complement(rate), "opposite": rate} if flipped else {"value": rate, "opposite": complement(rate)}
    )
    if f"{name}.hits" in given:
        hits, total = given[f"{name}.hits"], given[f"{name}.total"]
        from_counts = counted(total - hits if flipped else hits, total)
        figures = {key: np.where(np.isnan(hits), figures.get(key, np.nan), from_counts[key]) for key in from_counts}
    if f"{name}.level" in given:
        low, high = given[f"{name}.low"], given[f"{name}.high"]
        figures |= {"low": 1 - high, "high": 1 - low} if flipped else {"low": low, "high": high}
        figures["level"] = given[f"{name}.level"]
    return figures


def in_column(rows: CheckedRows, name: str) -> Proportion:
    given = rows.given
    return Proportion.of(given.like(stated(given, name)))


def warn_of_other_levels(rows: CheckedRows, level: float) -> None:
    for name, reading in rows.parsed.items():
        if "level" in reading.details:
            published = reading.details["level"]
            other = (published > 0) & (np.abs(published - level) > 1e-9) & np.isnan(reading.detail("total"))
            rows.add(OTHER_LEVEL, other, rows.column_of(name), published=figure(published, percent=True))
