"""The columns that rate takes."""

from dataclasses import replace

from bayes_batch.analyses.accuracy import ACCURACY, DISEASED, HEALTHY
from bayes_batch.analyses.logs.inputs import GOOD
from bayes_batch.messages import option, worded
from bayes_batch.spec.columns import Column, Combination, Form, Input, Kind, at_most

EVENTS = Column(
    "events",
    Kind.COUNT,
    "How many were positive or defective.",
    also=("defects",),
    several=Combination.SUM,
    if_missing=worded("If an empty cell means none, pass ", option(default={"events": 0}), "."),
)
TRIALS = Column("trials", Kind.COUNT, "How many were tested or made.", also=("inspected",), lesser_entries=("output",))
COUNTS = Input(
    "events",
    (
        Form((EVENTS, TRIALS), constraints=(at_most(EVENTS, TRIALS),)),
        Form(
            (GOOD, TRIALS),
            lambda n: {"events": n["trials"] - n["good"], "trials": n["trials"]},
            (at_most(GOOD, TRIALS),),
        ),
    ),
    Kind.COUNT,
)
TEST = tuple(
    replace(
        need,
        forms=tuple(replace(f, consults=()) for f in need.forms if not {DISEASED, HEALTHY} & set(f.columns)),
        optional=True,
    )
    for need in ACCURACY
)
OBSERVED = Column(
    "rate",
    Kind.PROBABILITY,
    "The rate that was seen among the trials.",
    also=("prevalence", "defect_rate"),
    entries_with_unit=("events", "defects"),
)
RATE_AND_SIZE = Input(
    "events", (Form((OBSERVED, TRIALS), lambda n: {"events": n["rate"] * n["trials"], "trials": n["trials"]}),)
)
