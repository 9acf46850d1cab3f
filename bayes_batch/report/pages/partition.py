"""The page of sources: which has what part of the defects, and which is worse beyond chance."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.report import wording
from bayes_batch.report.figures import GREY, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import bayes_table, defect_types, periods
from bayes_batch.report.pages.estimates import spread_note
from bayes_batch.report.sample import MOST_ROWS, Sample


def page(sample: Sample) -> Page:
    if sample.table.source is None:
        return Page("Which source it came from", ["The results are on the Results sheet."])
    if bayes_table.is_of_hypotheses(sample):
        return bayes_table.page(sample)
    sample = _without_idle_sources(sample)
    over_time = periods.Periods.of(sample)
    overall = over_time.overall() if over_time else sample
    found = defect_types.page(overall) if defect_types.column_of(overall) is not None else _of_sources(overall)
    assumed = [spread_note(overall)] if "posterior_low" in overall else []
    if "p_worse" in overall:
        assumed.append(
            "Worse beyond chance allows for how many are compared. It does not say why: the product, "
            "the material or the shift may differ too."
        )
    found = replace(found, assumed=assumed)
    return over_time.added_to(found) if over_time else found


def _without_idle_sources(sample: Sample) -> Sample:
    """Leave out the sources that made nothing at all, which are often a footnote under the table."""
    sources = sample.joined(sample.table.names[-1:])
    is_idle = pd.Series(sample["prior_used"] == 0).groupby(sources).transform("all").to_numpy()
    return replace(sample.take(np.flatnonzero(~is_idle)), computed=sample.computed - int(is_idle.sum()))


def _of_sources(sample: Sample) -> Page:
    heading, labels = sample.labels()
    source = sample.heading(sample.table.names[-1:])
    defects, output = defect_types.words(sample)
    is_worse = np.array([each == "yes" for each in sample["is_worse"]], bool)
    rows, chosen = sample.highest(
        is_worse + sample["posterior"],
        f"largest share of {defects}{', those that are worse first' if is_worse.any() else ''}",
    )
    if len(sample) <= MOST_ROWS:
        rows = np.lexsort((-sample["posterior"], pd.factorize(np.array(sample.joined(sample.table.keys)))[0]))
    shown, names = sample.take(rows), [labels[row] for row in rows]
    shares = shown.percents("posterior")
    made = wording.percents(shown["prior_used"])
    rates = shown.percents("likelihood_used", "rate")
    columns = {
        heading: names,
        wording.plain(defects, ""): wording.amounts(shown["defects_total"]),
        f"Share of {output}": made,
        f"Share of {defects}": shares,
        "Rate": rates,
        "Worse beyond chance": [(each or "").capitalize() for each in shown["is_worse"]]
        if "is_worse" in shown
        else None,
    }
    top = int(np.nanargmax(shown["posterior"]))
    told = [
        f"{wording.shortened(names[top], 50)} has the largest share of {defects}, "
        f"{shares[top]}{f', from {made[top]} of {output}' if made[top] else ''}."
    ]
    if "is_worse" in sample:
        worse = [labels[row] for row in np.argsort(-np.nan_to_num(sample["lift"])) if is_worse[row]]
        told.append(
            f"The rate is worse than the others' beyond chance for {wording.some(worse)}."
            if worse
            else f"No {source or 'source'} is worse than the others beyond chance."
        )
    elif "likelihood_used" in shown:
        highest = int(np.nanargmax(shown["likelihood_used"]))
        told.append(f"{wording.shortened(names[highest], 50)} has the highest rate, {rates[highest]}.")
    series = [Series(f"Share of {output}", "bars", shown["prior_used"], GREY)] if "prior_used" in shown else []
    series.append(Series(f"Share of {defects}", "bars", shown["posterior"], RED))
    axis = Axis.around("", *(each.values for each in series), is_percent=True)
    figures = [
        Figure(
            "shares",
            f"Share of {output} and of {defects}" if series[1:] else f"Share of {defects}",
            axis,
            series,
            rows=names,
        )
    ]
    if "likelihood_used" in shown:
        estimates = shown.limits("likelihood_used", "rate")
        axis = Axis.around("", *estimates, is_percent=True)
        figures.append(
            forest(
                "rates",
                f"Rate of {defects}",
                names,
                axis,
                estimates,
                marked=is_worse[rows],
                marks=("Others", "Worse beyond chance") if is_worse.any() else ("", ""),
            )
        )
    caption = (
        chosen
        + (f"The shares are within each {sample.heading(sample.table.keys)}. " if sample.table.keys else "")
        + shown.about_limits("posterior_low")
    )
    return Page(
        f"{wording.plain(defects, '')} by {source or 'source'}", told, [PageTable.of(columns, caption)], figures
    )
