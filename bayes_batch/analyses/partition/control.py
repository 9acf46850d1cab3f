"""Each period's control limits, which come from earlier periods alone."""

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.logs.sums import is_counted
from bayes_batch.cells import dates
from bayes_batch.errors import UsageError
from bayes_batch.formulas.dispersion import FEWEST_PERIODS, pearson, prediction_limits
from bayes_batch.messages import option, worded
from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Mask
from bayes_batch.tables.groups import Groups

BASELINE_PERIODS = 20


def limits(sums: dict[str, Floats], series: Groups, may_serve: Mask | None = None) -> Values:
    """Return the limits of entries that are in time order.

    The baseline is the periods that `may_serve`, or else the first ones. One outside its own limits is left out of it.
    """
    counted = is_counted(sums)
    defects, size = sums["defects"], np.where(counted, sums["size"], np.nan)
    serves = counted & (series.running_sum(counted.astype(float)) <= BASELINE_PERIODS)
    if may_serve is not None:  # a source that has too few periods there, as a new one has, goes by its own first
        serves = np.where(series.total(counted & may_serve) >= FEWEST_PERIODS, counted & may_serve, serves)
    earlier = (series.running_sum(serves.astype(float)) - serves).astype(int)
    kept = np.zeros((4, series.count))  # for each series: its events, trials, squares and periods
    low, high = np.full((2, len(size)), np.nan)
    order = np.argsort(earlier, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(earlier[order])) + 1):
        events, trials, squares, periods = kept[:, series.codes[rows]]
        low[rows], high[rows] = prediction_limits(events, trials, pearson(events, trials, squares), periods, size[rows])
        rate = defects[rows] / size[rows]
        added = rows[serves[rows] & ~((rate > high[rows]) | (rate < low[rows]))]
        kept[:, series.codes[added]] += [
            defects[added],
            size[added],
            defects[added] ** 2 / size[added],
            np.ones(len(added)),
        ]
    return {"control_low": low, "control_high": high, "baseline_periods": np.where(counted, earlier, np.nan)}


def days_of(baseline: str) -> tuple[float, float]:
    """Return the first and the last day that --baseline names."""
    parsed = dates.read(pa.array(baseline.split(".."), text.TEXT), None)
    days = np.fmax(parsed.numbers, parsed.detail("last day"))
    if len(days) != 2 or not parsed.numbers[0] <= days[1]:
        raise UsageError(
            worded(option("baseline"), f' takes two dates, as in 2026-03-01..2026-03-20, and not "{baseline}".')
        )
    return float(parsed.numbers[0]), float(days[1])


def to_pin(days: Floats, earlier: Floats, period: str) -> str | None:
    """Return the dates of a full baseline, if naming them changes no source's limits."""
    serves, is_later = earlier < BASELINE_PERIODS, earlier >= BASELINE_PERIODS
    if not (earlier >= BASELINE_PERIODS - 1).any():
        return None
    first, last = days[serves].min(), days[earlier == BASELINE_PERIODS - 1].min()
    names = dates.periods(
        np.array([first, last, days[serves].max(), days[is_later].min(initial=last + 400)]), period
    ).to_pylist()
    if not names[2] <= names[1] < names[3]:
        return None
    return f"{names[0]}-01..{names[1]}-12" if period == "year" else f"{names[0]}..{names[1]}"
