"""Each source's posterior, from the sums of its rows."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from bayes_batch.analyses.analysis import Grouping
from bayes_batch.analyses.logs.log import Divided
from bayes_batch.analyses.logs.sums import is_counted, known_sum
from bayes_batch.analyses.partition import intervals, results, worse
from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.formulas.arithmetic import divide, magnified
from bayes_batch.formulas.intervals import wilson
from bayes_batch.messages import advised, option
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.facts import Matter, raise_doubt
from bayes_batch.rows.layout import Layout
from bayes_batch.rows.recorder import ProblemRecorder, figure, of_rows
from bayes_batch.rows.sums import of_all_others
from bayes_batch.spec.results import Values
from bayes_batch.spec.shape import Shape
from bayes_batch.tables import keys
from bayes_batch.tables.arrays import Floats, Mask, rounding
from bayes_batch.tables.block import numbered
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table

SHARES_SUM = Rule(
    "shares-sum",
    "A group's shares are more than one point from 100%.",
    "{cell} is one of shares that sum to {sum}, not 100%. {hint}",
)
SHARES_RESCALED = Rule(
    "shares-rescaled",
    "A group's shares are within one point of 100%, and were rescaled.",
    "{cell} is one of shares that sum to {sum}. They are rescaled to 100%.",
    Status.WARNING,
)
MIXED_PRIORS = Rule(
    "mixed-priors",
    "Some rows of a group give only a share, and others only an output.",
    "{cell} has no share, and another row of its group has no output. Give every row the one or the other.",
)
NOT_INSPECTED = Rule(
    "not-inspected",
    "A source has output, but none of it was inspected.",
    '{cell} holds "{value}", of whose output nothing was inspected, so it has no defect rate.',
)
NO_FIGURES = Rule(
    "no-figures",
    "A source has no output in any of its rows.",
    '{cell} holds "{value}", which has no figures in any row. It is taken to have made nothing.',
    Status.WARNING,
)
_ONE_POINT = 0.01 + 1e-12


def posteriors(
    pool: PooledRows,
    problems: ProblemRecorder,
    wanted: Collection[str],
    hint: str,
    level: float,
    divided: Mapping[str, Divided],
) -> Values:
    layout, sums = problems.layout, pool.sums
    names = pool.keys["name"]  # the defect type, if any, then the other keys, the period, and last the source
    alone = pool.alone if layout.request.of_records else problems.skipped
    groups = Groups.of(names[:-1], len(pool), alone)
    own = names[-len(layout.names) :]
    for index, twins in zip(layout.names, keys.case_twins(own), strict=True):
        problems.add(rules.KEY_CASE, twins, index)
    if "inspected" in layout.bindings:
        uninspected = (sums["size"] == 0) & (sums["no defects"] == 0) & (sums["active"] > 0)
        problems.add(NOT_INSPECTED, uninspected & problems.sound, layout.source)
    is_sound = problems.sound
    _void(problems, groups, pool.cause.fill_null(problems.causes()))
    problems.suppress(~problems.sound)
    if layout.request.shape is Shape.DEFECTS:
        return _shares_of_defects(pool, groups, level)
    problems.add(NO_FIGURES, sums["active"] == 0, layout.source)

    by_share = ~groups.any(sums["no share"] > 0) if "share" in sums else np.zeros(len(pool), bool)
    weight = np.where(by_share, sums.get("share", np.nan), sums.get("output", np.nan))
    whole = groups.total(weight)
    prior = weight / whole
    likelihood, good_rate = (_pooled_rate(sums, rate) for rate in ("rate", "good rate"))
    if "share" in sums:
        _check_shares(problems, groups, sums, by_share, whole, hint)
    values = {"prior_used": prior, "likelihood_used": likelihood}
    values |= theorem(prior, np.nan_to_num(likelihood), np.nan_to_num(good_rate), groups)
    values |= {"rate": np.where(is_sound, likelihood, np.nan), "rows_pooled": pool.rows}
    undefined = {
        "posterior": "the evidence, such as a defect, never occurs in its group",
        "posterior_if_not": "the evidence is never absent in its group",
    }
    severity = Status.OK if layout.period else None  # a period without a defect is no cause for a warning
    for name, reason in undefined.items():
        problems.add(
            rules.UNDEFINED, problems.sound & np.isnan(values[name]), None, severity, result=name, reason=reason
        )
    if "output_total" in wanted:
        values |= _counts(problems, groups, sums)
    if "posterior_low" in wanted:
        values |= intervals.limits(sums, values, groups, problems, level)
    if "p_worse" in wanted:
        counted = is_counted(sums) & problems.sound
        p_worse = worse.chance_of_worse(sums, counted, groups, divided.get("date"), layout.options.dates)
        values["p_worse"] = np.where(groups.any(~counted & (prior > 0)), np.nan, p_worse)
        if "rate_ratio" in wanted:
            values |= worse.within_products(divided["product"], counted, groups, values["p_worse"], level)
        values["is_worse"] = worse.verdicts(values["p_worse"], Groups.of(own[:-1], len(pool), alone), level)
    return values


def _shares_of_defects(pool: PooledRows, groups: Groups, level: float) -> Values:
    """Return what a list of defects tells without the output: each source's part of them."""
    defects = pool.sums["defects"]
    unknown = np.full(len(pool), np.nan)
    posterior = defects / groups.total(defects)
    low, high = wilson(defects, np.where(groups.total(np.ones(len(pool))) > 1, groups.total(defects), np.nan), level)
    found = {"posterior": posterior, "posterior_low": low, "posterior_high": high, "rank": groups.rank(posterior)}
    return {each.name: unknown for each in results.USUAL} | found | {"defects_total": defects, "rows_pooled": pool.rows}


def _check_shares(
    problems: ProblemRecorder, groups: Groups, sums: dict[str, Floats], by_share: Mask, whole: Floats, hint: str
) -> None:
    index = problems.layout.bindings["share"].index
    off, total = np.abs(whole - 1), figure(whole, percent=True)
    problems.add(SHARES_SUM, by_share & (off > _ONE_POINT), index, sum=total, hint=hint)
    problems.add(SHARES_RESCALED, by_share & (off <= _ONE_POINT) & (off > 1e-9), index, sum=total)
    if "output" in sums:
        by_output = ~groups.any(sums["no output"] > 0)
        mixed = ~by_share & ~by_output
        problems.add(MIXED_PRIORS, mixed & (sums["no share"] > 0), index)
        _void(problems, groups, problems.causes())
        made = sums["output"] / groups.total(sums["output"])
        differs = np.abs(made - sums["share"]) > rounding(sums["share"], 2) * sums["active"] + 1e-9
        differs &= by_output & (sums["no share"] == 0) & problems.sound
        output = problems.layout.bindings.get("output", problems.layout.bindings["share"]).index
        used, own = figure(sums["share"], percent=True), figure(made, percent=True)
        problems.add(rules.DISAGREES, differs & by_share, output, name="prior", used=used, source="the share")
        source = "the output, which serves since another row has no share"
        problems.add(rules.DISAGREES, differs & ~by_share, index, name="prior", used=own, source=source)


def _counts(problems: ProblemRecorder, groups: Groups, sums: dict[str, Floats]) -> Values:
    """Return each source's output and defects. Raise a doubt about one that has those of all the others together."""
    output, defects = known_sum(sums, "output"), known_sum(sums, "defects")
    layout = problems.layout
    if not (layout.request.of_records or layout.options.count_all or layout.period):
        raise_doubt(Matter.SUMS_THE_SOURCES, problems.block, of_all_others(np.array([output, defects]), groups))
    inspected = np.where(np.isnan(defects), np.nan, sums["size"])
    return {"output_total": output, "defects_total": defects, "inspected_total": inspected}


def theorem(prior: Floats, likelihood: Floats, good_rate: Floats, groups: Grouping) -> Values:
    joint, joint_if_not = magnified(prior) * likelihood, magnified(prior) * good_rate
    posterior = divide(joint, groups.total(joint))
    return {
        "joint": prior * likelihood,
        "evidence": groups.total(prior * likelihood),
        "posterior": posterior,
        "posterior_if_not": divide(joint_if_not, groups.total(joint_if_not)),
        "lift": divide(posterior, prior),
        "rank": groups.rank(posterior),
    }


def _pooled_rate(sums: dict[str, Floats], rate: str) -> Floats:
    """Return each source's rate, from its counts, or else weighted by output, or else by share."""
    pooled = sums[rate] / sums["active"]  # which for a single row has all its digits, even at a weight of 0
    for weight in ("share", "output"):
        if weight in sums:
            weighted = (sums["active"] > 1) & (sums[weight] > 0) & (sums[f"no {weight}"] == 0)
            pooled = np.where(weighted, sums[f"{weight} x {rate}"] / sums[weight], pooled)
    part = sums["defects"] if rate == "rate" else sums["size"] - sums["defects"]
    return np.where(is_counted(sums), part / sums["size"], pooled)


def _void(problems: ProblemRecorder, groups: Groups, causes: pa.Array) -> None:
    """Void each group that has a bad row, since every posterior in it depends on that row."""
    if (failed := problems.failed).any():
        cause = groups.first_where(failed & np.asarray(causes.is_valid()))[groups.codes]
        problems.add(rules.VOIDED, (cause >= 0) & problems.sound, cause=of_rows(cause, causes.take))


def hint_for_shares(layout: Layout, table: Table) -> str:
    """Say what to do about shares that do not sum to 100%: is there a column that splits them rightly?"""
    if "share" in layout.bindings and not layout.counts_second_table:
        rows = CheckedRows(layout, next(numbered([table.head])))
        shares = np.nan_to_num(np.where(rows.skipped, 0, rows.numbers["share"]))
        names = [rows.key(index) for index in layout.keys]
        taken = {*layout.names, *(binding.index for binding in layout.bindings.values())}
        if (Groups.of(names, len(rows)).sums(shares) > 1.5).any():
            for index in sorted(set(range(len(layout.columns))) - taken):
                sums = Groups.of([*names, rows.key(index)], len(rows)).sums(shares)
                if (np.abs(sums[sums > 0] - 1) <= _ONE_POINT).all():
                    header = layout.columns[index].header
                    return advised(f'They do within each "{header}".', "Pass ", option(by=header), ".")
    return "Is a source missing, or there twice?"
