"""Specimens or predictions, one to a row, counted into 2x2 tables."""

import numpy as np

from bayes_batch.analyses.diagnostic import comparing
from bayes_batch.analyses.diagnostic.comparing import Tests
from bayes_batch.analyses.pooling import records
from bayes_batch.analyses.pooling.entries import Figures
from bayes_batch.analyses.pooling.groups import named_rows
from bayes_batch.analyses.pooling.rows import Keys
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Combination, Form, Input, Kind
from bayes_batch.tables.arrays import Floats

RESULT = Column(
    "result",
    Kind.CLASS,
    "The result of the test, or the predicted class.",
    also=("candidate",),
    several=Combination.COMPARED,
)
REFERENCE = Column("reference", Kind.CLASS, "The result of the reference method, or the true class.")
COMPARATOR = Column("comparator", Kind.CLASS, "The result of another test, where there is no reference.")
TRUTH = Input("reference", (Form((REFERENCE,)), Form((COMPARATOR,), overruled_by=("reference",))))
VALIDITY = Column(
    "validity",
    Kind.VALIDITY,
    "Whether the run counts. A specimen that it calls invalid or failed is counted as invalid.",
    several=Combination.TOGETHER,
)


def true_classes(rows: CheckedRows) -> Floats:
    """Return each specimen's true class, or NaN where it has none or its run is invalid."""
    reference = records.read_classes(rows, COMPARATOR if COMPARATOR.name in rows.bindings else REFERENCE)
    for name, binding in rows.bindings.items():
        if binding.column.kind is Kind.VALIDITY:
            reference = np.where(np.isnan(rows.numbers[name]), np.nan, reference)
    return reference


def read_rows(tests: Tests, rows: CheckedRows) -> tuple[Figures, Keys]:
    """Return what each row adds to the cells of its group's tables, and the keys of that group."""
    names = named_rows(rows)
    results = [tests.read(rows, piece) for piece in tests.pieces]
    reference = true_classes(rows)
    weight = records.weights(rows)

    def of_one(result: Floats) -> Figures:
        return {
            "tp": weight * ((result == 1) & (reference == 1)),
            "fp": weight * ((result == 1) & (reference == 0)),
            "fn": weight * ((result == 0) & (reference == 1)),
            "tn": weight * ((result == 0) & (reference == 0)),
            "n_invalid": weight * np.isnan(result + reference),
        } | (comparing.pairs(result, results[0], reference, weight) if tests.are_several else {})

    differs = np.logical_or.reduce([each + results[0] == 1 for each in results]) & ~np.isnan(reference)
    return tests.side_by_side(list(map(of_one, results))) | {"discordant": weight * differs}, {"name": names}


def left_out(layout: Layout, figures: Figures) -> list[str]:
    """Return the notices of the specimens that are in no cell."""
    return records.left_out(layout, figures["n_invalid"], "specimen", "counted as invalid, outside the 2x2 table")
