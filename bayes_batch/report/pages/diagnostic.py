"""The page of tests whose accuracy is given: what a result means."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayes_batch.analyses.diagnostic.prediction import Prediction
from bayes_batch.formulas import ppv
from bayes_batch.formulas.two_by_two import natural_frequencies
from bayes_batch.report import wording
from bayes_batch.report.figures import BLUE, COLOURS, ORANGE, RED, Axis, Figure, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.pages import regions
from bayes_batch.report.sample import MOST_LISTED, Sample
from bayes_batch.tables.arrays import Integers, Mask

SAME_ACCURACY = "The test is as accurate in the people tested as in the study that measured it."


def page(sample: Sample) -> Page:
    heading, labels = sample.labels()
    if "ppv" not in sample:
        return _without_a_prevalence(sample, heading, labels)
    rows, chosen = _chosen(sample, labels)
    shown, names = sample.take(rows), [labels[row] for row in rows]
    columns = {
        heading: names,
        "Sensitivity": shown.percents("sensitivity_used"),
        "Specificity": shown.percents("specificity_used"),
        "Prevalence": wording.prevalences(shown["prevalence_used"]),
        "PPV": shown.percents("ppv"),
        "NPV": shown.percents("npv"),
    }
    caption = (
        f"{chosen}PPV is the chance that a positive result is right, and NPV that a negative one is. "
        f"{shown.about_limits('ppv_low')}"
    )
    told, test_names = answer(shown, names), sample.labels(with_second_table=False)[1]
    tables = [PageTable.of(columns, caption)]
    figures = [*people(shown, at_prevalences(shown, names)), curves(shown, [test_names[row] for row in rows])]
    if totals := regions.totals(sample):
        told = regions.answer(*totals)
        tables = [regions.table(*totals), *tables]
        figures = [*people(*totals), figures[-1]]
    return Page("What a test result means", told, tables, figures, [SAME_ACCURACY])


def _chosen(sample: Sample, labels: Sequence[str]) -> tuple[Integers, str]:
    """Return the rows to show: all of them, or each test once, and then the best and the worst."""
    firsts = np.flatnonzero(~pd.Index(labels).duplicated()) if len(sample) > MOST_LISTED else np.arange(len(sample))
    rank = sample["ppv"] + 1e-9 * np.nan_to_num(np.fmax(sample["ppv_low"], sample["sensitivity_used"] / 1000))
    if len(firsts) < 2 or len(firsts) == len(sample):
        return sample.extremes(rank, "PPV")
    rows, chosen = sample.extremes(rank, "PPV", firsts, "tests" if sample.is_whole else "rows")
    return rows, f"{chosen}Each test is shown at the first of its prevalences. "


def at_prevalences(sample: Sample, labels: Sequence[str]) -> list[str]:
    """Return the labels, with the prevalence where only that tells two rows apart."""
    if len(set(labels)) == len(labels) and all(labels):
        return list(labels)
    at = wording.prevalences(sample["prevalence_used"])
    return [f"{label} at {each}" if label else f"At {each}" for label, each in zip(labels, at, strict=True)]


def answer(sample: Sample, labels: Sequence[str]) -> list[str]:
    if "ppv" not in sample:
        return []
    first, *rest = _predictive_values(sample, labels)
    if not any(each.name == "prevalence" for each in sample.table.inputs):
        first = f"{first[:-1]}, but that prevalence is only the study's own, and may not be the population's."
    return [first, *rest]


def _predictive_values(sample: Sample, labels: Sequence[str]) -> list[str]:
    best, worst = int(np.nanargmax(sample["ppv"])), int(np.nanargmin(sample["ppv"]))
    at = wording.prevalences(sample["prevalence_used"])
    ppvs = sample.percents("ppv")
    if best != worst:
        first, last = (
            f"{ppvs[row]} for {wording.shortened(labels[row], 70)} "
            if labels[best] != labels[worst]
            else f"{ppvs[row]} "
            for row in (best, worst)
        )
        if at[best] == at[worst]:
            return [
                f"At a prevalence of {at[best]}, "
                f"the chance that a positive result is right runs from {last}to {first.strip()}."
            ]
        return [
            f"The chance that a positive result is right runs from {last}at a prevalence of {at[worst]} to {first}"
            f"at {at[best]}."
        ]
    told = f"At a prevalence of {at[best]}, the chance that a positive result is right is {ppvs[best]}"
    found = [
        f"{told}, and for a negative one it is {sample.percents('npv')[best]}."
        if np.isfinite(sample["npv"][best])
        else f"{told}."
    ]
    tp, fp, fn, tn = (sample[f"expected_{name}"][best : best + 1] for name in ("tp", "fp", "fn", "tn"))
    if np.isfinite(per := np.rint(tp + fp + fn + tn).item()) and per:
        tested, positive, ill = (
            each.item() for each in natural_frequencies(tp, fp, per, may_grow="people_tested" not in sample)
        )
        missed = wording.amounts([fn.item() * tested / per], decimals=0)[0].replace("<1", "less than 1")
        found.append(
            f"Of {tested:,.0f} people tested, {positive:,.0f} would test positive, "
            f"{ill:,.0f} of those would have the condition, and {missed} would be missed."
        )
    return found


def people(sample: Sample, labels: Sequence[str]) -> list[Figure]:
    """Return the figure of those who are found, wrongly alarmed and missed."""
    kinds = {"tp": ("Found", BLUE), "fp": ("False alarm", ORANGE), "fn": ("Missed", RED)}
    if not all(f"expected_{name}" in sample for name in kinds):
        return []
    axis = Axis.around(
        "People (all others are rightly negative)", np.sum([sample[f"expected_{name}"] for name in kinds], axis=0)
    )
    series = [
        Series(
            name,
            "bars",
            values := sample[f"expected_{cell}"],
            colour,
            texts=[
                text if value > 0.06 * axis.most else ""
                for text, value in zip(wording.amounts(values), values, strict=True)
            ],
        )
        for cell, (name, colour) in kinds.items()
    ]
    analysis = sample.table.analysis
    per = analysis.population if isinstance(analysis, Prediction) else None
    return [
        Figure(
            "people",
            f"What happens to {per:,.0f} people" if per else "What happens to the people tested",
            axis,
            series,
            rows=labels,
            stacked=True,
        )
    ]


def curves(sample: Sample, labels: Sequence[str]) -> Figure:
    """Return each test's PPV at every prevalence, with a point where it was computed."""
    pairs = list(zip(sample["sensitivity_used"].tolist(), sample["specificity_used"].tolist(), strict=True))
    tests = [pair for pair in dict.fromkeys(pairs) if np.isfinite(sum(pair))]
    tests = [tests[at] for at in np.unique(np.linspace(0, len(tests) - 1, min(len(tests), 4)).round().astype(int))]
    axis = Axis.of_chances("Prevalence (log scale)", sample["prevalence_used"])
    series = []
    points = np.geomspace(axis.least, 0.95, 25)
    for number, (test, colour) in enumerate(zip(tests, COLOURS, strict=False)):
        own = np.array([pair == test for pair in pairs]) & (sample["prevalence_used"] >= axis.least)
        name = labels[pairs.index(test)] or "PPV"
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
    return Figure(
        "ppv",
        "PPV against prevalence",
        Axis("Chance that a positive result is right", is_percent=True, step=0.2),
        series,
        axis,
    )


def accuracy_forests(sample: Sample, labels: Sequence[str], pooled: Mask | None = None) -> list[Figure]:
    found = []
    for name in ("sensitivity", "specificity"):
        estimates = sample.limits(f"{name}_used")
        axis = Axis.around("", *estimates, [0.9, 1], is_percent=True, from_zero=False)
        found.append(forest(name, name.capitalize(), labels, axis, estimates, marked=pooled, marks=("", "Pooled")))
    return found


def _without_a_prevalence(sample: Sample, heading: str, labels: Sequence[str]) -> Page:
    rows, chosen = sample.extremes(sample["lr_positive"], "positive likelihood ratio")
    shown, names = sample.take(rows), [labels[row] for row in rows]
    columns = {
        heading: names,
        "Sensitivity": shown.percents("sensitivity_used"),
        "Specificity": shown.percents("specificity_used"),
    }
    columns |= {f"Ratio if {name}": wording.ratios(shown[f"lr_{name}"]) for name in ("positive", "negative")}
    told = ["These are the figures of the test itself. What a result means depends on the prevalence too."]
    return Page(
        "The accuracy of the tests",
        told,
        [PageTable.of(columns, chosen + shown.about_limits("sensitivity_low"))],
        accuracy_forests(shown, names),
    )
