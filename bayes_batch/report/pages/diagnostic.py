"""The page of tests whose accuracy is given: what a result means."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bayes_batch.analyses.diagnostic.prediction import Prediction
from bayes_batch.formulas import ppv
from bayes_batch.formulas.two_by_two import natural_frequencies
from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import BLUE, COLOURS, ORANGE, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import regions
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.tables.arrays import Integers, Mask

PREDICTIVE_VALUES = "PPV is the chance that a positive result is right, and NPV that a negative one is."
_SAME_ACCURACY = "The test is as accurate in the people tested as in the study that measured it."
_OUTCOMES = {"expected_tp": ("Found", BLUE), "expected_fp": ("False alarm", ORANGE), "expected_fn": ("Missed", RED)}


def page(sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    if "ppv" not in sample:
        return _without_a_prevalence(sample)
    rows, chosen = _chosen(sample)
    shown = sample.take(rows)
    caption = f"{chosen}{PREDICTIVE_VALUES} {shown.about_limits('ppv_low')}"
    tables = [PageTable.of(_accuracy(shown) | predictive_values(shown), caption)]
    if totals := regions.totals(sample):
        told, figures = regions.answer(totals), people(totals)
        tables.insert(0, regions.table(totals))
    else:
        told, figures = answer(shown), people(shown.relabelled(at_prevalences))
    figures.append(curves(labelling.labelled(sample, with_second_table=False).take(rows)))
    return Page("What a test result means", told, tables, figures, [_SAME_ACCURACY])


def _accuracy(shown: Sample) -> dict[str, Sequence[str]]:
    return {
        shown.heading: shown.labels,
        "Sensitivity": shown.percents("sensitivity_used"),
        "Specificity": shown.percents("specificity_used"),
    }


def predictive_values(shown: Sample) -> dict[str, Sequence[str]]:
    return {
        "Prevalence": wording.prevalences(shown["prevalence_used"]),
        "PPV": shown.percents("ppv"),
        "NPV": shown.percents("npv"),
    }


def _chosen(sample: Sample) -> tuple[Integers, str]:
    """Return the rows to show: all of them, or each test once, and then the best and the worst."""
    firsts = np.flatnonzero(~pd.Index(sample.labels).duplicated())
    rank = sample["ppv"] + 1e-9 * np.nan_to_num(np.fmax(sample["ppv_low"], sample["sensitivity_used"] / 1000))
    if len(sample) <= MOST_LISTED or len(firsts) in (1, len(sample)):
        return sample.extremes(rank, "PPV")
    rows, chosen = sample.extremes(rank, "PPV", firsts, "tests" if sample.is_whole else "rows")
    return rows, f"{chosen}Each test is shown at the first of its prevalences. "


def at_prevalences(sample: Sample, labels: Sequence[str]) -> list[str]:
    """Return the labels, with the prevalence where only that tells two rows apart."""
    if len(set(labels)) == len(labels) and all(labels):
        return list(labels)
    at = wording.prevalences(sample["prevalence_used"])
    return [f"{label} at {each}" if label else f"At {each}" for label, each in zip(labels, at, strict=True)]


def answer(sample: Sample) -> list[str]:
    if "ppv" not in sample:
        return []
    best, worst = int(np.nanargmax(sample["ppv"])), int(np.nanargmin(sample["ppv"]))
    but = ", but that prevalence is only the study's own, and may not be the population's."
    ending = "." if sample.has_input("prevalence") else but
    if best != worst:
        return [_range_of_ppvs(sample, worst, best) + ending]
    return [_one_ppv(sample, best) + ending, *_in_people(sample.take([best]))]


def _range_of_ppvs(sample: Sample, worst: int, best: int) -> str:
    at, ppvs, names = wording.prevalences(sample["prevalence_used"]), sample.percents("ppv"), sample.subjects
    low, high = ppvs[worst], ppvs[best]
    if names[worst] != names[best]:
        low, high = (f"{ppvs[row]} for {wording.shortened(names[row], 70)}" for row in (worst, best))
    runs = "chance that a positive result is right runs from"
    if at[best] == at[worst]:
        return f"At a prevalence of {at[best]}, the {runs} {low} to {high}"
    return f"The {runs} {low} at a prevalence of {at[worst]} to {high} at {at[best]}"


def _one_ppv(sample: Sample, row: int) -> str:
    at = wording.prevalences(sample["prevalence_used"])[row]
    positive, negative = sample.percents("ppv")[row], sample.percents("npv")[row]
    told = f"At a prevalence of {at}, the chance that a positive result is right is {positive}"
    return f"{told}, and for a negative one it is {negative}" if negative else told


def _in_people(test: Sample) -> Iterator[str]:
    tp, fp, fn, tn = (test[f"expected_{name}"] for name in ("tp", "fp", "fn", "tn"))
    if np.isfinite(per := np.rint(tp + fp + fn + tn).item()) and per:
        counts = natural_frequencies(tp, fp, per, may_grow="people_tested" not in test)
        tested, positive, ill = (each.item() for each in counts)
        missed = wording.amounts(fn * tested / per, decimals=0)[0].replace("<1", "less than 1")
        yield (
            f"Of {tested:,.0f} people tested, {positive:,.0f} would test positive, "
            f"{ill:,.0f} of those would have the condition, and {missed} would be missed."
        )


def people(sample: Sample) -> list[Figure]:
    """Return the figure of those who are found, wrongly alarmed and missed."""
    if not all(result in sample for result in _OUTCOMES):
        return []
    ends = np.sum([sample[result] for result in _OUTCOMES], axis=0)
    axis = Axis.around("People (all others are rightly negative)", ends)
    series = []
    for result, (name, colour) in _OUTCOMES.items():
        has_room = sample[result] > 0.06 * axis.most
        texts = np.where(has_room, wording.amounts(sample[result]), "").tolist()
        series.append(Series(name, "bars", sample[result], colour, texts=texts))
    analysis = sample.table.analysis
    per = analysis.population if isinstance(analysis, Prediction) else None
    title = f"What happens to {per:,.0f} people" if per else "What happens to the people tested"
    return [Figure("people", title, axis, series, rows=sample.labels, stacked=True)]


def curves(sample: Sample) -> Figure:
    """Return each test's PPV at every prevalence, with a point where it was computed."""
    pairs = list(zip(sample["sensitivity_used"].tolist(), sample["specificity_used"].tolist(), strict=True))
    tests = [pair for pair in dict.fromkeys(pairs) if np.isfinite(sum(pair))]
    tests = [tests[at] for at in np.unique(np.linspace(0, len(tests) - 1, min(len(tests), 4)).round().astype(int))]
    axis = Axis.of_chances("Prevalence (log scale)", sample["prevalence_used"])
    series = []
    points = np.geomspace(axis.least, 0.95, 25)
    for number, (test, colour) in enumerate(zip(tests, COLOURS, strict=False)):
        own = np.array([pair == test for pair in pairs]) & (sample["prevalence_used"] >= axis.least)
        name = sample.labels[pairs.index(test)] or "PPV"
        value, low, high = (each[own] for each in sample.limits("ppv"))
        series += [
            Series(name, "line", ppv(*test, points), colour, points, style=number),
            Series(
                f"{name}, as computed",
                "points",
                value,
                colour,
                sample["prevalence_used"][own],
                low,
                high,
                texts=wording.percents(value) if len(tests) == 1 and len(sample) <= 4 else (),
                side="left",
                in_legend=False,
            ),
        ]
    up = Axis.of_percents("Chance that a positive result is right")
    return Figure("ppv", "PPV against prevalence", up, series, axis)


def accuracy_forests(sample: Sample, pooled: Mask | None = None) -> list[Figure]:
    found, labels = [], sample.labels
    for name in ("sensitivity", "specificity"):
        estimates = sample.limits(f"{name}_used")
        axis = Axis.around("", *estimates, [0.9, 1], is_percent=True, from_zero=False)
        found.append(forest(name, name.capitalize(), labels, axis, estimates, marked=pooled, marks=("", "Pooled")))
    return found


def _without_a_prevalence(sample: Sample) -> Page:
    rows, chosen = sample.extremes(sample["lr_positive"], "positive likelihood ratio")
    shown = sample.take(rows)
    ratios = {f"Ratio if {name}": wording.ratios(shown[f"lr_{name}"]) for name in ("positive", "negative")}
    table = PageTable.of(_accuracy(shown) | ratios, chosen + shown.about_limits("sensitivity_low"))
    told = ["These are the figures of the test itself. What a result means depends on the prevalence too."]
    return Page("The accuracy of the tests", told, [table], accuracy_forests(shown))
