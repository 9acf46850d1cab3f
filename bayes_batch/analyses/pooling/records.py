"""What tables of specimens and of parts have in common."""

import numpy as np

from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.problems.rules import Status
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Input, Kind
from bayes_batch.tables.arrays import Floats, Integers

COUNT = Column(
    "count",
    Kind.COUNT,
    "How many records the row stands for, where that is not one.",
    lesser_entries=("output",),
    alters=True,
)
COUNTED = Input.of(COUNT)


def weights(rows: CheckedRows) -> Floats:
    """Return how many records each row stands for, which is 0 where it cannot be used."""
    counts = resolve_input(rows, COUNTED)["count"] if "count" in rows.numbers else 1.0
    return np.where(rows.sound, counts, 0)


def read_classes(rows: CheckedRows, column: Column) -> Floats:
    """Return 1, 0, or NaN for a result that is invalid or empty. Any other value is an error."""
    return resolve_input(rows, Input.of(column), excused=np.ones(len(rows), bool))[column.name]


def status_apart(pool: PooledRows) -> Integers:
    """Return the status for which each entry's records are left out, or 0 where they count."""
    return pool.keys["apart"][0].dictionary_decode().to_numpy()


def left_out(pool: PooledRows, layout: Layout, invalid: Floats, record: str, if_invalid: str = "left out") -> list[str]:
    """Return a notice of each kind of record that does not count."""
    apart = status_apart(pool)
    is_expected = "invalid" in layout.options.code.values()  # a user who codes invalid results knows of them
    found = [
        (0 if is_expected else invalid.sum(), record, "no valid result", if_invalid),
        (pool.rows[apart == Status.ERROR].sum(), record, "an error", "left out"),
        (pool.rows[apart == Status.SKIPPED].sum(), "row", "only a heading or a total", "skipped"),
    ]
    return [
        f"1 {noun} has {why}, and is {fate}." if count == 1 else f"{count:,.0f} {noun}s have {why}, and are {fate}."
        for count, noun, why, fate in found
        if count
    ]
