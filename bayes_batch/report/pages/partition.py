"""The page of sources: which has what part of the defects, and which is worse beyond chance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import GREY, MOST_DRAWN, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import bayes_table, defect_types, periods
from bayes_batch.report.pages.estimates import spread_note
from bayes_batch.report.sample import Sample


def page(sample: Sample) -> Page:
    if sample.table.source is None:
        return Page("Which source it came from", ["The results are on the Results sheet."])
    if sample.table.is_of_hypotheses:
        return bayes_table.page(sample)
    sample = _without_idle_sources(sample)
    over_time = periods.Periods.of(sample)
    overall = over_time.overall() if over_time else sample
    found = defect_types.page(overall) if defect_types.column_of(overall) is not None else _of_sources(overall)
    assumed = [spread_note(overall)] if "posterior_low" in overall else []
    if (sample["inspected_total"] < sample["output_total"]).any():
        assumed.append(
            "Only a part of the output was inspected. The counts and rates are of that part, "
            "and the shares are estimated for the whole output."
        )
    if "p_worse" in overall:
        others = "the material" if "rate_ratio" in overall else "the product, the material"
        assumed.append(
            f"Worse beyond chance allows for how many are compared. "
            f"It does not say why: {others} or the shift may differ too."
        )
    found = replace(found, answer=[*found.answer, *_about_products(overall)], assumed=assumed)
    return over_time.added_to(found) if over_time else found


def _about_products(sample: Sample) -> Iterator[str]:
    """Say that like is compared with like, and where the plain rates would mislead."""
    if "rate_ratio" not in sample.values or "p_worse" not in sample:
        return
    sample, ratio = sample.labelled_by(sample.table.names), sample["rate_ratio"].astype(float)
    if "rate_ratio" in sample:
        yield "Worse beyond chance is judged within each product."
    is_clear = (sample["rate_ratio_low"] > 1) | (sample["rate_ratio_high"] < 1)
    if which := wording.some(sample.where(is_clear & ((ratio > 1) != (sample["lift"] > 1))).subjects):
        yield f"For {which}, the plain rate points the other way, because of the mix of products."
    if which := wording.some(sample.where(np.isnan(ratio) & sample.is_worse).subjects):
        yield f"For {which}, few products are shared, so the plain rate is judged. The mix may explain it."


def _without_idle_sources(sample: Sample) -> Sample:
    """Leave out the sources that made nothing at all, which are often a footnote under the table."""
    has_nothing = np.nan_to_num(sample["prior_used"]) + np.nan_to_num(sample["posterior"]) == 0
    is_idle = pd.Series(has_nothing).groupby(np.array(sample.sources.labels)).transform("all").to_numpy()
    return replace(sample.where(~is_idle), computed=sample.computed - int(is_idle.sum()))


def _of_sources(sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    source = sample.heading_of(sample.table.names[-1:]) or "source"
    defects, output = defect_types.words(sample)
    first = ", those that are worse first" if sample.is_worse.any() else ""
    rows, chosen = sample.highest(sample.is_worse + sample["posterior"], f"largest share of {defects}{first}")
    if len(sample) <= MOST_DRAWN:  # or else a figure would lack some that are worse
        rows = np.lexsort((-sample["posterior"], pd.factorize(np.array(sample.joined(sample.table.keys)))[0]))
    shown = sample.take(rows)
    columns = {
        shown.heading: shown.labels,
        wording.plain(defects): wording.amounts(shown["defects_total"]),
        f"Share of {output}": wording.percents(shown["prior_used"]),
        f"Share of {defects}": shown.percents("posterior"),
        "Rate": shown.percents("likelihood_used", "rate"),
        "Ratio within products": shown.amounts("rate_ratio", decimals=2),
        "Worse beyond chance": shown.capitalised("is_worse"),
    }
    within = f"The shares are within each {sample.heading_of(sample.table.keys)}. " if sample.table.keys else ""
    table = PageTable.of(columns, chosen + within + shown.about_limits("posterior_low"))
    told = [_largest_share(shown)]
    worst_first = sample.take(np.argsort(-np.nan_to_num(sample["lift"])))
    if worse := worst_first.where(worst_first.is_worse).subjects:
        told.append(f"The rate is worse than the others' beyond chance for {wording.some(worse)}.")
    elif "is_worse" in sample:
        told.append(f"No {source} is shown to be worse than the others.")
    elif "likelihood_used" in shown:
        row = int(np.nanargmax(shown["likelihood_used"]))
        rate = shown.percents("likelihood_used", "rate")[row]
        told.append(f"{wording.shortened(shown.subjects[row], 50)} has the highest rate, {rate}.")
    figures = [_shares(shown), *([_rates(shown)] if "likelihood_used" in shown else [])]
    return Page(f"{wording.plain(defects)} by {source}", told, [table], figures)


def _largest_share(sample: Sample) -> str:
    defects, output = defect_types.words(sample)
    if len(sample) == 1:
        return f"{wording.shortened(sample.subjects[0], 50)} is the only one, and has all the {defects}."
    row = int(np.nanargmax(sample["posterior"]))
    if len(tied := sample.where(np.isclose(sample["posterior"], sample["posterior"][row]))) > 1:
        share = wording.percent(sample["posterior"][row])
        return f"{wording.some(tied.subjects)} have the largest shares of {defects}, {share} each."
    share, made = sample.percents("posterior")[row], wording.percents(sample["prior_used"])[row]
    out_of = f", from {made} of {output}" if made else ""
    return f"{wording.shortened(sample.subjects[row], 50)} has the largest share of {defects}, {share}{out_of}."


def _shares(sample: Sample) -> Figure:
    defects, output = defect_types.words(sample)
    title, series = f"Share of {defects}", [Series(f"Share of {defects}", "bars", sample["posterior"], RED)]
    if "prior_used" in sample:
        title = f"Share of {output} and of {defects}"
        series.insert(0, Series(f"Share of {output}", "bars", sample["prior_used"], GREY))
    axis = Axis.around("", *(each.values for each in series), is_percent=True)
    return Figure("shares", title, axis, series, rows=sample.labels)


def _rates(sample: Sample) -> Figure:
    estimates = sample.limits("likelihood_used", "rate")
    axis = Axis.around("", *estimates, is_percent=True)
    marks = ("Others", "Worse beyond chance") if sample.is_worse.any() else ("", "")
    title = f"Rate of {defect_types.words(sample)[0]}"
    return forest("rates", title, sample.labels, axis, estimates, marked=sample.is_worse, marks=marks)
