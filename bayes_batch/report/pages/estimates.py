"""The pages of rates and of measurements: estimates with intervals against their limits, worst first."""

from math import floor, log10

import numpy as np

from bayes_batch.analyses.rate.analysis import Rate
from bayes_batch.cells.parsing import option_number
from bayes_batch.messages import option
from bayes_batch.report import labelling, wording
from bayes_batch.report.figures import MOST_DRAWN, RED, Axis, Series, forest
from bayes_batch.report.page import Page, PageTable
from bayes_batch.report.sample import Sample
from bayes_batch.tables.arrays import Floats

# The estimates of a rate, the best first, each with the stem of its limits' names.
_LIMITS_OF = {"true_rate": "true_rate", "posterior_mean": "posterior", "observed": "observed"}
_MARKS = ("Estimate", "")


def of_rates(sample: Sample) -> Page:
    analysis = sample.table.analysis
    sample = labelling.labelled(sample)
    name = next(each for each in _LIMITS_OF if each in sample or each == "observed")
    given = analysis.limit if isinstance(analysis, Rate) else None
    limit = 0 if given is None else option_number(option("limit"), given)
    has_a_limit = "p_above_limit" in sample
    rows, chosen = sample.highest(sample[name], "highest rates")
    if has_a_limit:
        urgency = sample["p_above_limit"] + sample[name] * 1e-9
        rows, chosen = sample.highest(urgency, "greatest chance of being above the limit")
    told = [_about_the_worst(sample.take(rows[:1]), name)]
    told += [_about_the_limit(sample, limit)] if has_a_limit else []
    if sample.table.period is not None:
        rows = np.arange(len(sample))[-MOST_DRAWN:]
        chosen = f"Of {sample.computed:,} rows, these are the latest. " if len(rows) < sample.computed else ""
    shown = sample.take(rows).or_called("All")
    counts = zip(shown["events_total"], shown["trials_total"], strict=True)
    columns = {
        shown.heading: shown.labels,
        "Count": [f"{events:,.0f} of {trials:,.0f}" for events, trials in counts] if "trials_total" in shown else None,
        "Observed rate": wording.percents(shown["observed"]),
    }
    if name != "observed":
        columns["True rate" if name == "true_rate" else "Estimated rate"] = shown.percents(name, _LIMITS_OF[name])
    columns[f"Chance above {100 * limit:g}%"] = _chances(shown["p_above_limit"])
    estimates = shown.limits(name, _LIMITS_OF[name])
    lines = [Series("Limit", "line", [limit] * len(shown), RED, style=1)] if has_a_limit else []
    axis = Axis.around("", *estimates, [limit], is_percent=True)
    figure = forest(
        "rates", "Rates with their intervals", shown.labels, axis, estimates, *lines, marks=_MARKS, is_wide=True
    )
    table = PageTable.of(columns, chosen + shown.about_limits("posterior_low"))
    assumed = [] if name == "observed" else [spread_note(sample)]
    return Page("The rates behind the counts", told, [table], [figure], assumed)


def _about_the_worst(worst: Sample, name: str) -> str:
    events = wording.plain(worst.header("events"))
    rate = f"rate of {events}" if events else "rate"
    if name == "true_rate":
        rate = "true rate, which allows for the test's errors,"
    estimate = worst.percents(name, _LIMITS_OF[name])[0]
    if worst.computed == 1:
        return f"The {rate} is {estimate}."
    how = "surest to be too high" if "p_above_limit" in worst else "highest"
    return f"The {rate} is {how} for {wording.shortened(worst.subjects[0], 50)}, at {estimate}."


def _about_the_limit(sample: Sample, limit: float) -> str:
    analysis, chances = sample.table.analysis, sample["p_above_limit"]
    sure = f"With a chance of over {analysis.percent}"
    subjects = sample.or_called("the rate").subjects
    if above := [subjects[row] for row in np.argsort(-chances) if chances[row] > analysis.confidence]:
        return f"{sure}, the limit of {100 * limit:g}% is passed by {wording.some(above)}."
    return f"No rate is above the limit of {100 * limit:g}% {sure.lower()}."


def _chances(values: Floats) -> list[str]:
    """Word chances that are never truly 0 or 1."""
    return [
        "" if np.isnan(each) else "<0.1%" if each < 0.0005 else ">99.9%" if each > 0.9995 else f"{each:.1%}"
        for each in values
    ]


def spread_note(sample: Sample) -> str:
    if "dispersion" not in sample:
        return "The intervals allow for chance alone, and not for any change from day to day."
    return (
        "Each interval is widened by how much its own rows vary. For under four that agree, it allows for chance alone."
    )


def of_measurements(sample: Sample) -> Page:
    sample = labelling.labelled(sample)
    has_limits = "p_within_limits" in sample
    if has_limits:
        rows, chosen = sample.highest(-sample["p_within_limits"], "least chance of being within limits")
    else:
        rows, chosen = sample.extremes(sample["posterior_mean"], "value")
    shown = sample.take(rows).or_called("The reading")
    decimals = int(np.clip(1 - floor(log10(np.nanmedian(shown["posterior_sd"]))), 0, 12))
    estimates = shown.limits("posterior_mean", "posterior")
    what = wording.plain(sample.header("value"), "Reading")
    cells = wording.amounts(*estimates, decimals=decimals)
    limits = {"Lower limit": shown.numbers("lower_limit"), "Upper limit": shown.numbers("upper_limit")}
    readings = wording.amounts(shown.numbers("value"), decimals=decimals)
    columns = {shown.heading: shown.labels, what: readings, "True value": cells}
    for name, values in limits.items():
        columns[name] = wording.as_given(values)
    columns["Chance within limits"] = chances = _chances(shown["p_within_limits"])
    within = f", with a chance of {chances[0]} of being within its limits" if chances[0] else ""
    told = [f"The true value of {shown.subjects[0]} is about {cells[0]}{within}."]
    if has_limits and sample.computed > 1 and sample.is_whole:
        doubtful = np.count_nonzero(sample["p_within_limits"] < sample.table.analysis.confidence)
        told.append(
            f"{doubtful:,} of {sample.computed:,} have a chance under {sample.table.analysis.percent} of being "
            "within limits."
        )
    more = [
        Series(name, "line" if len(set(values)) == 1 else "points", values, RED, style=number)
        for number, (name, values) in enumerate(limits.items(), 2)
        if not np.isnan(values).all()
    ]
    axis = Axis.around(what, *estimates, *limits.values(), from_zero=False)
    figure = forest(
        "values", "True values with their intervals", shown.labels, axis, estimates, *more, marks=_MARKS, is_wide=True
    )
    table = PageTable.of(columns, chosen + shown.about_limits("posterior_low"))
    return Page("The true values behind the readings", told, [table], [figure], sample.table.analysis.assumptions[:1])
