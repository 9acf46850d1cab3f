"""The counts of a production log, which several analyses share."""

from bayes_batch.spec.columns import Column, Combination, Kind

OUTPUT = Column("output", Kind.COUNT, "The units that the source made.")
DEFECTS = Column(
    "defects",
    Kind.COUNT,
    "The units among them that are defective.",
    several=Combination.SUM,
    if_missing="If an empty cell means none, pass --default defects=0.",
)
GOOD = Column("good", Kind.COUNT, "The units among them that are good.")
