"""Which source it came from."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import words
from bayes_batch.analyses.analysis import GROUP, Chart, Estimating, Grouping, Result, Setup, Style, Values, columns_of
from bayes_batch.analyses.pooling import Pool, Pooling
from bayes_batch.analyses.production import DEFECT_NAMES, DEFECTS, GOOD, OUTPUT
from bayes_batch.errors import UnusableInput
from bayes_batch.formulas.arithmetic import complement, divide, magnified
from bayes_batch.formulas.intervals import around, wilson
from bayes_batch.inputs import asides, keys, rules
from bayes_batch.inputs.columns import Column, Factors, Form, Kind, Need, Numbers, Scale, at_most
from bayes_batch.inputs.findings import Findings, figure, of_rows
from bayes_batch.inputs.forms import meet
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.request import Grouped
from bayes_batch.inputs.rows import Rows
from bayes_batch.inputs.rules import Rule, Status
from bayes_batch.tables import text
from bayes_batch.tables.arrays import Floats, Integers, Mask, rounding
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Block

SOURCE = Column(
    "source",
    Kind.KEY,
    "The machine, supplier or hypothesis.",
    "machine,line,production line,supplier,vendor,shift,hypothesis,hypotheses,cause,operator,station,"
    "maschine,lieferant,máquina",
)
PLANT = Column("group", Kind.KEY, "Which partition the row belongs to.", "factory,plant,site,scenario")
SHARE = Column(
    "share",
    Kind.PROBABILITY,
    "The source's share of all output, or the hypothesis's prior.",
    "prior,prior probability,prior prob,output share,production share,share of output,share of production,anteil",
    "output,production,of output,of production,of total,volume",
    scale=Scale.SHARE,
)
DEFECT_RATE = Column(
    "defect_rate",
    Kind.PROBABILITY,
    "The source's defect rate, or the chance of the evidence under the hypothesis.",
    "likelihood,defective rate,reject rate,rejection rate,rej rate,scrap rate,failure rate,error rate,"
    "conditional,conditional probability,ausschussquote,fehlerquote",
    DEFECT_NAMES,
    scale=Scale.RATE,
    factors=Factors.ALL,
    telltales="likelihood",
)


def _counted(defects: Floats, output: Floats) -> Numbers:
    return {"rate": defects / output, "good rate": (output - defects) / output, "defects": defects}


PRIOR = Need("prior", (Form((SHARE,)), Form((OUTPUT,)), Form((GOOD, DEFECTS))))
LIKELIHOOD = Need(
    "likelihood",
    (
        Form((DEFECTS, OUTPUT), lambda n: _counted(n["defects"], n["output"]), (at_most(DEFECTS, OUTPUT),)),
        Form((GOOD, OUTPUT), lambda n: _counted(n["output"] - n["good"], n["output"]), (at_most(GOOD, OUTPUT),)),
        Form(
            (GOOD, DEFECTS),
            lambda n: _counted(n["defects"], n["good"] + n["defects"]),
            unless=lambda n: n["output"] >= 0,
        ),
        Form((DEFECT_RATE,), lambda n: {"rate": n["defect_rate"], "good rate": complement(n["defect_rate"])}),
    ),
    Kind.PROBABILITY,
)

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
    *POSTERIOR.limits("posterior", "Wilson, on the source's part of the defects"),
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
NO_OUTPUT = Rule(
    "no-output",
    "A source has a share, but no output to take its defect rate from.",
    "{cell} is 0, which gives no defect rate, although the row has a share.",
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


@dataclass(frozen=True, kw_only=True)
class Partition(Pooling, Estimating, Grouped):
    """Which source it came from: the posterior of each machine, supplier or hypothesis."""

    name = "partition"
    needs = (PRIOR, LIKELIHOOD)
    source = SOURCE
    grouping = PLANT
    example = """\
machine;output;defects
A;200;10
B;300;9
C;500;5"""
    catalogue = (*USUAL, *COUNTED, ROWS_POOLED)
    headline = ("posterior", "prior_used", "likelihood_used")
    live = ("prior_used", "likelihood_used")
    assumptions = (
        "The sources of a group exclude each other, and none is left out.",
        "The rows of one source are pooled: counts are summed, and rates are weighted by output or share.",
        "Several pieces of evidence in a row are taken as independent, given the source.",
    )

    def claims(self, inputs: Collection[str]) -> bool:
        return True

    def setup(self, layout: Layout, head: Block) -> Setup:
        headers = [f'"{layout.places[place].header}"' for place in layout.rival_keys]
        if len(headers) > 1:
            raise UnusableInput(f"{text.listed(headers)} could each name a group. Pass --by HEADER or --ungrouped.")
        notices = [
            f"Each {header} is a partition of its own. --by {header} or --ungrouped settles it." for header in headers
        ]
        counted = COUNTED if "defects" in layout.bindings or "good" in layout.bindings else ()
        return Setup((*USUAL, *counted, ROWS_POOLED), tuple(notices), _hint(layout, head))

    def compute(self, rows: Rows, setup: Setup) -> Values:
        asides.skip_totals(rows)
        for place in rows.layout.names:
            rows.add(rules.EMPTY_KEY, asides.unnamed(rows.layout, rows.block, place), place)
        idle = _idle(rows)
        meet(rows, PRIOR, excused=idle)
        likelihood = meet(rows, LIKELIHOOD, excused=idle)
        rows.add(NO_OUTPUT, rows.sound & ~idle & np.isnan(likelihood["rate"]), rows.place("output"))
        active = rows.sound & ~idle
        rates = {name: likelihood[name] for name in ("rate", "good rate")}
        figures: Values = {"active": active, "defects": likelihood["defects"], **rates}
        weights = {name: rows.numbers[name] for name in ("share", "output") if name in rows.numbers}
        if "good" in rows.numbers and "defects" in rows.numbers:
            summed = rows.numbers["good"] + rows.numbers["defects"]
            weights["output"] = np.where(np.isnan(weights.get("output", np.nan)), summed, weights.get("output", np.nan))
        for name, weight in weights.items():
            figures |= {name: weight, f"no {name}": np.isnan(weight)}
            figures |= {f"{name} x {rate}": weight * values for rate, values in rates.items()}
        figures["no defects"] = np.isnan(likelihood["defects"])
        return {name: np.where(active & (values > 0), values, 0.0) for name, values in figures.items()}

    def conclude(self, pool: Pool, findings: Findings, setup: Setup) -> Values:
        layout, sums = findings.layout, pool.sums
        groups = Groups.of(pool.keys[:-1], len(pool), alone=findings.skipped)
        for place, twins in zip(layout.names, keys.case_twins(pool.keys), strict=True):
            findings.add(rules.KEY_CASE, twins, place)
        _void(findings, groups, pool.cause)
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
            values |= self._counts(findings, groups, sums, values)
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

    def _counts(self, findings: Findings, groups: Groups, sums: dict[str, Floats], values: Values) -> Values:
        output = np.where(sums["no output"] > 0, np.nan, sums["output"])
        defects = np.where(sums["no defects"] > 0, np.nan, sums["defects"])
        above = [groups.running_sum(np.nan_to_num(figures)) - figures for figures in (output, defects)]
        third = groups.running_sum(np.ones(len(output))) > 2
        findings.add(
            LOOKS_LIKE_TOTAL,
            third & (output > 0) & (above[0] == output) & (above[1] == defects),
            findings.layout.source,
        )
        all_defects = groups.total(defects)
        # The interval is of the source's part of the defects, which a share unlike the output is not.
        fitting = ~groups.any(np.abs(defects / all_defects - values["posterior"]) > 0.01)
        low, high = around(
            values["posterior"], wilson(np.where(fitting, defects, np.nan), all_defects, self.confidence)
        )
        return {"output_total": output, "defects_total": defects, "posterior_low": low, "posterior_high": high}

    def estimates(self, used: Values, groups: Grouping) -> Values:
        return _theorem(used["prior_used"], used["likelihood_used"], 1 - used["likelihood_used"], groups)

    def sentence(self, values: Values) -> pa.Array:
        counted = "this source makes {prior} of the output and {posterior} of the defects."
        stated = "given the evidence, the chance that this is the source goes from {prior} to {posterior}."
        return text.fill(
            (counted if "output_total" in values else stated).capitalize(),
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
    """Return each source's rate, weighted by output where all its rows give one, and else by share."""
    pooled = sums[rate] / sums["active"]  # which for a single row has all its digits, even at a weight of 0
    for weight in ("share", "output"):
        if weight in sums:
            weighted = (sums["active"] > 1) & (sums[weight] > 0) & (sums[f"no {weight}"] == 0)
            pooled = np.where(weighted, sums[f"{weight} x {rate}"] / sums[weight], pooled)
    return pooled


def _idle(rows: Rows) -> Mask:
    """Return the rows in which nothing was made: they give no share, and no count above 0."""
    idle = np.ones(len(rows), bool)
    for name, numbers in rows.numbers.items():
        if name in ("output", "defects", "good"):
            idle &= rows.absent[name] | (numbers == 0)
        elif name == "share":
            idle &= rows.absent[name] | ((numbers == 0) & rows.absent.get("defect_rate", np.True_))
        else:  # a rate is of nothing only where the output says so
            idle &= rows.absent[name] | (rows.numbers.get("output", np.nan) == 0)
    return idle | rows.blank


def _void(findings: Findings, groups: Groups, causes: pa.Array) -> None:
    """Void each group that has a bad row, since every posterior in it depends on that row."""
    if (failed := findings.failed).any():
        cause = groups.first_where(failed & np.asarray(causes.is_valid()))[groups.codes]
        findings.add(rules.VOIDED, (cause >= 0) & findings.sound, cause=of_rows(cause, causes.take))


def _hint(layout: Layout, head: Block) -> str:
    """Say what to do about shares that do not sum to 100%: is there a column that splits them rightly?"""
    if "share" in layout.bindings and not layout.partner:
        rows = Rows(layout, next(layout.prepared([head])))
        asides.skip_totals(rows)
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
