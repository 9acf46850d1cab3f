"""Figures, in the few primitives that both Excel and matplotlib draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil, floor, log10
from typing import Literal, TypeAlias

import numpy as np

from bayes_batch.tables.arrays import Floats, Mask

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart. Errors are in the warm ones,
# and those that stand side by side differ in lightness too, so that a page still reads in grey.
BLUE, ORANGE, GREEN, PINK, BLACK, GREY, RED = "0072B2", "E69F00", "009E73", "CC79A7", "222222", "A6A6A6", "8B1A10"
COLOURS = (BLUE, GREEN, BLACK, PINK, "56B4E9")

MOST_DRAWN = 30  # rows
Numbers: TypeAlias = Sequence[float] | Floats


@dataclass(frozen=True)
class Axis:
    title: str = ""
    least: float = 0
    most: float = 1
    is_percent: bool = False
    is_log: bool = False
    hidden: bool = False
    step: float | None = None

    @classmethod
    def around(cls, title: str, *figures: Numbers, is_percent: bool = False, from_zero: bool = True) -> "Axis":
        """Return an axis with round ends that holds all the figures. One of percents ends at 100%."""
        every = np.concatenate([np.asarray(each, float).ravel() for each in figures])
        every = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
        least = min(every.min(), 0) if from_zero else every.min()
        most = every.max()
        rough = (most - least or abs(most) or 1) / 5
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
        low, high = floor(least / step + 1e-9) * step, ceil(most / step - 1e-9) * step
        if low == high:
            low, high = (low, low + step) if low == 0 else (low - step, high)
        high = min(high, 1) if is_percent else high
        return cls(title, float(f"{low:.12g}"), float(f"{high:.12g}"), is_percent, step=step)

    @classmethod
    def of_percents(cls, title: str = "") -> "Axis":
        """Return an axis from 0 to 100%."""
        return cls(title, is_percent=True, step=0.2)

    @classmethod
    def of_chances(cls, title: str, *figures: Numbers) -> "Axis":
        """Return a log axis of probabilities up to 100%."""
        every = np.concatenate([np.asarray(each, float) for each in figures])
        return cls(title, 10.0 ** max(floor(log10(every[every > 0].min(initial=0.002) * 0.999)), -5), 1, True, True)

    @property
    def decimals(self) -> int:
        """Return how many decimals it takes for its ticks to differ."""
        return max(-floor(log10((self.step or self.least or 1) * (100 if self.is_percent else 1)) + 1e-9), 0)


@dataclass(frozen=True)
class Series:
    name: str
    kind: Literal["bars", "line", "points", "labels", "texts"]  # labels have a tick, and texts have none
    values: Numbers  # on the figure's value axis
    colour: str = BLUE
    positions: Numbers = ()  # on its other axis, unless that has categories
    low: Numbers | None = None  # the limits of the values
    high: Numbers | None = None
    style: int = 0  # of the dashes or the marker
    texts: Sequence[str] = ()  # one beside each value
    side: Literal["left", "right"] = "right"  # of those
    in_legend: bool = True

    def margins(self, axis: Axis) -> Floats | None:
        """Return how far its limits are below and above its values, up to the ends of the axis."""
        if self.low is None or self.high is None:
            return None
        values = np.asarray(self.values, float)
        return np.array([values - np.maximum(self.low, axis.least), np.minimum(self.high, axis.most) - values]).clip(0)

    @property
    def ink(self) -> str:
        """Return the colour of a text inside its bars."""
        return "#000000" if self.colour == ORANGE else "#FFFFFF"

    def first(self, count: int) -> "Series":
        low, high = (None if each is None else each[:count] for each in (self.low, self.high))
        return replace(self, values=self.values[:count], low=low, high=high, texts=self.texts[:count])


@dataclass(frozen=True)
class Figure:
    """With `rows`, the values run across and the rows down. Otherwise the values run up."""

    name: str  # for its file
    title: str
    values: Axis
    series: Sequence[Series]
    positions: Axis = field(default_factory=Axis)
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    stacked: bool = False
    is_wide: bool = False  # whether it takes the page's whole width, or half

    def shortened(self) -> "Figure":
        """Return it with no more rows than fit on a page. The table beside it has them all."""
        if len(self.rows) <= MOST_DRAWN:
            return self
        series = [each.first(MOST_DRAWN) for each in self.series]
        return replace(self, title=f"{self.title} (first {MOST_DRAWN})", series=series, rows=self.rows[:MOST_DRAWN])

    @property
    def bars(self) -> list[Series]:
        return [each for each in self.series if each.kind == "bars"]

    @property
    def has_points(self) -> bool:
        return any(np.isfinite(each.values).any() for each in self.series if each.kind not in ("labels", "texts"))

    @property
    def words(self) -> list[str]:
        of_series = (words for each in self.series for words in (each.name, *each.texts))
        return [self.title, self.values.title, self.positions.title, *self.rows, *self.columns, *of_series]

    @property
    def has_legend(self) -> bool:
        return sum(each.in_legend for each in self.series) > 1

    @property
    def height(self) -> int:
        """Return its height in pixels."""
        if not self.rows:
            return 300
        row = 16 if not self.bars else 21 if self.stacked or len(self.bars) == 1 else 26
        return 88 + 40 * self.has_legend + max(len(self.rows) * row, 72)


def forest(
    name: str,
    title: str,
    rows: Sequence[str],
    axis: Axis,
    estimates: Sequence[Numbers],
    *more: Series,
    marked: Mask | None = None,
    marks: tuple[str, str] = ("", ""),
    is_wide: bool = False,
) -> Figure:
    """Return estimates with their limits, one to a row. `marks` name the plain ones, and those that are `marked`."""
    value, low, high = (np.asarray(each, float) for each in estimates)
    series = [Series(marks[0] or title, "points", value, low=low, high=high, in_legend=bool(marks[0]))]
    if marked is not None and marked.any():
        colour = BLACK if marks[1] == "Pooled" else RED
        series = [
            replace(series[0], values=np.where(marked, np.nan, value)),
            Series(marks[1], "points", np.where(marked, value, np.nan), colour, low=low, high=high, style=1),
        ]
    return Figure(name, title, axis, [*series, *more], rows=rows, is_wide=is_wide)


def in_rows(figures: Sequence[Figure]) -> list[list[Figure]]:
    """Return the figures as they stand on a page: two side by side, or a wide one alone."""
    rows: list[list[Figure]] = []
    for figure in figures:
        if rows and len(rows[-1]) == 1 and not (figure.is_wide or rows[-1][0].is_wide):
            rows[-1].append(figure)
        else:
            rows.append([figure])
    return rows
