"""Each source's posterior, from the sums of its rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import GROUP, Chart, Estimating, Grouping, Result, Setup, Style, Values, columns_of
from bayes_batch.analyses.partition import inputs, intervals, summands
from bayes_batch.analyses.partition.runs import Runs, SecondTable, runs_of
from bayes_batch.analyses.pooling import Keys, Pool, Pooling
from bayes_batch.errors import Question
from bayes_batch.formulas.arithmetic import divide, magnified
from bayes_batch.inputs import keys, rules
from bayes_batch.inputs.columns import Form
from bayes_batch.inputs.findings import Findings, figure, of_rows
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.request import Grouped
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.options import Option, Texts, several
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, rounding
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block

POSTERIOR = Result("posterior", Style.PROBABILITY, "The chance that a defective part came from this source.")
USUAL = (
    Result("prior_used", Style.PROBABILITY, "The source's share of its group's output, or its prior."),
    Result("likelihood_used", Style.PROBABILITY, "The source's defect rate, or the chance of the evidence."),
    Result("joint", Style.PROBABILITY, "The chance that a part is from this source and defective."),
    Result("evidence", Style.PROBABILITY, "The total probability of the evidence: the overall defect rate."),
    POSTERIOR,
    Result("posterior_if_not", Style.PROBABILITY, "The chance that a good part came from this source."),
    Result("lift", Style.RATIO, "Posterior / prior. Above 1, the source has more than its share of defects."),
    Result("rank", Style.WHOLE, "1 for the likeliest source of its group. Ties share the better rank."),
)
COUNTED = (
    Result("output_total", Style.WHOLE, "The source's output over all its rows."),
    Result("defects_total", Style.WHOLE, "The source's defects over all its rows."),
)
LIMITS = (
    *POSTERIOR.limits("posterior", "Wilson, on the source's part of the defects, widened by the dispersion"),
    *USUAL[1].limits("rate", "Wilson, on the source's counts, widened by the dispersion"),
    Result(
        "dispersion",
        Style.RATIO,
        "How much the rows of each source vary, where chance alone gives 1. Empty with one row for each source.",
        "Pearson's statistic over its degrees of freedom",
    ),
)
ROWS_POOLED = Result("rows_pooled", Style.WHOLE, "How many rows of the input make up this one.")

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
LOOKS_LIKE_TOTAL = Rule(
    "looks-like-total",
    "A source's output and defects both equal the sums of those above it.",
    '{cell} holds "{value}", whose output and defects equal the sums above it. If it is a total, name it Total.',
    Status.WARNING,
)
_ONE_POINT = 0.01 + 1e-12


@dataclass(frozen=True)
class _Setup(Setup):
    runs: Runs | SecondTable | None = None


@dataclass(frozen=True, kw_only=True)
class Partition(Pooling, Estimating, Grouped):
    """Which source it came from: the posterior of each machine, supplier or hypothesis."""

    name = "partition"
    needs = (inputs.PRIOR, inputs.LIKELIHOOD, inputs.TYPE)
    source = inputs.SOURCE
    grouping = inputs.GROUP
    further_evidence = inputs.EVIDENCE
    example = """\
machine;output;defects
A;200;10
B;300;9
C;500;5"""
    catalogue = (*USUAL, *COUNTED, *LIMITS, ROWS_POOLED)
    headline = ("posterior", "posterior_low", "posterior_high", "prior_used", "likelihood_used")
    live = ("prior_used", "likelihood_used")
    assumptions = (
        "The sources of a group exclude each other, and none is left out.",
        "The rows of one source are pooled: counts are summed, and rates are weighted by output or share.",
        "Several pieces of evidence in a row are taken as independent, given the source.",
        "Limits are widened by how much the rows of each source differ. With one row for each source, they allow "
        "for chance alone.",
    )

    output_per: Annotated[
        Texts, Option("Rows that agree in this column share one output; `row` gives each row its own.", "HEADER")
    ] = ()

    def overrules(self, form: Form, inputs: Collection[str]) -> bool:
        if form.names[1:] == ["output"] and "inspected" in inputs:
            return True
        # The good parts beside one type of defect are not the output less those defects.
        return form.names == ["good", "output"] and {"defect_type", "defects"} <= set(inputs) and "good" not in self.map

    def counts_second_table(self, inputs: Collection[str]) -> bool:
        return set(inputs) == {"output"}

    def claims(self, inputs: Collection[str]) -> bool:
        return True

    def setup(self, layout: Layout, head: Block) -> Setup:
        headers = [f'"{layout.places[place].header}"' for place in layout.rival_keys]
        if len(headers) > 1:
            by = ({"by": [layout.places[place].header]} for place in layout.rival_keys)
            message = f"{text.listed(headers)} could each name a group. Pass --by HEADER or --ungrouped."
            raise Question(message, *by, {"ungrouped": True})
        notices = [
            f"Each {header} is a partition of its own. --by {header} or --ungrouped settles it." for header in headers
        ]
        counted: tuple[Result, ...] = COUNTED if "defects" in layout.bindings or "good" in layout.bindings else ()
        if not layout.counted:  # kilograms may have fractions
            counted = tuple(
                replace(each, style=Style.AMOUNT) if each.style is Style.WHOLE else each for each in counted
            )
        runs = runs_of(layout, several(self.output_per))
        return _Setup(
            (*USUAL, *counted, *(LIMITS if counted or layout.has_intervals else ()), ROWS_POOLED),
            tuple(notices),
            _hint(layout, head),
            runs,
        )

    def compute(self, rows: Rows, setup: Setup) -> Values:
        return summands.of_rows(rows)

    def further_keys(self, rows: Rows, setup: Setup) -> Keys:
        return setup.runs.keys(rows) if isinstance(setup, _Setup) and setup.runs else {}

    def by_source(self, pool: Pool, layout: Layout, setup: Setup) -> Pool:
        return setup.runs.closed(pool, layout).merged("name") if isinstance(setup, _Setup) and setup.runs else pool

    def conclude(self, pool: Pool, findings: Findings, setup: Setup) -> Values:
        layout, sums = findings.layout, pool.sums
        groups = Groups.of(pool.keys["name"][:-1], len(pool), alone=findings.skipped)
        for place, twins in zip(layout.names, keys.case_twins(pool.keys["name"]), strict=True):
            findings.add(rules.KEY_CASE, twins, place)
        if "inspected" in layout.bindings:
            uninspected = (sums["size"] == 0) & (sums["no defects"] == 0) & (sums["active"] > 0)
            findings.add(NOT_INSPECTED, uninspected & findings.sound, layout.source)
        _void(findings, groups, pool.cause.fill_null(findings.causes()))
        findings.hush(~findings.sound)
        findings.add(NO_FIGURES, sums["active"] == 0, layout.source)

        by_share = ~groups.any(sums["no share"] > 0) if "share" in sums else np.zeros(len(pool), bool)
        weight = np.where(by_share, sums.get("share", np.nan), sums.get("output", np.nan))
        whole = groups.total(weight)
        prior = weight / whole
        likelihood, good_rate = (_pooled_rate(sums, rate) for rate in ("rate", "good rate"))
        if "share" in sums:
            self._check_shares(findings, groups, sums, by_share, whole, setup.hint)
        values = {"prior_used": prior, "likelihood_used": likelihood, GROUP: groups.codes.astype(float)}
        values |= _theorem(prior, np.nan_to_num(likelihood), np.nan_to_num(good_rate), groups)
        values["rows_pooled"] = pool.rows
        undefined = {
            "posterior": "the evidence, such as a defect, never occurs in its group",
            "posterior_if_not": "the evidence is never absent in its group",
        }
        for name, reason in undefined.items():
            findings.add(rules.UNDEFINED, findings.sound & np.isnan(values[name]), result=name, reason=reason)
        if setup.wants("output_total"):
            values |= self._counts(findings, groups, sums)
        if setup.wants("posterior_low"):
            values |= intervals.limits(sums, values, groups, findings, self.confidence)
        return values

    def _check_shares(
        self, findings: Findings, groups: Groups, sums: dict[str, Floats], by_share: Mask, whole: Floats, hint: str
    ) -> None:
        place = findings.layout.bindings["share"].place
        off, total = np.abs(whole - 1), figure(whole, percent=True)
        findings.add(SHARES_SUM, by_share & (off > _ONE_POINT), place, sum=total, hint=hint)
        findings.add(SHARES_RESCALED, by_share & (off <= _ONE_POINT) & (off > 1e-9), place, sum=total)
        if "output" in sums:
            by_output = ~groups.any(sums["no output"] > 0)
            mixed = ~by_share & ~by_output
            findings.add(MIXED_PRIORS, mixed & (sums["no share"] > 0), place)
            _void(findings, groups, findings.causes())
            made = sums["output"] / groups.total(sums["output"])
            differs = np.abs(made - sums["share"]) > rounding(sums["share"], 2) * sums["active"] + 1e-9
            differs &= by_output & (sums["no share"] == 0) & findings.sound
            output = findings.layout.bindings.get("output", findings.layout.bindings["share"]).place
            used, own = figure(sums["share"], percent=True), figure(made, percent=True)
            findings.add(rules.DISAGREES, differs & by_share, output, name="prior", used=used, source="the share")
            source = "the output, which serves since another row has no share"
            findings.add(rules.DISAGREES, differs & ~by_share, place, name="prior", used=own, source=source)

    def _counts(self, findings: Findings, groups: Groups, sums: dict[str, Floats]) -> Values:
        output = np.where(sums["no output"] > 0, np.nan, sums["output"])
        defects = np.where(sums["no defects"] > 0, np.nan, sums["defects"])
        above = [groups.running_sum(np.nan_to_num(figures)) - figures for figures in (output, defects)]
        third = groups.running_sum(np.ones(len(output))) > 2
        findings.add(
            LOOKS_LIKE_TOTAL,
            third & (output > 0) & (above[0] == output) & (above[1] == defects),
            findings.layout.source,
        )
        return {"output_total": output, "defects_total": defects}

    def estimates(self, used: Values, groups: Grouping) -> Values:
        return _theorem(used["prior_used"], used["likelihood_used"], 1 - used["likelihood_used"], groups)

    def sentence(self, values: Values) -> pa.Array:
        counted = "this source makes {prior} of the output and {posterior} of the defects{interval}."
        stated = "given the evidence, the chance that this is the source goes from {prior} to {posterior}{interval}."
        return text.fill(
            (counted if "output_total" in values else stated).capitalize(),
            interval=words.interval(values, "posterior", f" ({self.percent} interval ", ")"),
            prior=words.chance(values["prior_used"]),
            posterior=words.chance(values["posterior"]),
        )

    def featured(self, values: Values, computed: Integers) -> Integers:
        groups = values.get(GROUP, np.zeros(len(values["posterior"])))[computed]
        first = np.isin(groups, pd.unique(groups)[:12])
        return computed[first][np.lexsort((-values["posterior"][computed[first]], groups[first]))]

    def charts(self, sample: pd.DataFrame) -> list[Chart]:
        data = columns_of(sample, {"prior_used": "Prior", "posterior": "Posterior"})
        return [Chart("bars", "Prior against posterior, largest first", data, "Probability")]


def _theorem(prior: Floats, likelihood: Floats, good_rate: Floats, groups: Grouping) -> Values:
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
    return np.where((sums["no defects"] == 0) & (sums["size"] > 0), part / sums["size"], pooled)


def _void(findings: Findings, groups: Groups, causes: pa.Array) -> None:
    """Void each group that has a bad row, since every posterior in it depends on that row."""
    if (failed := findings.failed).any():
        cause = groups.first_where(failed & np.asarray(causes.is_valid()))[groups.codes]
        findings.add(rules.VOIDED, (cause >= 0) & findings.sound, cause=of_rows(cause, causes.take))


def _hint(layout: Layout, head: Block) -> str:
    """Say what to do about shares that do not sum to 100%: is there a column that splits them rightly?"""
    if "share" in layout.bindings and not layout.partner:
        rows = Rows(layout, next(layout.prepared([head])))
        shares = np.nan_to_num(np.where(rows.skipped, 0, rows.numbers["share"]))
        names = [rows.key(place) for place in layout.keys]
        taken = {*layout.names, *(binding.place for binding in layout.bindings.values())}
        if (Groups.of(names, len(rows)).sums(shares) > 1.5).any():
            for place in sorted(set(range(len(layout.places))) - taken):
                sums = Groups.of([*names, rows.key(place)], len(rows)).sums(shares)
                if (np.abs(sums[sums > 0] - 1) <= _ONE_POINT).all():
                    header = layout.places[place].header
                    return f'They do within each "{header}": pass --by "{header}".'
    return "Is a source missing, or there twice?"
