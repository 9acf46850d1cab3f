"""The page of sources by defect type."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.analyses.logs.inputs import DEFECT_TYPE
from bayes_batch.report import wording
from bayes_batch.report.figures import BLACK, GREY, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import MOST_LISTED, MOST_ROWS, Sample

_MOST_SOURCES = 10  # in one table
_WORSE = "▲"


def words(sample: Sample) -> tuple[str, str]:
    """Return what the user calls the defects and the output."""

    def called(name: str) -> str:
        header = sample.header(name)
        return wording.plain(header) if header not in (None, name) and not sample.header(f"{name} 2") else name

    return called("defects"), called("output")


def column_of(sample: Sample) -> int | None:
    """Return the key that is the defect type, if the page can set it against the sources."""
    table = sample.table
    named = {each.header for each in sample.table.inputs if each.name == "defect_type"}
    found = [index for index in table.keys if table.headers[index] in (*named, DEFECT_TYPE.name)]
    return found[0] if found and "defects_total" in sample else None


def page(sample: Sample) -> Page:
    counts = _Counts(sample, column_of(sample) or 0)
    return Page(
        f"Defect types by {counts.source}", counts.answer(), counts.matrices(), [counts.pareto(), counts.leaders()]
    )


class _Counts:
    """The defects by source and by kind. A kind is a type within any further keys, such as a plant."""

    def __init__(self, sample: Sample, type_column: int) -> None:
        sources = sample.sources
        kinds = sample.labelled_by([type_column, *(each for each in sample.table.keys if each != type_column)])
        self.sample = sample
        self.heading = sample.heading_of([type_column])
        self.source = sources.heading or "source"
        self.defects, self.output = words(sample)
        self.rows = pd.DataFrame(
            {
                "kind": kinds.labels,
                "kind_subject": kinds.subjects,
                "type": sample.texts(type_column),
                "source": sources.labels,
                "source_subject": sources.subjects,
                "count": sample["defects_total"],
            }
        )
        self.kinds = self._totals("kind")
        self.shown = self.kinds[:MOST_LISTED]
        # For each kind that is shown, the row of the source that has most of it.
        self.leading = [int(self.rows["count"][self.rows["kind"] == kind].idxmax()) for kind in self.shown.index]

    def _totals(self, by: str) -> "pd.Series[float]":
        return self.rows.groupby(by, sort=False)["count"].sum().sort_values(ascending=False, kind="stable")

    def answer(self) -> list[str]:
        share = wording.percent(self.kinds.iloc[0] / self.kinds.sum())
        leader, its_share = self.rows.iloc[self.leading[0]], self.sample.take(self.leading).percents("posterior")
        told = [
            f"The commonest type is {leader.kind_subject}, with {share} of all.",
            f"{leader.source_subject} has the largest share of it, {its_share[0]}.",
        ]
        worse = self.rows[self.sample.is_worse].sort_values("count", ascending=False)
        if len(worse):
            named = [f"{row.source_subject} for {row.kind_subject}" for row in worse.itertuples()]
            told.append(f"Worse than the others beyond chance: {wording.some(named, 4)}.")
        elif "is_worse" in self.sample:
            told.append(f"No {self.source} is shown to be worse than the others, for any type.")
        return told

    def matrices(self) -> list[PageTable]:
        """Return the rate of each kind at each source, in as many tables as the sources need."""
        every = self._totals("source")
        flagged = self.rows["source"][self.sample.is_worse]
        room = max(MOST_LISTED // len(self.shown), 1) * _MOST_SOURCES
        listed = set(list(dict.fromkeys([*flagged, *every.index]))[:room])
        sources = [name for name in dict.fromkeys(self.rows["source"]) if name in listed]
        caption = [f"Each {self.source}'s rate of each type, and in brackets its share of that type."]
        if "is_worse" in self.sample:
            caption.append(f"{_WORSE} marks a rate that is worse than the others' beyond chance.")
        if len(self.kinds) > len(self.shown):
            caption.append(f"These are the {len(self.shown)} commonest of {len(self.kinds):,} types.")
        if hidden := len(every) - len(sources):
            caption.append(f"The {hidden:,} with the fewest {self.defects} have no column.")
        *earlier, last = (
            self._matrix(sources[at : at + _MOST_SOURCES]) for at in range(0, len(sources), _MOST_SOURCES)
        )
        return [*earlier, replace(last, caption=" ".join(caption))]

    def _matrix(self, sources: Sequence[str]) -> PageTable:
        sample = self.sample
        rates = wording.percents(sample["likelihood_used"])
        texts = map(_cell, rates, sample["posterior"], sample.is_worse)
        cells = {(row.kind, row.source): text for row, text in zip(self.rows.itertuples(), texts, strict=True)}
        lines = [
            [kind, count, *(cells.get((kind, name), "") for name in sources)]
            for kind, count in zip(self.shown.index, wording.amounts(self.shown.tolist()), strict=True)
        ]
        if "prior_used" in sample and len(sample.table.keys) == 1:
            made = dict(zip(self.rows["source"], map(_whole_percent, sample["prior_used"]), strict=True))
            lines.append([f"Share of {self.output}", "", *(made[name] for name in sources)])
        headers = [self.heading, "Count", *wording.short_labels(sources, 24)]
        return PageTable(headers, lines, stressed=range(len(self.shown), len(lines)))

    def pareto(self) -> Figure:
        types = self._totals("type")
        shares = np.array(types[:MOST_ROWS] / types.sum(), np.float64)
        series = [
            Series(f"Share of all {self.defects}", "bars", shares, RED),
            Series("Running total", "line", shares.cumsum(), BLACK),
        ]
        axis, names = Axis.of_percents(), list(types.index[:MOST_ROWS])
        return Figure("pareto", "The types, commonest first (Pareto)", axis, series, columns=names)

    def leaders(self) -> Figure:
        rows = sorted(self.leading, key=lambda row: not self.sample.is_worse[row])
        leading = self.sample.take(rows)
        estimates = leading.limits("posterior")
        made = Series(f"Its share of {self.output}", "points", leading["prior_used"], GREY, style=2)
        return forest(
            "leaders",
            f"The {self.source} with most of each type",
            [f"{row.kind}: {row.source}" for row in self.rows.iloc[rows].itertuples()],
            Axis.around("", *estimates, is_percent=True),
            estimates,
            *([made] if "prior_used" in leading else []),
            marked=leading.is_worse,
            marks=("Its share", "Worse"),
        )


def _cell(rate: str, share: float, is_worse: bool) -> str:
    in_brackets = "" if np.isnan(share) else f" ({_whole_percent(share)})"
    return f"{rate}{_WORSE if is_worse else ''}{in_brackets}".strip()


def _whole_percent(share: float) -> str:
    if np.isnan(share):
        return ""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
