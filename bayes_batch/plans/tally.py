"""What is remembered of a table's outcomes as they stream past, to sum them up afterwards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.analysis import GROUP, PREVIOUS
from bayes_batch.inputs.findings import NO_PROBLEMS
from bayes_batch.inputs.rules import STATUSES, Status
from bayes_batch.plans.plan import Outcome, Plan
from bayes_batch.tables import cells
from bayes_batch.tables.arrays import Integers

FEATURED_ROWS = 12
FEATURED_STEPS = 100
FIRST_PROBLEMS = 5


@dataclass
class Tally:
    plan: Plan
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))
    notices: list[str] = field(default_factory=list)
    problems: int = 0
    first_problems: pa.Table = field(default_factory=lambda: NO_PROBLEMS)  # errors before warnings
    first_skipped: list[str] = field(default_factory=list)  # their labels
    lowest: tuple[float, str] = (np.inf, "")  # of the headline result, with its row's label
    highest: tuple[float, str] = (-np.inf, "")
    _featured: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.notices += self.plan.notices

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def computed(self) -> int:
        return self.counts["ok"] + self.counts["warning"]

    @property
    def sample(self) -> pd.DataFrame:
        """Return the results of the featured rows, under their labels."""
        return pd.concat(self._featured) if len(self._featured) > 1 else next(iter(self._featured), pd.DataFrame())

    def watching(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            self.notices += outcome.notices
            if len(problems := outcome.verdict.problems):
                self.problems += len(problems)
                seen = pa.concat_tables([self.first_problems, problems])
                warning = seen["severity"].to_numpy() != "error"
                self.first_problems = seen.take(np.argsort(warning, kind="stable")[:FIRST_PROBLEMS])
            if not outcome.is_log:
                self._count(outcome)
            yield outcome

    def _count(self, outcome: Outcome) -> None:
        status, analysis = outcome.verdict.status, self.plan.analysis
        for code, name in enumerate(STATUSES):
            self.counts[name] += int(np.count_nonzero(status == code))
        if self.counts["skipped"] and (wanted := FIRST_PROBLEMS - len(self.first_skipped)):
            self.first_skipped += self._labels(outcome, np.flatnonzero(status == Status.SKIPPED)[:wanted], every=True)
        headline = outcome.values.get(analysis.headline[0])
        if headline is not None and not np.isnan(headline).all():
            extremes = np.array([np.nanargmin(headline), np.nanargmax(headline)])
            if headline[extremes[0]] < self.lowest[0] or headline[extremes[1]] > self.highest[0]:
                low, high = zip(headline[extremes].tolist(), self._labels(outcome, extremes), strict=True)
                self.lowest = low if low[0] < self.lowest[0] else self.lowest
                self.highest = high if high[0] > self.highest[0] else self.highest
        room = FEATURED_ROWS - sum(map(len, self._featured))
        if room > 0 and len(computed := np.flatnonzero(status < Status.ERROR)):
            chained = PREVIOUS in outcome.values and not np.isnan(outcome.values[PREVIOUS]).all()
            rows = analysis.featured(outcome.values, computed)[: FEATURED_STEPS if chained else room]
            figures = {name: each[rows] for name, each in outcome.values.items() if isinstance(each, np.ndarray)}
            if not chained:
                figures = {name: each for name, each in figures.items() if name not in (GROUP, PREVIOUS)}
            self._featured.append(pd.DataFrame(figures, pd.Index(self._labels(outcome, rows), name="Row")))

    def _labels(self, outcome: Outcome, rows: Integers, every: bool = False) -> list[str]:
        layout = self.plan.layout
        own = [place for place in layout.labels if not layout.places[place].in_partner]
        places = own if every else layout.names or (*own[:2], *(place for place in layout.labels if place not in own))
        places = [place for place in places if not layout.places[place].hidden]
        columns = [cells.to_text(outcome.block.cells(place).take(rows)).to_pylist() for place in places]
        return [
            ", ".join(" ".join(word[:200].split()) for word in words if word and word.strip()) or f"Row {line}"
            for line, *words in zip(outcome.block.lines[rows], *columns, strict=True)
        ]
