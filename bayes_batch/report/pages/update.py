"""The page of a probability that evidence has moved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.update.analysis import Update
from bayes_batch.formulas.theorem import to_odds, to_probability
from bayes_batch.report import wording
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
    is_chained = "step_number" in sample and np.nanmax(sample["step_number"]) > 1
    if is_chained:
        rows, last, chosen = _chains(sample)
        own = sample.naming_columns(besides=table.keys)
        steps = [
            name if name and not name.isdigit() else f"Step {number:.0f}"
            for name, number in zip(sample.take(rows).joined(own), sample["step_number"][rows], strict=True)
        ]
        cases = sample.take(rows).joined(table.keys)
        heading = sample.heading([*(table.keys if len(set(cases)) > 1 else ()), *own])
        names = [f"{case}: {step}" if len(set(cases)) > 1 else step for case, step in zip(cases, steps, strict=True)]
    else:
        heading, labels = sample.labels()
        rows, chosen = sample.extremes(sample["posterior"], "probability after the evidence")
        last = np.arange(len(sample))
        names = [labels[row] for row in rows]
        cases = names
    shown, results = sample.take(rows), sample.header("result")
    columns = {
        heading: names,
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
    assumed = (
        ["The pieces of evidence are taken as independent. A repeat of the same test seldom is."]
        if is_chained or sample.header("lr 2")
        else []
    )
    assumed += [f"The {name} threshold is {100 * value:g}%." for name, value in thresholds.items()]
    figures = [_after(shown, names, thresholds)]
    if sample.header("score") and "lr_used" in sample and len(sample) > 2:
        figures.insert(0, _rebased(sample))
        assumed.append(f"The scores are taken as well calibrated at {_trained_at(sample)}.")
    elif len(shown) <= len(COLOURS):
        figures.insert(0, _nomogram(shown, names, thresholds))
    return Page(
        "What the evidence says",
        _answer(sample, shown, cases, last),
        [PageTable.of(columns, caption)],
        figures,
        assumed,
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
    return (
        rows[-MOST_ROWS:],
        last,
        f"{among}, these end highest. "
        if len(rows) <= MOST_ROWS
        else f"These are the last {MOST_ROWS} steps of the case that ends highest. ",
    )


def _answer(sample: Sample, shown: Sample, cases: Sequence[str], last: Integers) -> list[str]:
    ends = {case: (cases.index(case), row) for row, case in enumerate(cases)}
    before, after = wording.risks(shown["prior_used"]), wording.risks(*shown.limits("posterior"))
    if len(last) <= 2:
        who = shown.heading(shown.table.keys)
        ends = {f"{who} {case}".strip() if 0 < len(case) < 5 else case: rows for case, rows in ends.items()}
        decided = [f": {each}" if isinstance(each, str) else "" for each in shown["decision"]]
        return [
            (
                f"{f'For {case}, the' if case else 'The'} probability goes from {before[first]} to {after[row]}"
                f"{decided[row]}."
            )
            for case, (first, row) in ends.items()
        ]
    case, (_, row) = max(ends.items(), key=lambda item: shown["posterior"][item[1][1]])
    found = [f"The probability ends highest for {wording.shortened(case, 50)}, at {after[row]}."]
    if len(set(sample["prior_used"])) == 1:
        found.insert(0, f"Before the evidence, the probability is {before[0]}.")
    if "decision" in sample and sample.is_whole:
        counts = Counter(sample["decision"][last])
        found.append(
            "The decision is "
            f"{listed([f'{name} for {counts[name]:,}' for name in ('treat', 'test', 'rule out') if counts[name]])}."
        )
    return found


def _nomogram(sample: Sample, labels: Sequence[str], thresholds: Mapping[str, float]) -> Figure:
    """Return Fagan's nomogram: a line from the prior, through the likelihood ratio, meets the posterior."""

    def logit(chances: Numbers) -> Floats:
        return np.log(np.divide(chances, np.subtract(1, chances))).clip(-9.3, 9.3)

    before, after = -logit(sample["prior_used"]), logit(sample["posterior"])
    reach = max(np.abs([*before, *after, *logit(list(thresholds.values()))]).max(), 4.7) * 1.05
    ticks = np.array([each for each in _TICKS if abs(logit([each])[0]) <= reach])
    ratios = np.array(
        [10.0**power for power in range(-4, 5) if abs(power) * np.log(10) / 2 < reach and (reach < 7 or power % 2 == 0)]
    )
    scales = (("Before", -logit(ticks), 0), ("Likelihood ratio", np.log(ratios) / 2, 1), ("After", logit(ticks), 2))
    series = []
    for name, heights, at in scales:
        texts = [f"{each:g}" for each in ratios] if at == 1 else [f"{100 * each:g}%" for each in ticks]
        series += [
            Series(f"{name} scale", "line", [-reach, reach], GREY, [at, at], in_legend=False),
            Series(
                f"{name} ticks",
                "labels",
                heights,
                GREY,
                [at] * len(texts),
                texts=texts,
                side="right" if at else "left",
                in_legend=False,
            ),
        ]
    series += [
        Series(label or "Evidence", "line", [start, end], colour, [0, 2], style=number)
        for number, (label, start, end, colour) in enumerate(zip(labels, before, after, COLOURS, strict=False))
    ]
    if thresholds:
        heights = logit(list(thresholds.values()))
        series.append(
            Series(
                "Thresholds",
                "points",
                heights,
                RED,
                [2] * len(heights),
                style=1,
                texts=list(thresholds),
                side="left",
                in_legend=False,
            )
        )
    return Figure(
        "nomogram",
        "Before, likelihood ratio, after (Fagan)",
        Axis("", -reach, reach, hidden=True),
        series,
        Axis("", -0.4, 2.4, hidden=True),
    )


def _after(sample: Sample, labels: Sequence[str], thresholds: Mapping[str, float]) -> Figure:
    estimates: Sequence[Floats] = sample.limits("posterior")
    every = [sample["posterior"], sample["prior_used"], list(thresholds.values())]
    least = min(np.nanmin(each) for each in every[:2])
    is_small = 0 < least < 0.005
    axis = (
        Axis.of_chances("Probability (log scale)", *every)
        if is_small
        else Axis.around("Probability", *every, estimates[2], is_percent=True)
    )
    estimates = tuple(each.clip(axis.least) for each in estimates)  # the smallest stand on the edge of a log axis
    if least < axis.least:
        axis = replace(axis, title=f"Probability ({100 * axis.least:g}% stands for any less)")
    more = [Series("Before", "points", sample["prior_used"].clip(axis.least), GREY, style=2)]
    more += [
        Series(f"{name.capitalize()} threshold", "line", [value] * len(sample), RED, style=number)
        for number, (name, value) in enumerate(thresholds.items(), 1)
    ]
    return forest(
        "probability",
        "The probability before and after",
        [each or "Evidence" for each in labels],
        axis,
        estimates,
        *more,
        marks=("After", ""),
    )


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
    return Figure(
        "rebased",
        f"The scores at {at}",
        Axis("Probability", is_percent=True, step=0.2),
        series,
        Axis(wording.plain(sample.header("score"), "Score"), step=0.2),
    )
