"""The pages of rates and of measurements: estimates with intervals against their limits, worst first."""

from math import floor, log10

import numpy as np

from bayes_batch.analyses.rate.analysis import Rate
from bayes_batch.inputs.cells.parsing import option_number
from bayes_batch.report import wording
from bayes_batch.report.figures import RED, Axis, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import MOST_ROWS, Sample
from bayes_batch.tables.arrays import Floats


def of_rates(sample: Sample) -> Page:
    analysis = sample.table.analysis
    heading, labels = sample.labels()
    name, stem = (
        ("true_rate", "true_rate")
        if "true_rate" in sample
        else ("posterior_mean", "posterior")
        if "posterior_mean" in sample
        else ("observed", "")
    )
    limit = (
        option_number("--limit", analysis.limit) if isinstance(analysis, Rate) and analysis.limit is not None else None
    )
    by_limit = limit is not None and "p_above_limit" in sample
    rows, chosen = (
        sample.highest(sample["p_above_limit"] + sample[name] * 1e-9, "greatest chance of being above the limit")
        if by_limit
        else sample.highest(sample[name], "highest rates")
    )
    worst = int(rows[0])
    if getattr(analysis, "period", None):
        rows = np.arange(len(sample))[-MOST_ROWS:]
        chosen = f"Of {sample.computed:,} rows, these are the latest. " if len(rows) < sample.computed else ""
    shown = sample.take(rows)
    names = [labels[row] or "All" for row in rows]
    what = wording.plain(sample.header("events"), "") or None
    columns = {
        heading: names,
        "Count": [
            f"{events:,.0f} of {trials:,.0f}"
            for events, trials in zip(shown["events_total"], shown["trials_total"], strict=True)
        ]
        if "trials_total" in shown
        else None,
        "Observed rate": wording.percents(shown["observed"]),
        "True rate" if name == "true_rate" else "Estimated rate": shown.percents(name, stem) if stem else None,
        f"Chance above {100 * (limit or 0):g}%": _chances(shown["p_above_limit"]),
    }
    rate = f"rate of {what}" if what else "rate"
    rate = "true rate, which allows for the test's errors," if name == "true_rate" else rate
    estimate = sample.take([worst]).percents(name, stem or name)[0]
    told = [
        f"The {rate} is {estimate}."
        if sample.computed == 1
        else (
            f"The {rate} is {'surest to be too high' if by_limit else 'highest'} for "
            f"{wording.shortened(labels[worst], 50)}, at {estimate}."
        )
    ]
    more = []
    if limit is not None and by_limit:
        above = [
            labels[row] or "the rate"
            for row in np.argsort(-sample["p_above_limit"])
            if sample["p_above_limit"][row] > analysis.confidence
        ]
        sure = f"With a chance of over {analysis.percent}"
        told.append(
            f"{sure}, the limit of {100 * limit:g}% is passed by {wording.some(above)}."
            if above
            else f"No rate is above the limit of {100 * limit:g}% {sure.lower()}."
        )
        more = [Series("Limit", "line", [limit] * len(shown), RED, style=1)]
    estimates = shown.limits(name, stem or name)
    figure = forest(
        "rates",
        "Rates with their intervals",
        names,
        Axis.around("", *estimates, [limit or 0], is_percent=True),
        estimates,
        *more,
        marks=("Estimate", ""),
        is_wide=True,
    )
    assumed = [spread_note(sample)] if stem else []
    return Page(
        "The rates behind the counts",
        told,
        [PageTable.of(columns, chosen + shown.about_limits("posterior_low"))],
        [figure],
        assumed,
    )


def _chances(values: Floats) -> list[str]:
    """Word chances that are never truly 0 or 1."""
    return [
        "" if np.isnan(each) else "<0.1%" if each < 0.0005 else ">99.9%" if each > 0.9995 else f"{each:.1%}"
        for each in values
    ]


def spread_note(sample: Sample) -> str:
    if "dispersion" not in sample:
        return "The intervals allow for chance alone, and not for any change from day to day."
    return "The intervals are widened by how much the rows of each group vary."


def of_measurements(sample: Sample) -> Page:
    heading, labels = sample.labels()
    has_limits = "p_within_limits" in sample
    rows, chosen = (
        sample.highest(-sample["p_within_limits"], "least chance of being within limits")
        if has_limits
        else sample.extremes(sample["posterior_mean"], "value")
    )
    shown = sample.take(rows)
    names = [labels[row] or "The reading" for row in rows]
    decimals = int(np.clip(1 - floor(log10(np.nanmedian(shown["posterior_sd"]))), 0, 12))
    estimates = shown.limits("posterior_mean", "posterior")
    what = wording.plain(sample.header("value"), "Reading")
    cells = wording.amounts(*estimates, decimals=decimals)
    limits = {name: shown.numbers(f"{name}_limit") for name in ("lower", "upper")}
    columns = {heading: names, what: wording.amounts(shown.numbers("value"), decimals=decimals), "True value": cells}
    columns |= {
        f"{name.capitalize()} limit": [f"{each:g}".replace("nan", "") for each in values]
        for name, values in limits.items()
    }
    columns["Chance within limits"] = chances = _chances(shown["p_within_limits"])
    told = [
        f"The true value of {names[0]} is about {cells[0]}"
        f"{f', with a chance of {chances[0]} of being within its limits' if chances[0] else ''}."
    ]
    if has_limits and sample.computed > 1 and sample.is_whole:
        doubtful = np.count_nonzero(sample["p_within_limits"] < sample.table.analysis.confidence)
        told.append(
            f"{doubtful:,} of {sample.computed:,} have a chance under {sample.table.analysis.percent} of being "
            "within limits."
        )
    more = [
        Series(f"{name.capitalize()} limit", "line" if len(set(values)) == 1 else "points", values, RED, style=number)
        for number, (name, values) in enumerate(limits.items(), 2)
        if not np.isnan(values).all()
    ]
    axis = Axis.around(what, *estimates, *limits.values(), from_zero=False)
    figure = forest(
        "values",
        "True values with their intervals",
        names,
        axis,
        estimates,
        *more,
        marks=("Estimate", ""),
        is_wide=True,
    )
    return Page(
        "The true values behind the readings",
        told,
        [PageTable.of(columns, chosen + shown.about_limits("posterior_low"))],
        [figure],
        [sample.table.analysis.assumptions[0]],
    )
