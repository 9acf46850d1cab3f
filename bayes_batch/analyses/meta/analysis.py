"""The declaration of meta, and the way from its studies to its rows of results."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_batch.analyses import accuracy
from bayes_batch.analyses.accuracy import ACCURACY
from bayes_batch.analyses.analysis import Calculation
from bayes_batch.analyses.diagnostic.prediction import LATER, PREVALENCE, Prediction
from bayes_batch.analyses.diagnostic.results import FURTHER, INTERVALS, TARGETS, TESTED, USUAL
from bayes_batch.analyses.meta import studies
from bayes_batch.analyses.pooling.entries import EntryReader, Figures
from bayes_batch.analyses.pooling.groups import LaterInputs, group_recorder, named_rows
from bayes_batch.analyses.pooling.reducers import Gathering
from bayes_batch.analyses.pooling.rows import Keys, PooledRows
from bayes_batch.analyses.reducers import AnalysedRows
from bayes_batch.inputs.layout import Layout
from bayes_batch.inputs.validation import skipped_rows
from bayes_batch.inputs.validation.checked import CheckedRows
from bayes_batch.inputs.validation.forms import resolve_input
from bayes_batch.problems.rules import Rule
from bayes_batch.spec.options import Option, several
from bayes_batch.spec.reading import ReadingOptions
from bayes_batch.spec.request import Request
from bayes_batch.spec.results import Result, ResultStyle
from bayes_batch.tables import cells, keys, text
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
UNCOUNTED = Rule(
    "uncounted",
    "A study gives its accuracy without counts, so it cannot be pooled.",
    "{cell} has no counts, which pooling needs. Give tp, fn, fp and tn, or delete the row.",
)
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
    catalogue = (*FITTED, *USUAL, *FURTHER, *TARGETS, *INTERVALS, TESTED)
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

    def requests(self, reading: ReadingOptions) -> list[Request]:
        return [self._request(reading, ACCURACY, EXAMPLE, lambda _: True, by=several(self.by), pools_first=True)]

    def calculation(self, layout: Layout, table: Table, explain: bool) -> Calculation:
        given = layout.bindings.get("prevalence")
        is_of_studies = given is None or (given.index is not None and not layout.in_second_table(given.index))
        later = LaterInputs(layout, ("per",) if is_of_studies else LATER)
        results = self._results(True, FITTED)

        def conclude(pool: PooledRows, groups: Groups, figures: Figures) -> AnalysedRows:
            problems = group_recorder(pool, layout)
            names = keys.names(pool.block, layout.names).to_numpy(zero_copy_only=False)
            test, fitted = studies.pooled(problems, groups, figures, self.confidence, self.interval == "t")
            pool, rows, which = later.read(pool.noting(problems))
            values = {name: each[which] for name, each in fitted.items()} | self.predict(
                rows, test[which], results, ("score", "wilson")
            )
            counts = {
                "tp": figures["tp"],
                "fn": figures["ill"] - figures["tp"],
                "fp": figures["well"] - figures["tn"],
                "tn": figures["tn"],
            }
            details = pd.DataFrame({"group": names[groups.codes], "study": figures["study"], **counts})
            return replace(pool.noting(rows).analysed(layout, values), clues=rows.clues, details=details)

        notice = "The median of the studies' own prevalences is used. Pass --prevalence VALUE, or --prevalence study."
        reducer = Gathering(EntryReader(later.earlier, _of_studies, later.shared), conclude)
        return Calculation(
            results, reducer, (notice,) if is_of_studies and self.needs_a_prevalence else (), later.shown
        )


def _of_studies(rows: CheckedRows) -> tuple[Figures, Keys]:
    skipped_rows.skip_totals(rows)
    names = named_rows(rows)
    test = accuracy.of_rows(rows)
    layout = rows.layout
    sensitivity, specificity = test.sensitivity, test.specificity
    rows.add(UNCOUNTED, rows.sound & ~(sensitivity.total + specificity.total > 0))
    stated = resolve_input(rows, PREVALENCE, excused=np.ones(len(rows), bool))["prevalence"]
    own = [index for index in layout.labels if index not in layout.keys and not layout.in_second_table(index)]
    labels = keys.names(rows.block, own[:1])
    labels = text.where(
        cells.is_empty(labels), text.join("Row ", pa.array(rows.block.lines.labels.astype(str), text.TEXT)), labels
    )
    counts = {"tp": sensitivity.hits, "ill": sensitivity.total, "tn": specificity.hits, "well": specificity.total}
    prevalence = np.where(np.isnan(stated), test.ill / (test.ill + test.well), stated)
    return counts | {"prevalence": prevalence, "study": labels.to_numpy(zero_copy_only=False)}, {"name": names}
