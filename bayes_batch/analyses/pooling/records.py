"""What tables of specimens and of parts have in common."""

import numpy as np

from bayes_batch.analyses.pooling.rows import PooledRows
from bayes_batch.messages import not_for_a_page
from bayes_batch.rows.checked import CheckedRows
from bayes_batch.rows.forms import resolve_input
from bayes_batch.rows.layout import Layout
from bayes_batch.spec.columns import Column, Combination, Input, Kind
from bayes_batch.spec.reading_options import ReadingOptions
from bayes_batch.tables.arrays import Floats, Integers

COUNT = Column(
    "count",
    Kind.COUNT,
    "How many records the row stands for, where that is not one.",
    lesser_entries=("output",),
    alters=True,
)
COUNTED = Input.of(COUNT)
ID = Column(
    "id",
    Kind.KEY,
    "Names each specimen, part or patient, which may count only once.",
    also=("case",),
    several=Combination.EACH,
)
TIME = Column("time", Kind.KEY, "The time of day, for --keep.")


def identified(options: ReadingOptions, column: Column = ID) -> tuple[Input, ...]:
    """Return the inputs by which repeats are found, and one of them is kept."""
    columns = (column, TIME) if options.keep else (column,)
    return tuple(Input.of(each, optional=True) for each in columns)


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


def left_out(layout: Layout, invalid: Floats, record: str, if_invalid: str = "left out") -> list[str]:
    """Return a notice of the records that have no valid result."""
    is_expected = "invalid" in layout.options.code.values()  # a user who codes invalid results knows of them
    count = 0 if is_expected else invalid.sum()
    fact = (
        f"1 {record} has no valid result, and is"
        if count == 1
        else f"{count:,.0f} {record}s have no valid result, and are"
    )
    return [not_for_a_page(f"{fact} {if_invalid}.")] if count else []
