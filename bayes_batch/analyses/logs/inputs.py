"""The counts of a production log, which several analyses share."""

from dataclasses import replace

from bayes_batch.analyses.analysis import dated
from bayes_batch.analyses.pooling.records import COUNTED, identified
from bayes_batch.messages import option, worded
from bayes_batch.spec.columns import Column, Combination, Input, Kind
from bayes_batch.spec.reading_options import ReadingOptions

OUTPUT = Column("output", Kind.COUNT, "The units that the source made.")
DEFECTS = Column(
    "defects",
    Kind.COUNT,
    "The units among them that are defective.",
    several=Combination.SUM,
    if_missing=worded("If an empty cell means none, pass ", option(default={"defects": 0}), "."),
)
GOOD = Column("good", Kind.COUNT, "The units among them that are good.")
DEFECT_TYPE = Column("defect_type", Kind.KEY, "The kind of defect that the row counts.", several=Combination.TOGETHER)
TYPE = Input.of(DEFECT_TYPE, optional=True)
OUTCOME = Column(
    "outcome", Kind.OUTCOME, "Whether the part is good or defective: OK or NOK, PASS or FAIL.", also=("flag",)
)
DAY = Input.of(
    Column("date", Kind.KEY, "The day on which the part was made.", several=Combination.TOGETHER), optional=True
)


PRODUCT = Input.of(
    Column(
        "product", Kind.KEY, "What was made. Sources are compared within each product.", several=Combination.TOGETHER
    ),
    optional=True,
)


def of_parts(period: str | None, options: ReadingOptions) -> tuple[Input, ...]:
    """Return the inputs of a table with a row for each part."""
    return Input.of(OUTCOME), TYPE, replace(COUNTED, optional=True), *(dated(period) or [DAY]), *identified(options)
