"""Figures as a page shows them. All those of a column have the same precision."""

import re
from collections.abc import Callable, Iterable, Sequence
from math import floor, isfinite, isnan, log10

import numpy as np

from bayes_batch.report.figures import Numbers
from bayes_batch.tables.text import listed

_MOST_DECIMALS = 4
_LOW_RISK = 0.5  # above which "1 in N" reads badly
_SMALL_RISK = 0.01
_BARE_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def percents(values: Numbers, low: Numbers | None = None, high: Numbers | None = None) -> list[str]:
    """Word probabilities with enough decimals that only 0 reads as 0% and only 1 as 100%.

    >>> percents([0.934, 1], [0.843, np.nan], [0.974, np.nan])
    ['93.4% (84.3 to 97.4)', '100.0%']
    """
    inner = [each for each in values if 0 < each < 1]
    smallest, tail = min(inner, default=1), min((min(each, 1 - each) for each in inner), default=1)
    needed = max(1, -floor(log10(200 * tail)), -floor(log10(100 * smallest)) + (smallest < 0.01))
    decimals = min(needed, _MOST_DECIMALS)

    def digits(value: float) -> str:
        shown, unit = f"{100 * value:.{decimals}f}", 10.0**-decimals
        if value > 0 and float(shown) == 0:
            return f"<{unit:.{decimals}f}"
        if value < 1 and float(shown) == 100:
            return f">{100 - unit:.{decimals}f}"
        return shown

    return _with_limits(values, low, high, lambda value: f"{digits(value)}%", digits)


def percent(value: float) -> str:
    return percents([value])[0]


def prevalences(values: Numbers) -> list[str]:
    """Word prevalences, which are often round, with no more decimals than they have."""
    for decimals in range(2):
        if all(abs(round(100 * each, decimals) - 100 * each) < 1e-9 for each in values):
            return [f"{100 * each:.{decimals}f}%" for each in values]
    return percents(values)


def prevalence(value: float) -> str:
    return prevalences([value])[0]


def risks(values: Numbers, low: Numbers | None = None, high: Numbers | None = None, beside: Numbers = ()) -> list[str]:
    """Word probabilities in one notation: as "1 in 384" where they and those beside them are low, else as percents."""

    def one_in(value: float) -> str:
        if not value > 0:
            return "0"
        if value < 1e-9:
            return "under 1 in a billion"
        digits = 3 if value < _SMALL_RISK else 2
        return f"1 in {float(f'{1 / value:.{digits}g}'):,.10g}"

    every = np.concatenate([values, beside])
    if ((every > 0) & (every < _SMALL_RISK)).any() and not (every > _LOW_RISK).any():
        return _with_limits(values, low, high, one_in, one_in)
    return percents(values, low, high)


def amounts(
    values: Numbers, low: Numbers | None = None, high: Numbers | None = None, decimals: int | None = None
) -> list[str]:
    """Word counts and costs: whole, unless all are small.

    >>> amounts([45.2, 0.2], [40.1, 0], [47, 0.9])
    ['45 (40 to 47)', '<1 (0 to 1)']
    """
    largest = max((abs(each) for each in values if isfinite(each)), default=0)
    if decimals is None:
        is_whole = largest >= 5 or all(each % 1 == 0 for each in values)
        decimals = 0 if is_whole else min(1 - floor(log10(largest or 1)), _MOST_DECIMALS)

    def digits(value: float) -> str:
        shown = f"{value:,.{decimals}f}" if abs(value) < 1e13 else f"{value:.1e}".replace("inf", "∞")
        return f"<{10.0**-decimals:.{decimals}f}" if 0 < value < 0.5 * 10.0**-decimals else shown

    return _with_limits(values, low, high, digits, digits)


def as_given(values: Numbers) -> list[str]:
    """Word figures that the user chose, such as limits and cut-offs."""
    return ["" if isnan(each) else f"{each:g}" for each in values]


def ratios(values: Numbers) -> list[str]:
    smallest = min((each for each in values if each > 0), default=1)
    return amounts(values, decimals=1 if smallest >= 1 else min(1 - floor(log10(smallest)), _MOST_DECIMALS))


def _with_limits(
    values: Numbers,
    low: Numbers | None,
    high: Numbers | None,
    main: Callable[[float], str],
    limit: Callable[[float], str],
) -> list[str]:
    if low is None or high is None:
        low = high = [np.nan] * len(values)
    found = []
    for value, least, most in np.array([values, low, high], float).T.tolist():
        limits = "" if isnan(least + most) else f" ({limit(least)} to {limit(most)})"
        found.append("" if isnan(value) else main(value) + limits)
    return found


def shortened(words: str, most: int) -> str:
    """Cut a text in its middle, since labels often differ at their ends, and between words if it has several.

    >>> shortened("Rapid test then laboratory, Region 10", 24)
    'Rapid test then…10'
    """
    if len(words) <= most:
        return words
    start = words[: most * 2 // 3 + 1].rsplit(" ", 1)[0][: most * 2 // 3]
    end = words[len(start) - most :]
    return f"{start}…{end.partition(' ')[2] or end[1:]}"


def short_labels(labels: Sequence[str], most: int) -> list[str]:
    """Shorten labels, but never so that two which differ become the same."""
    short = [shortened(each, most) for each in labels]
    if len(set(short)) == len(set(labels)):
        return short
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
    return [f"{numbers[label]}. {each}" for label, each in zip(labels, short, strict=True)]


def some(names: Sequence[str], most: int = 5) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    shown = [shortened(each, 50) for each in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return "; ".join(shown) if any("," in each for each in shown[:most]) else listed(shown)


def plain(header: str | None, otherwise: str = "") -> str:
    """Return a user's header as words."""
    words = shortened(" ".join((header or otherwise).replace("_", " ").split()), 40)
    return words[:1].upper() + words[1:] if words.islower() else words


def subjects(names: Iterable[str], header: str) -> list[str]:
    """Return names as a sentence needs them, where a bare number would be taken for a figure.

    >>> subjects(["3", "B2"], "LineID")
    ['LineID 3', 'B2']
    """
    kind = plain(header)
    return [f"{kind} {each}".strip() if _BARE_NUMBER.fullmatch(each) else each for each in names]
