"""The coupled forest plot that journals print: each study's counts and figures, beside a band for each side."""

from collections.abc import Sequence
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd

from bayes_batch.analyses import accuracy
from bayes_batch.report.figures import BLACK, BLUE, GREY, MOST_DRAWN, Axis, Figure, Series
from bayes_batch.report.sample import MOST_LISTED, Sample

# The figure is a hidden axis, on which the columns of text and the two bands have their places.
_COUNTS_END_AT = {"tp": 0.36, "fp": 0.66, "fn": 0.96, "tn": 1.3}
_FIGURES_START_AT = {"sensitivity": 1.3, "specificity": 2.3}
_BANDS_START_AT = {"sensitivity": 3.4, "specificity": 4.65}  # each is 1 wide
_AXIS = Axis("", 0, 5.7, hidden=True)
_ENDS = ("used", "low", "high")


def coupled(groups: Sample, studies: Sequence[pd.DataFrame]) -> list[Figure]:
    """Return the plot, in as many parts as it takes pages. `studies` has a table for each group."""
    share = MOST_LISTED / max(sum(map(len, studies)), 1)
    lines = pd.concat([_of_a_group(groups.take([row]), own, share) for row, own in enumerate(studies)])
    count = ceil(len(lines) / (MOST_DRAWN - 3))
    starts = np.arange(1, count) * len(lines) // count
    starts -= lines["sensitivity_used"].isna().to_numpy()[starts - 1]  # a heading goes with its studies
    parts = np.split(np.arange(len(lines)), starts)
    return [_part(lines.iloc[rows], number) for number, rows in enumerate(parts, 1)]


def _of_a_group(group: Sample, studies: pd.DataFrame, share: float) -> pd.DataFrame:
    """Return a group's heading, that share of its studies with the largest among them, and its pooled figures."""
    sizes = studies[list(_COUNTS_END_AT)].sum(axis=1)
    studies = studies.loc[sizes.nlargest(max(int(share * len(studies)), 1)).index].sort_index()
    test = accuracy.of_counts(*(studies[cell].to_numpy(float) for cell in ("tp", "fn", "fp", "tn")))
    pooled = {"study": "Pooled", "is_pooled": True}
    for side, proportion in (("sensitivity", test.sensitivity), ("specificity", test.specificity)):
        figures = (proportion.value, *proportion.at(group.table.analysis.confidence).limits)
        studies = studies.assign(**{f"{side}_{end}": each for end, each in zip(_ENDS, figures, strict=True)})
        pooled |= {f"{side}_{end}": group[f"{side}_{end}"][0] for end in _ENDS}
    heading = [{"study": f"{name}:"} for name in group.labels if name]
    return pd.DataFrame([*heading, *studies.to_dict("records"), pooled])


def _part(lines: pd.DataFrame, number: int) -> Figure:
    """Return some lines between a row of headers and a row of ticks."""
    lines = pd.DataFrame([{"study": "Study"}, *lines.to_dict("records"), {"study": " "}])
    is_pooled = lines.get("is_pooled", pd.Series(np.nan, lines.index)).notna().to_numpy()

    def column(
        name: str, place: float, header: str, cells: Sequence[str], side: Literal["left", "right"] = "right"
    ) -> Series:
        texts = [header, *cells[1:]]
        places = np.where([bool(each) for each in texts], place, np.nan)
        return Series(name, "texts", places, texts=texts, side=side, in_legend=False)

    series = [
        column(cell, place, cell.upper(), ["" if np.isnan(each) else f"{each:.0f}" for each in lines[cell]], "left")
        for cell, place in _COUNTS_END_AT.items()
    ]
    for side, start in _BANDS_START_AT.items():
        value, low, high = (lines[f"{side}_{end}"].to_numpy(float) for end in _ENDS)
        cells = [
            "" if np.isnan(each[0]) else "{:.2f} [{:.2f}, {:.2f}]".format(*each)
            for each in zip(value, low, high, strict=True)
        ]
        title, blanks = side.capitalize(), [""] * (len(lines) - 1)
        series += [
            column(f"{side} figures", _FIGURES_START_AT[side], title, cells),
            column(f"{side} header", start + 0.2, title, [*blanks, ""]),
        ]
        for tick in (0, 0.5, 1):
            series.append(column(f"{side} {tick}", start + tick - 0.1 * tick, "", [*blanks, f"{tick:g}"]))
        series += [
            Series(f"{side} edge {edge}", "line", [start + edge] * len(lines), GREY, style=2, in_legend=False)
            for edge in (0, 1)
        ]
        for name, rows, colour, style in ((title, ~is_pooled, BLUE, 0), (f"Pooled {side}", is_pooled, BLACK, 1)):
            points = np.where(rows, start + value, np.nan)
            series.append(Series(name, "points", points, colour, (), start + low, start + high, style, in_legend=False))
    name, title = ("forest", "The studies") if number == 1 else (f"forest-{number}", "The studies, continued")
    return Figure(name, title, _AXIS, series, rows=lines["study"].tolist(), is_wide=True)
