"""The declaration of meta, and the way from its studies to its rows of results."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import ACCURACY
from bayes_batch.analyses.analysis import Calculation
from bayes_batch.analyses.diagnostic.prediction import (
    DEFAULT_METHODS,
    LATER,
    PREVALENCE,
    Prediction,
    about_the_prevalence,
)
from bayes_batch.analyses.diagnostic.results import FURTHER, INTERVALS, TARGETS, TESTED, USUAL
from bayes_batch.analyses.meta import studies
from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.groups import LaterInputs, group_recorder, named_rows, own_labels
from bayes_batch.analyses.pooling.records import identified
from bayes_batch.analyses.pooling.reducers import Gathering
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.messages import advised, left_out, option
from bayes_batch.problems import rules
from bayes_batch.problems.rules import Rule, Status
from bayes_batch.reshape.headings import HEADING
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Combination, Input, Kind
from bayes_batch.spec.options import Option, several
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import ACCEPTED, Result, ResultStyle
from bayes_batch.tables import cells, keys, text
from bayes_batch.tables.block import Block
from bayes_batch.tables.groups import Groups
from bayes_batch.tables.table import Table

FITTED = (
    Result("studies", ResultStyle.WHOLE, "How many studies are pooled."),
    Result("participants", ResultStyle.WHOLE, "How many people they have together."),
    Result(
        "tau_sensitivity",
        ResultStyle.RATIO,
        "How much the sensitivity varies between studies: the standard deviation of its logit.",
    ),
    Result("tau_specificity", ResultStyle.RATIO, "The same for the specificity."),
    Result("correlation", ResultStyle.RATIO, "The correlation of those two logits. It is empty where a tau is 0."),
)
PREDICTED = tuple(
    Result(
        f"new_{side}_{end}",
        ResultStyle.PROBABILITY,
        f"The {word} limit of the {side} to expect of a new study. It takes three studies.",
        "The pooled logit, and t times the root of its variance plus tau squared",
    )
    for side in ("sensitivity", "specificity")
    for end, word in (("low", "lower"), ("high", "upper"))
)
DIFFERENT = Result(
    "p_groups_differ",
    ResultStyle.PROBABILITY,
    "The p-value of a difference in accuracy between the groups.",
    "Wald's test",
)
UNCOUNTED = Rule(
    "uncounted",
    "A study gives its accuracy without counts, so it cannot be pooled.",
    "{cell} has no counts, which pooling needs. Give tp, fn, fp and tn, or delete the row.",
)
STUDY = Column(
    "id", Kind.KEY, "Names each study, which may count only once in a group.", also=("study",), several=Combination.EACH
)
YEAR = Input.of(Column("year", Kind.KEY, "The study's year, which is part of its name."), optional=True)
_MEDIAN_PREVALENCE = about_the_prevalence("The median of the studies' own prevalences is used.")
_MOST_NAMED = 5
EXAMPLE = """\
study;tp;fn;fp;tn
Study A;47;9;21;238
Study B;126;31;72;543
Study C;19;10;6;192
Study D;36;3;38;176
Study E;80;12;15;310"""


@dataclass(frozen=True, kw_only=True)
class Meta(Prediction):
    """A test's accuracy pooled across studies, by the bivariate binomial model."""

    name = "meta"
    ids_are_public = True
    asks = "What do several studies say of one test?"
    usual_options = ("prevalence", "by")
    catalogue = (*FITTED, *USUAL, *FURTHER, *TARGETS, *INTERVALS, *PREDICTED, DIFFERENT, ACCEPTED, TESTED)
    answer = ("sensitivity_used", "specificity_used")
    is_automatic = False
    assumptions = (
        "Each row is a study of other people, and the studies of a group use the same threshold.",
        "The logits of a study's sensitivity and specificity are normal around those of its group. The model is "
        "fitted by maximum likelihood, with Laplace's approximation and no correction for zero cells.",
        "The limits are those of the pooled accuracy. A single new study may lie well outside them.",
    )

    interval: Annotated[
        Literal["t", "normal"],
        Option("Limits by t with one degree of freedom less than the studies, or the narrower normal ones."),
    ] = "t"

    def requests(self, options: ReadingOptions) -> list[Request]:
        request = self._request(options, (*ACCURACY, *identified(options, STUDY), YEAR), EXAMPLE, lambda _: True)
        return [replace(request, by=several(self.by), is_summed=True, pools_first=True)]

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        given = layout.bindings.get("prevalence")
        is_of_studies = given is None or (given.index is not None and not layout.in_second_table(given.index))
        later = LaterInputs(layout, ("per",) if is_of_studies else LATER)
        results = self._results(True, FITTED, (*PREDICTED, *([DIFFERENT] if layout.keys else [])))

        def conclude(pool: PooledRows, groups: Groups, figures: Figures) -> AnalysedRows:
            problems = group_recorder(pool, layout)
            test, fitted = studies.pooled(problems, groups, figures, self.confidence, by_t=self.interval == "t")
            details = _counts_of_studies(pool, layout, groups, figures)
            details = details.assign(**{name: fitted[name][groups.codes] for name in studies.COVARIANCE})
            pooled = later.read(pool.with_problems(problems))
            values = {name: each[pooled.origin] for name, each in fitted.items()}
            values |= self.predict(pooled.rows, test[pooled.origin], results, DEFAULT_METHODS)
            return replace(pooled.analysed(values, _about_skipped(pool, layout)), details=details)

        notices = (_MEDIAN_PREVALENCE,) if is_of_studies and self.needs_a_prevalence else ()
        entries = EntryReader(later.earlier, _read_studies, later.shared)
        return Calculation(results, Gathering(entries, conclude), notices, later.shown)


def _read_studies(rows: CheckedRows) -> tuple[Figures, Keys]:
    """Return each study's counts, prevalence and name, and the keys of its group."""
    of_the_test = [name for name in rows.absent if name not in LATER]
    rows.close(rules.NO_INPUT, np.logical_and.reduce([rows.absent[name] for name in of_the_test]) & rows.sound)
    names = named_rows(rows)
    test = accuracy.of_rows(rows)
    sensitivity, specificity = test.sensitivity, test.specificity
    rows.add(UNCOUNTED, rows.sound & ~(sensitivity.total + specificity.total > 0))
    stated = resolve_input(rows, PREVALENCE, excused=np.ones(len(rows), bool))["prevalence"]
    counts = {"tp": sensitivity.hits, "ill": sensitivity.total, "tn": specificity.hits, "well": specificity.total}
    prevalence = np.where(np.isnan(stated), test.ill / (test.ill + test.well), stated)
    return counts | {"prevalence": prevalence, "study": _study_names(rows.block, rows.layout)}, {"name": names}


def _counts_of_studies(pool: PooledRows, layout: Layout, groups: Groups, figures: Figures) -> pd.DataFrame:
    group = keys.names(pool.block, layout.names).to_numpy(zero_copy_only=False)[groups.codes]
    tp, tn = figures["tp"], figures["tn"]
    fn, fp = figures["ill"] - tp, figures["well"] - tn
    return pd.DataFrame({"group": group, "study": figures["study"], "tp": tp, "fn": fn, "fp": fp, "tn": tn})


def _study_names(block: Block, layout: Layout) -> NDArray[np.object_]:
    """Name each study by its first column of words, and by its year if that has a column."""
    names = keys.names(block, [each[0] for each in layout.ids[:1]] or own_labels(layout)[:1])
    years = keys.names(block, layout.named.get("year", ()))
    has_its_year = np.array(
        [year in name for name, year in zip(names.to_pylist(), years.to_pylist(), strict=True)], bool
    )
    names = text.where(has_its_year, names, pc.utf8_trim_whitespace(text.join(names, " ", years)))
    by_row = text.join("Row ", pa.array(block.lines.labels.astype(str), text.TEXT))
    return text.where(cells.is_empty(names), by_row, names).to_numpy(zero_copy_only=False)


def _about_skipped(pool: PooledRows, layout: Layout) -> list[str]:
    """Name the rows that are not pooled, since they may be studies or the headings of subgroups."""
    skipped = pool.block[np.flatnonzero(pool.status == Status.SKIPPED)]
    if HEADING in (layout.request.by or ()):
        filled_cells = np.sum([~cells.is_empty(each) for each in skipped.columns], axis=0)
        skipped = skipped[np.flatnonzero(filled_cells > 2)]
    if not len(skipped):
        return []
    names = [text.quoted(name) for name in _study_names(skipped[:_MOST_NAMED], layout)]
    if len(skipped) > _MOST_NAMED:
        names.append("others")
    fact = left_out(f"Rows without counts of their own are left out: {text.listed(names)}.")
    return [fact if layout.keys else advised(fact, "If they head subgroups, pass ", option(by=HEADING), ".")]
