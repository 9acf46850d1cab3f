"""The page of a probability that evidence has moved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.update.analysis import Update
from bayes_batch.formulas.theorem import to_odds, to_probability
from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import BLUE, COLOURS, GREY, RED, Axis, Figure, Numbers, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import MOST_LISTED, MOST_ROWS, Sample
from bayes_batch.tables.arrays import Floats, Integers
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import listed

_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999, 0.9999)


def page(sample: Sample) -> Page:
    analysis, table = sample.table.analysis, sample.table
    thresholds = analysis.thresholds if isinstance(analysis, Update) else {}
    if sample.is_chained:
        rows, last, chosen = _chains(sample)
        cases = sample.take(rows).labelled_by(table.keys)
        shown = _as_steps(cases, labelling.of_steps(sample))
    else:
        rows, chosen = sample.extremes(sample["posterior"], "probability after the evidence")
        last = np.arange(len(sample))
        shown = cases = labelling.labelled(sample).take(rows)
    results = sample.header("result")
    columns = {
        shown.heading: shown.labels,
        "Result": shown.texts(table.headers.index(results)) if results in table.headers and results else None,
        "Score": wording.amounts(shown.numbers("score"), decimals=3) if sample.header("score") else None,
        "Before": wording.risks(shown["prior_used"], beside=shown["posterior"]),
        "Likelihood ratio": wording.ratios(shown["lr_used"]),
        "After": wording.risks(*shown.limits("posterior"), beside=shown["prior_used"]),
        "Decision": shown.capitalised("decision"),
    }
    caption = (
        f"{chosen}The likelihood ratio is what the evidence multiplies the odds by. "
        f"{shown.about_limits('posterior_low')}"
    )
    assumed = []
    if sample.is_chained or sample.header("lr 2"):
        assumed.append("The pieces of evidence are taken as independent. A repeat of the same test seldom is.")
    assumed += [f"The {name} threshold is {100 * value:g}%." for name, value in thresholds.items()]
    shown = shown.or_called("Evidence")
    figures = [_after(shown, thresholds)]
    if sample.header("score") and "lr_used" in sample and len(sample) > 2:
        figures.insert(0, _rebased(sample))
        assumed.append(f"The scores are taken as well calibrated at {_trained_at(sample)}.")
    elif len(shown) <= len(COLOURS):
        figures.insert(0, _nomogram(shown, thresholds))
    return Page(
        "What the evidence says", _answer(sample, cases, last), [PageTable.of(columns, caption)], figures, assumed
    )


def _chains(sample: Sample) -> tuple[Integers, Integers, str]:
    """Return the steps to show, the last step of every case, and how they were chosen."""
    cases = Groups.of([pa.array(sample.joined(sample.table.keys)).dictionary_encode()], len(sample))
    order, starts = cases.order(sample["step_number"], stable=True)
    last = order[np.roll(starts, -1)]
    sizes = np.bincount(cases.codes)
    if len(sample) <= MOST_LISTED:
        return order, last, ""
    ranked = np.argsort(-sample["posterior"][last], kind="stable")
    ranked = ranked[: max(np.searchsorted(np.cumsum(sizes[ranked]), MOST_ROWS, "right"), 1)]
    rows = np.concatenate([order[cases.codes[order] == case] for case in ranked])
    among = f"Of {cases.count:,} cases" if sample.is_whole else f"Of the first {cases.count:,} cases"
    if len(rows) <= MOST_ROWS:
        return rows, last, f"{among}, these end highest. "
    return rows[-MOST_ROWS:], last, f"These are the last {MOST_ROWS} steps of the case that ends highest. "


def _as_steps(cases: Sample, columns: Sequence[int]) -> Sample:
    """Label each step by those columns, and by its case too if there are several."""
    steps = [
        name if name and not name.isdigit() else f"Step {number:.0f}"
        for name, number in zip(cases.joined(columns), cases["step_number"], strict=True)
    ]
    if len(set(cases.labels)) == 1:
        return replace(cases, heading=cases.heading_of(columns), labels=steps)
    labels = [f"{case}: {step}" for case, step in zip(cases.labels, steps, strict=True)]
    return replace(cases, heading=cases.heading_of([*cases.table.keys, *columns]), labels=labels)


def _answer(sample: Sample, shown: Sample, last: Integers) -> list[str]:
    """Tell of the cases by which the shown rows are labelled."""
    ends = {case: row for row, case in enumerate(shown.subjects)}
    before, after = wording.risks(shown["prior_used"]), wording.risks(*shown.limits("posterior"))
    if len(last) <= 2:
        found = []
        for case, row in ends.items():
            first, decision = shown.subjects.index(case), shown["decision"][row]
            if case == shown.labels[row] and 0 < len(case) < 5:
                case = f"{shown.heading_of(shown.table.keys)} {case}".strip()
            opening = f"For {case}, the" if case else "The"
            decided = f": {decision}" if isinstance(decision, str) else ""
            found.append(f"{opening} probability goes from {before[first]} to {after[row]}{decided}.")
        return found
    case, row = max(ends.items(), key=lambda end: shown["posterior"][end[1]])
    found = [f"The probability ends highest for {wording.shortened(case, 50)}, at {after[row]}."]
    if len(set(sample["prior_used"])) == 1:
        found.insert(0, f"Before the evidence, the probability is {before[0]}.")
    if "decision" in sample and sample.is_whole:
        counts = Counter(sample["decision"][last])
        decisions = [f"{name} for {counts[name]:,}" for name in ("treat", "test", "rule out") if counts[name]]
        found.append(f"The decision is {listed(decisions)}.")
    return found


def _nomogram(sample: Sample, thresholds: Mapping[str, float]) -> Figure:
    """Return Fagan's nomogram: a line from the prior, through the likelihood ratio, meets the posterior."""

    def logit(chances: Numbers) -> Floats:
        return np.log(np.divide(chances, np.subtract(1, chances))).clip(-9.3, 9.3)

    before, after = -logit(sample["prior_used"]), logit(sample["posterior"])
    reach = max(np.abs([*before, *after, *logit(list(thresholds.values()))]).max(), 4.7) * 1.05
    ticks = np.array([each for each in _TICKS if abs(logit([each])[0]) <= reach])
    powers = [power for power in range(-4, 5, 1 if reach < 7 else 2) if abs(power) * np.log(10) / 2 < reach]
    ratios, chances = np.power(10.0, powers), [f"{100 * each:g}%" for each in ticks]
    series = [
        *_scale("Before", 0, reach, -logit(ticks), chances),
        *_scale("Likelihood ratio", 1, reach, np.log(ratios) / 2, wording.as_given(ratios)),
        *_scale("After", 2, reach, logit(ticks), chances),
    ]
    for number, (label, start, end) in enumerate(zip(sample.labels, before, after, strict=True)):
        series.append(Series(label, "line", [start, end], COLOURS[number], [0, 2], style=number))
    if names := list(thresholds):
        heights, at = logit(list(thresholds.values())), [2] * len(names)
        series.append(
            Series("Thresholds", "points", heights, RED, at, style=1, texts=names, side="left", in_legend=False)
        )
    up, across = Axis("", -reach, reach, hidden=True), Axis("", -0.4, 2.4, hidden=True)
    return Figure("nomogram", "Before, likelihood ratio, after (Fagan)", up, series, across)


def _scale(name: str, at: int, reach: float, heights: Floats, texts: Sequence[str]) -> list[Series]:
    """Return one of the nomogram's upright lines, and its ticks."""
    line = Series(f"{name} scale", "line", [-reach, reach], GREY, [at, at], in_legend=False)
    ticks = Series(f"{name} ticks", "labels", heights, GREY, [at] * len(texts), texts=texts, in_legend=False)
    return [line, replace(ticks, side="right" if at else "left")]


def _after(sample: Sample, thresholds: Mapping[str, float]) -> Figure:
    estimates: Sequence[Floats] = sample.limits("posterior")
    every = [sample["posterior"], sample["prior_used"], list(thresholds.values())]
    least = min(np.nanmin(each) for each in every[:2])
    if 0 < least < 0.005:
        axis = Axis.of_chances("Probability (log scale)", *every)
    else:
        axis = Axis.around("Probability", *every, estimates[2], is_percent=True)
    estimates = tuple(each.clip(axis.least) for each in estimates)  # the smallest stand on the edge of a log axis
    if least < axis.least:
        axis = replace(axis, title=f"Probability ({100 * axis.least:g}% stands for any less)")
    more = [Series("Before", "points", sample["prior_used"].clip(axis.least), GREY, style=2)]
    more += [
        Series(f"{name.capitalize()} threshold", "line", [value] * len(sample), RED, style=number)
        for number, (name, value) in enumerate(thresholds.items(), 1)
    ]
    title = "The probability before and after"
    return forest("probability", title, sample.labels, axis, estimates, *more, marks=("After", ""))


def _scores(sample: Sample) -> Floats:
    scores = sample.numbers("score")
    return scores / 100 if np.nanmax(scores, initial=0) > 1 else scores


def _trained_at(sample: Sample) -> str:
    """Name the prevalence of the training data, whose odds turned each score's into its likelihood ratio."""
    trained = to_probability(to_odds(_scores(sample)) / sample["lr_used"])
    distinct = np.unique(trained[np.isfinite(trained)].round(6))
    which = f", which is {wording.prevalences(distinct)[0]}" if len(distinct) == 1 else ""
    return f"the prevalence that the classifier was trained at{which}"


def _rebased(sample: Sample) -> Figure:
    scores = _scores(sample)
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    rows = order[np.unique((scores[order] + sample["posterior"][order]).round(2), return_index=True)[1]]
    priors = wording.prevalences(np.unique(sample["prior_used"])[:2])
    at = "the true prevalence" if priors[1:] else f"a prevalence of {priors[0]}"
    series = [
        Series("As scored", "line", [0, 1], GREY, [0, 1], style=1),
        Series("At the true prevalence", "points", sample["posterior"][rows], BLUE, scores[rows]),
    ]
    across = Axis(wording.plain(sample.header("score"), "Score"), step=0.2)
    return Figure("rebased", f"The scores at {at}", Axis.of_percents("Probability"), series, across)
