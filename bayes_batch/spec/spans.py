"""A length of time, as an option gives it."""

import re

import numpy as np
import pandas as pd

from bayes_batch.errors import UsageError
from bayes_batch.messages import option, worded

_UNITS = {
    "day": ("days", 1),
    "week": ("days", 7),
    "month": ("months", 1),
    "quarter": ("months", 3),
    "year": ("months", 12),
}


def of(name: str, written: str) -> pd.DateOffset:
    """Read the value of an option, such as "4 weeks"."""
    if not (found := re.fullmatch(rf"\s*([1-9]\d{{0,3}})?\s*({'|'.join(_UNITS)})s?\s*", str(written).lower())):
        raise UsageError(
            worded(option(name), f' takes days, weeks, months or years, as in "4 weeks", and not "{written}".')
        )
    unit, size = _UNITS[found[2]]
    return pd.DateOffset(**{unit: int(found[1] or 1) * size})  # type: ignore[arg-type]


def first_day(span: pd.DateOffset, last_day: float) -> float:
    """Return the first day of a span that ends with a day. Days are counted from 1970.

    >>> first_day(of("last", "1 week"), 10)
    4.0
    """
    start = pd.Timestamp(np.datetime64(int(last_day) + 1, "D")) - span
    return float(start.to_datetime64().astype("M8[D]").astype(float))
