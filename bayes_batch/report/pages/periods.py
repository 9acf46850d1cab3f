"""What a partition's periods add to its page: the rates over time, with their control limits."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.partition import intervals
from bayes_batch.analyses.partition.analysis import Partition
from bayes_batch.engine.selector import AnalysisSelector
from bayes_batch.formulas.dispersion import trend
from bayes_batch.report import wording
from bayes_batch.report.figures import GREY, RED, Axis, Figure, Series
from bayes_batch.report.page import Page
from bayes_batch.report.pages import defect_types
from bayes_batch.report.sample import Sample
from bayes_batch.report.summary import TableSummary
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.tables.arrays import Floats
from bayes_batch.tables.block import Addresses, Block, Origin
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table, TableColumn

_MOST_PERIODS, _MOST_CHARTS = 40, 4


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
        rate = self.sample["likelihood_used"]
        return np.where(rate > 0, np.rint(self.sample["defects_total"] / rate), self.sample["output_total"])

    @property
    def can_be_summed(self) -> bool:
        return (
            "p_worse" in self.sample
            and self.sample.is_whole
            and bool(np.isfinite(self.sizes + self.sample["output_total"]).all())
        )

    def overall(self) -> Sample:
        """Return the sources over all the periods, taken as the rows of a log. Failing that, the latest period."""
        sample, table = self.sample, self.sample.table
        if not self.can_be_summed:
            names = sample.texts(self.column)
            return replace(latest := sample.take(np.flatnonzero(np.array(names) == names[-1])), computed=len(latest))
        indexes = [*self.others, table.names[-1]]
        keys = [f"key {number}" for number in range(len(self.others))]
        counts = {"output": sample["output_total"], "inspected": self.sizes, "defects": sample["defects_total"]}
        headers, origin = [*keys, "source", *counts], Origin()
        block = Block(
            (*map(sample.block.cells, indexes), *map(pa.array, counts.values())),
            Addresses.of(pd.RangeIndex(len(sample)), origin),
        )
        log = Table.whole([TableColumn(header, origin) for header in headers], block)
        kinds = defect_types.column_of(sample)
        analysis = Partition(by=keys, ungrouped=not keys, level=table.analysis.level)
        pooled = Sample.of(TableSummary.of_whole(AnalysisSelector((analysis,), ReadingOptions()).plan(log).run(log)))
        compared = [
            pa.array(pooled.texts(at)).dictionary_encode() for at, index in enumerate(self.others) if index != kinds
        ]
        verdicts = intervals.verdicts(
            pooled["p_worse"], Groups.of(compared, len(pooled)), analysis.confidence
        ).to_numpy(zero_copy_only=False)
        own = pooled.block.rearranged(
            [indexes.index(index) if index in indexes else None for index in range(len(table.columns))]
        )
        return replace(
            pooled, table=replace(table, keys=self.others), block=own, values=pooled.values | {"is_worse": verdicts}
        )

    def added_to(self, page: Page) -> Page:
        sample, sizes = self.sample, self.sizes
        period = np.array(sample.texts(self.column))
        rate = sample["likelihood_used"]
        low = sample["control_low"]
        high = sample["control_high"]
        span = f"{period[0]} to {period[-1]}" if period[0] != period[-1] else period[0]
        page = replace(page, title=f"{page.title}, {span if self.can_be_summed else period[-1]}")
        if "likelihood_used" not in sample:
            return page
        sources, others = sample.joined(sample.table.names[-1:]), sample.joined(self.others)
        names = np.array(
            [f"{source} ({other})" if other else source for source, other in zip(sources, others, strict=True)]
        )
        series = pd.Series(np.arange(len(sample)))[sizes != 0].groupby(names[sizes != 0], sort=False)
        rows_of = {str(name): each.to_numpy() for name, each in series}
        above = rate > high
        below = rate < low
        threshold = (1 - sample.table.analysis.confidence) / len(rows_of)
        rising = [
            name
            for name, rows in rows_of.items()
            if "p_worse" in sample and trend(sample["defects_total"][rows], sizes[rows]) < threshold
        ]
        told = [f"The rate is rising beyond chance for {wording.some(rising, 4)}."] if rising else []
        if not rising and "p_worse" in sample and len(set(period)) >= 4:
            told = ["No rate is rising beyond chance."]
        for words, outside in (("Above", above), ("Below", below)):
            if named := [
                f"{name} in {wording.some(list(period[rows][outside[rows]])[::-1], 3)}"
                for name, rows in rows_of.items()
                if outside[rows].any()
            ]:
                told.append(
                    f"{words} its control limits: "
                    f"{'; '.join(named[:4])}{f'; and {len(named) - 4} more' if named[4:] else ''}."
                )
        if "control_low" in sample and not (above | below).any():
            told.append("No period is outside its control limits.")
        ranked = sorted(
            rows_of,
            key=lambda name: (
                name not in rising,
                not above[rows_of[name]][-1],
                not above[rows_of[name]].any() or bool(self.others),  # among many series, some pass them by chance
                -np.nansum(sample["defects_total"][rows_of[name]]),
            ),
        )
        charted = {
            name: rows_of[name][-_MOST_PERIODS:]
            for name in ranked[: _MOST_CHARTS // 2 if self.others else _MOST_CHARTS]
        }
        axis = Axis.around("Rate", *(each[rows] for rows in charted.values() for each in (rate, high)), is_percent=True)
        figures = []
        for number, (name, rows) in enumerate(charted.items(), 1):
            lines = [
                Series("Rate", "line", rate[rows]),
                Series("Control limits", "line", high[rows], GREY, style=1),
                Series("Lower control limit", "line", low[rows], GREY, style=1, in_legend=False),
                Series("Outside them", "points", np.where((above | below)[rows], rate[rows], np.nan), RED, style=1),
            ]
            figures.append(
                Figure(
                    f"periods-{number}",
                    f"{wording.shortened(name, 34)}: rate by period",
                    axis,
                    [each for each in lines if not np.isnan(each.values).all()],
                    columns=list(period[rows]),
                )
            )
        left_out = (
            [
                f"Of {len(rows_of):,} series over time, the charts show those that rise, "
                "are above their limits or have most defects."
            ]
            if len(rows_of) > len(charted)
            else []
        )
        left_out += [f"The charts show the latest {_MOST_PERIODS} periods."] if len(set(period)) > _MOST_PERIODS else []
        return replace(
            page, answer=[*page.answer, " ".join(told)], figures=[*page.figures, *figures], left_out=left_out
        )
