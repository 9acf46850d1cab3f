"""What a partition's periods add to its page: the rates over time, with their control limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_batch.analyses.overall import Course, course_of, of_all_periods
from bayes_batch.analyses.partition.control import BASELINE_PERIODS
from bayes_batch.report import wording
from bayes_batch.report.figures import GREY, RED, Axis, Figure, Series
from bayes_batch.report.page import Page
from bayes_batch.report.pages import defect_types
from bayes_batch.report.sample import Sample, as_arrays
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Mask

_MOST_PERIODS, _MOST_CHARTS = 40, 4


@dataclass(frozen=True)
class RateOverTime:
    name: str
    periods: NDArray[np.str_]
    rate: Floats
    low: Floats  # its control limits
    high: Floats
    defects: float  # in all periods
    course: Course
    is_provisional: bool  # whether its latest limits are from too few periods

    @property
    def is_rising(self) -> bool:
        return self.course.direction > 0

    @property
    def is_falling(self) -> bool:
        return self.course.direction < 0

    @property
    def named_since(self) -> str:
        since = self.course.since
        return self.name if since is None else f"{self.name} since about {self.periods[since]}"

    @property
    def above(self) -> Mask:
        return self.rate > self.high

    @property
    def below(self) -> Mask:
        return self.rate < self.low

    def urgency(self, among_many: bool) -> tuple[bool, bool, bool, float]:
        """Return its claim to a chart. Among many series, some pass their limits once by chance."""
        has_changed = self.is_falling or (bool(self.above.any()) and not among_many)
        return self.is_rising, bool(self.above[-1]), has_changed, self.defects

    def named_in(self, periods: Mask) -> str:
        return f"{self.name} in {wording.some(list(self.periods[periods])[::-1], 3)}"

    def chart(self, name: str, axis: Axis) -> Figure:
        latest = slice(-_MOST_PERIODS, None)
        outside = np.where(self.above | self.below, self.rate, np.nan)
        lines = [
            Series("Rate", "line", self.rate[latest]),
            Series("Control limits", "line", self.high[latest], GREY, style=1),
            Series("Lower control limit", "line", self.low[latest], GREY, style=1, in_legend=False),
            Series("Outside them", "points", outside[latest], RED, style=1),
        ]
        drawn = [each for each in lines if not np.isnan(each.values).all()]
        title = f"{wording.shortened(self.name, 34)}: rate by period"
        return Figure(name, title, axis, drawn, columns=list(self.periods[latest]))


@dataclass(frozen=True)
class Periods:
    sample: Sample
    column: int  # of the period
    others: tuple[int, ...]  # the other keys

    @classmethod
    def of(cls, sample: Sample) -> "Periods | None":
        table = sample.table
        if table.period is None:
            return None
        in_time_order = sample.take(np.argsort(sample.texts(table.period), kind="stable"))
        return cls(in_time_order, table.period, tuple(index for index in table.keys if index != table.period))

    @property
    def sizes(self) -> Floats:
        """Return how many parts each rate is of."""
        return self.sample["inspected_total" if "inspected_total" in self.sample else "output_total"]

    @cached_property
    def counts(self) -> dict[str, Floats]:
        """Return the counts of each row as a log has them, or none if the periods cannot be added up."""
        sample = self.sample
        found = {"defects": sample["defects_total"]}
        if "prior_used" in sample:
            found |= {"output": sample["output_total"], "inspected": self.sizes}
        is_counted = "posterior_low" in sample and sample.is_whole and np.isfinite(list(found.values())).all()
        return found if is_counted else {}

    def overall(self) -> Sample:
        """Return the sources over all the periods, taken as the rows of a log. Failing that, the latest period."""
        sample, table = self.sample, self.sample.table
        if not (counts := self.counts):
            names = sample.texts(self.column)
            return replace(latest := sample.where(np.array(names) == names[-1]), computed=len(latest))
        indexes = [*self.others, table.names[-1]]
        kinds = defect_types.column_of(sample)
        types = indexes.index(kinds) if kinds in self.others else None
        pooled = of_all_periods(
            table.analysis, list(map(sample.block.cells, indexes)), types, sample.block.cells(self.column), counts
        )
        own = pooled.block.rearranged(
            [indexes.index(index) if index in indexes else None for index in range(len(table.columns))]
        )
        found = Sample(replace(table, keys=self.others, period=None), own, as_arrays(pooled.values or {}), len(own))
        if sample.details is None:
            return found
        names = keys.names(own, [*sorted(self.others, key=lambda index: index != kinds), table.names[-1]]).to_pylist()
        within_products = sample.details.drop_duplicates("group").set_index("group").reindex(names)
        return replace(
            found, values=found.values | {str(name): each.to_numpy() for name, each in within_products.items()}
        )

    def added_to(self, page: Page) -> Page:
        periods = self.sample.texts(self.column)
        span = f"{periods[0]} to {periods[-1]}" if periods[0] != periods[-1] and self.counts else periods[-1]
        page = replace(page, title=f"{page.title}, {span}")
        if not self.counts and periods[0] != periods[-1]:
            page = replace(page, left_out=["The answer and the table are of the latest period alone."])
        if "likelihood_used" not in self.sample:
            return page
        every = self._series()
        ranked = sorted(every, key=lambda each: each.urgency(among_many=bool(self.others)), reverse=True)
        charted = ranked[: _MOST_CHARTS // 2 if self.others else _MOST_CHARTS]
        drawn = (values[-_MOST_PERIODS:] for each in charted for values in (each.rate, each.high))
        axis = Axis.around("Rate", *drawn, is_percent=True)
        figures = [each.chart(f"periods-{number}", axis) for number, each in enumerate(charted, 1)]
        left_out = list(page.left_out)
        if len(every) > len(charted):
            left_out.append(
                f"Of {len(every):,} series over time, the charts show those that rise or fall, "
                "are now above their limits or have most defects."
            )
        if len(set(periods)) > _MOST_PERIODS:
            left_out.append(f"The charts show the latest {_MOST_PERIODS} periods.")
        answer = [*page.answer, " ".join(self._answer(ranked))]
        return replace(page, answer=answer, figures=[*page.figures, *figures], left_out=left_out)

    def _series(self) -> list[RateOverTime]:
        """Return the rates of each source, apart for each of the other keys."""
        sample, sizes = self.sample, self.sizes
        sources, others = sample.sources.subjects, sample.labelled_by(self.others).subjects
        names = [f"{source} ({other})" if other else source for source, other in zip(sources, others, strict=True)]
        rows = np.flatnonzero(sizes != 0)
        rows_of = pd.Series(rows).groupby(np.array(names)[rows], sort=False)
        periods, defects = np.array(sample.texts(self.column)), sample["defects_total"]
        found = []
        for name, own in ((name, each.to_numpy()) for name, each in rows_of):
            course = Course(0, None, False)
            if "baseline_periods" in sample and np.isfinite(defects[own]).all():
                level = sample.table.analysis.confidence
                course = course_of(defects[own], sizes[own], sample["dispersion"][own], level, rows_of.ngroups)
            rate, low, high = (each[own] for each in sample.limits("likelihood_used", "control"))
            total = float(np.nansum(defects[own]))
            is_provisional = not sample["baseline_periods"][own[-1]] >= BASELINE_PERIODS
            found.append(RateOverTime(str(name), periods[own], rate, low, high, total, course, is_provisional))
        return found

    def _answer(self, every: Sequence[RateOverTime]) -> Iterator[str]:
        if rising := [each.named_since for each in every if each.is_rising]:
            yield f"The rate is rising beyond chance for {wording.some(rising, 4)}."
        elif unshown := [each.name for each in every if not each.course.could_show and not each.is_falling]:
            which = "any rate" if len(unshown) == len(every) else f"the rate of {wording.some(unshown, 3)}"
            yield f"There are too few periods, or too few defects in them, to tell whether {which} is rising."
        elif every:
            yield "No rate is rising beyond chance."
        if falling := [each.named_since for each in every if each.is_falling]:
            yield f"The rate is falling beyond chance for {wording.some(falling, 4)}."
        above = [each.named_in(each.above) for each in every if each.above.any()]
        below = [each.named_in(each.below) for each in every if each.below.any()]
        for side, named in (("Above", above), ("Below", below)):
            if named:
                more = f"; and {len(named) - 4} more" if len(named) > 4 else ""
                yield f"{side} its control limits: {'; '.join(named[:4])}{more}."
        if "control_low" in self.sample and any(each.is_provisional for each in every):
            yield f"Control limits from under {BASELINE_PERIODS} periods are provisional."
        elif "control_low" in self.sample and not above and not below:
            yield "No period is outside its control limits."
