"""Whether each source's rate is above that of the others in its group."""

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses.logs.log import Divided
from bayes_batch.analyses.logs.spread import scatter_of, shows_variation
from bayes_batch.cells import dates
from bayes_batch.formulas import dispersion
from bayes_batch.formulas.comparison import chance_above
from bayes_batch.formulas.strata import rate_ratio
from bayes_batch.spec.results import Values
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, to_mask
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.text import natural_sort_key

_HIDDEN_BY_CHANCE = 1.25  # Binomial noise makes days seem less alike. This much allows for it in simulations.
_FEWEST_TO_COMPARE = 5  # sources of one row each, from which on the others' scatter stands in for their own


def chance_of_worse(
    sums: dict[str, Floats], counted: Mask, groups: Groups, days: Divided | None, date_order: str | None
) -> Floats:
    """Return Fisher's chance, lowered where the rows or the days of the log vary by more than chance."""
    defects, size = (np.where(counted, sums[name], np.nan) for name in ("defects", "size"))
    others = [(groups.total(np.nan_to_num(each)) - each).round(9).clip(0) for each in (defects, size)]
    by_chance = chance_above(defects, size, *others)
    spread, freedom, are_single = _scatter(sums, counted, groups, (others[0], others[1]))
    if days is not None:
        of_days, their_freedom = _scatter_of_days(days, date_order, defects / size, groups)
        is_wider = of_days > np.nan_to_num(spread)
        spread, freedom = np.where(is_wider, of_days, spread), np.where(is_wider, their_freedom, freedom)
    if not (varies := (freedom > 0) & (spread > 0)).any():
        return by_chance
    from scipy.special import ndtri, stdtr

    rate = (defects + others[0]) / (size + others[1])
    score = (defects / size - others[0] / others[1]) / np.sqrt(rate * (1 - rate) * (1 / size + 1 / others[1]))
    # Fisher's own score is the better one for small counts, until its chance is too near 0 or 1 for a float.
    score = np.where(np.abs(by_chance - 0.5) < 0.5 - 1e-9, ndtri(by_chance), score)
    ratio = defects / size / (others[0] / others[1])
    allowing = stdtr(freedom, score / np.sqrt(np.where(are_single, _upwards(spread, ratio), spread)))
    if are_single.any():
        allowing = np.fmax(allowing, _of_the_worst_quarter(score, ratio, sums, are_single, groups))
    return np.where(varies & (np.abs(allowing - 0.5) < np.abs(by_chance - 0.5)), allowing, by_chance)


def _scatter(
    sums: dict[str, Floats], counted: Mask, groups: Groups, others: tuple[Floats, Floats]
) -> tuple[Floats, Floats, Mask]:
    """Return the dispersion of the group's rows, or of the source's own if that is more, with degrees of freedom.

    With them come the sources of the groups in which each has a single row.
    """
    own, own_freedom = scatter_of(sums, counted)
    statistic, freedom = groups.total(own), groups.total(own_freedom)
    spread = np.fmax(statistic / freedom, np.where(shows_variation(own, own_freedom), own / own_freedom, 0))
    sources = groups.total(counted)
    squares = np.where(counted, sums["squares"], 0)
    between = dispersion.pearson(*others, groups.total(squares) - squares) / (sources - 2)
    are_single = freedom == 0
    by_others = are_single & (sources >= _FEWEST_TO_COMPARE)
    freedom = np.where(by_others, sources - 2, np.where(shows_variation(statistic, freedom), freedom, 0))
    return np.where(by_others, between, spread), freedom, are_single & counted


def _upwards(spread: Floats, ratio: Floats) -> Floats:
    """Return the dispersion at a rate so many times the others'. What varies beyond chance does so by factors."""
    stretch = np.where(np.isfinite(ratio) & (ratio > 1), (ratio - 1) / np.log(ratio), 1)
    return np.fmin(spread, 1) + (spread - 1).clip(0) * stretch**2


def _of_the_worst_quarter(
    score: Floats, ratio: Floats, sums: dict[str, Floats], counted: Mask, groups: Groups
) -> Floats:
    """Judge each by the scatter of those below it, so that several bad ones do not hide each other (Rosner 1983).

    A source is as surely worse as any that it is above. The other sources get NaN.
    """
    from scipy.special import stdtr

    own = pd.DataFrame({name: sums[name] for name in ("defects", "size", "squares")} | {"sources": 1.0, "score": score})
    own = own[counted].sort_values("score")
    codes = groups.codes[own.index]
    below = own.groupby(codes).cumsum() - own
    freedom = below["sources"] - 1
    spread = dispersion.pearson(*(below[name].to_numpy() for name in ("defects", "size", "squares"))) / freedom
    is_among_them = below["sources"] >= 0.75 * groups.total(counted)[own.index]
    chances = stdtr(freedom, own["score"] / np.sqrt(_upwards(spread, ratio[own.index]))).where(is_among_them)
    return np.asarray(chances.groupby(codes).cummax().reindex(range(len(score))), float)


def _scatter_of_days(days: Divided, date_order: str | None, rate: Floats, groups: Groups) -> tuple[Floats, Floats]:
    """Return the dispersion of each group's days, raised where neighbouring days hang together."""
    order = np.lexsort((_in_time(days.key, date_order), days.source))
    order = order[(days.sums["size"][order] > 0) & to_mask(days.key.is_valid())[order]]
    source, size = days.source[order], days.sums["size"][order]
    expected = rate[source]
    residuals = np.nan_to_num(
        (days.sums["defects"][order] - size * expected) / np.sqrt(size * expected * (1 - expected))
    )
    products = np.where(np.diff(source, prepend=-1) == 0, residuals * np.roll(residuals, 1), 0)
    squares, paired, count = (
        np.bincount(source, each, len(rate)).astype(float) for each in (residuals**2, products, np.ones(len(size)))
    )
    squares, paired, freedom = (groups.total(each) for each in (squares, paired, (count - 1).clip(0)))
    # Residuals around a source's own mean seem less alike than they are, by about (1 + 3r) over their number.
    length = groups.total(count) / groups.total(count > 0)
    together = dispersion.persistence(_HIDDEN_BY_CHANCE * (paired + (squares + 3 * paired) / length), squares)
    spread = squares / freedom * (1 + together) / (1 - together)
    return np.where(freedom >= _FEWEST_TO_COMPARE, spread, 0), freedom * (1 - together**2) / (1 + together**2)


def _in_time(days: pa.DictionaryArray, order: str | None) -> Integers:
    """Return each day's rank: by its date, or by its name where it is none. Doubtful dates stay as they came."""
    readings = [dates.read(days.dictionary, each).numbers for each in ([order] if order else ["dmy", "mdy"])]
    fitting = [each for each in readings if (np.isnan(each) == np.isnan(np.fmax.reduce(readings))).all()]
    is_sure = bool(fitting) and np.array_equal(fitting[0], fitting[-1], equal_nan=True)
    read = fitting[0] if is_sure else np.arange(len(days.dictionary))
    by_name = np.argsort([" ".join(natural_sort_key(each)) for each in days.dictionary.to_pylist()], kind="stable")
    ranks = np.argsort(by_name[np.argsort(read[by_name], kind="stable")])
    return np.append(ranks, 0)[days.indices.fill_null(-1).to_numpy()]


def within_products(products: Divided, counted: Mask, groups: Groups, plain: Floats, level: float) -> Values:
    """Compare like with like. A source with under half of its output in shared products keeps its `plain` chance."""
    source, sums = products.source, products.sums
    is_known = counted[source] & to_mask(products.key.is_valid())
    strata = Groups.of([pa.array(groups.codes[source]).dictionary_encode(), products.key], len(source))
    own = np.where(is_known, sums["defects"], 0), np.where(is_known, sums["size"], 0)
    others = strata.total(own[0]) - own[0], (strata.total(own[1]) - own[1]).round(9)
    statistic, freedom = map(strata.total, scatter_of(sums, is_known))

    def summed(values: Floats) -> Floats:
        return np.bincount(source, values, len(counted)).astype(float)

    found = rate_ratio(own, others, np.fmax(statistic / freedom, 1), freedom, summed, level)
    is_comparable = (2 * summed(own[1] * (others[1] > 0)) >= summed(sums["size"])) & ~np.isnan(plain)
    ratios = dict(zip(("rate_ratio", "rate_ratio_low", "rate_ratio_high"), found, strict=False))
    values = {name: np.where(is_comparable, each, np.nan) for name, each in ratios.items()}
    return values | {"p_worse": np.where(is_comparable, found.chance_above_1, plain)}


def verdicts(p_worse: Floats, compared: Groups, level: float) -> pa.Array:
    """Call a source worse only where that holds after allowing for how many are compared (Bonferroni).

    Each gets only the upper tail's part of the level, as the rates of real logs are skewed towards that side.
    """
    known = ~np.isnan(p_worse)
    return text.where(known, text.pick(["no", "yes"], (1 - p_worse) * compared.total(known) < (1 - level) / 2), None)
