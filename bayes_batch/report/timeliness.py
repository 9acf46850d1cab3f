"""Whether the expected days have come: the gaps, the sources that have fallen silent, and data that are too old."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np

from bayes_batch.cells import dates
from bayes_batch.report import wording
from bayes_batch.report.summary import TableSummary
from bayes_batch.spec import spans
from bayes_batch.tables.arrays import Integers
from bayes_batch.tables.text import listed


def _day(number: float) -> str:
    return str(np.datetime64(int(number), "D"))


def _workdays(days: Collection[float], first: float, last: float) -> Integers:
    """Return the days from one to another, without a weekend's days if those never have data."""
    every, known = np.arange(first, last + 1).astype(int), {(int(day) + 3) % 7 for day in days}  # 0 is a Monday
    return every[np.isin((every + 3) % 7, [*range(5), *known])]


def gaps(summary: TableSummary) -> list[str]:
    """Return each run of days without output. In a log of weeks or months, it is a run of those."""
    days = sorted(summary.facts.days)
    period = getattr(summary.table.analysis, "period", None)
    if not days or summary.table.period is None or period is None:
        return []
    expected = _workdays(days, days[0], days[-1]).astype(float)
    step = "day" if _is_daily(days) else period
    every = list(dict.fromkeys(dates.periods(expected, step).to_pylist()))
    present = set(dates.periods(np.array(days), step).to_pylist())
    runs = [list(run) for is_there, run in groupby(every, present.__contains__) if not is_there]
    return [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]


def _is_daily(days: Sequence[float]) -> bool:
    return len(days) > 1 and np.diff(days).min() < 7


def partial_periods(summary: TableSummary) -> list[str]:
    """Return the first and the last period, where the data begin or end inside them."""
    days = sorted(summary.facts.days)
    period = getattr(summary.table.analysis, "period", None)
    if summary.table.period is None or period is None or not _is_daily(days):
        return []
    before, after = _workdays(days, days[0] - 7, days[0] - 1)[-1], _workdays(days, days[-1] + 1, days[-1] + 7)[0]
    names = dates.periods(np.array([before, days[0], after, days[-1]], float), period).to_pylist()
    return list(dict.fromkeys(own for beside, own in (names[:2], names[2:]) if beside == own))


def silent_sources(summary: TableSummary, max_age: str | None = None) -> list[str]:
    """Name the sources with no output in so long before the latest day, or else in the latest period."""
    latest, period = summary.facts.latest_of_sources, getattr(summary.table.analysis, "period", None)
    if not latest or not (max_age or period):
        return []
    end = max(latest.values())
    if max_age:
        silent = [name for name, day in latest.items() if day < spans.first_day(spans.of("max_age", max_age), end - 1)]
    else:
        last, *names = dates.periods(np.array([end, *latest.values()]), period or "").to_pylist()
        silent = [name for name, own in zip(latest, names, strict=True) if own != last]
    silent.sort(key=lambda name: -latest[name])
    table = summary.table
    subjects = wording.subjects(silent, "" if table.source is None else table.headers[table.source])
    return [f"{subject} since {_day(latest[name])}" for name, subject in zip(silent, subjects, strict=True)]


def in_words(summary: TableSummary) -> Iterator[str]:
    if missing := gaps(summary):
        yield f"No data for {wording.some(missing[::-1])}."
    if partial := partial_periods(summary):
        yield f"{listed(partial)} {'are' if partial[1:] else 'is'} partial."
    if silent := silent_sources(summary):
        yield f"Nothing from {wording.some(silent)}."


def too_old(summary: TableSummary, max_age: str) -> str | None:
    """Say that the latest day with output is older than it may be."""
    if not summary.facts.days:
        return "No day has any output."
    latest = max(summary.facts.days)
    is_old = latest < spans.first_day(spans.of("max_age", max_age), dates.today() - 1)
    return f"The latest data are of {_day(latest)}, which is more than {max_age} ago." if is_old else None
