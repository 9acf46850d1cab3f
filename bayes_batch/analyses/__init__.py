"""The analyses: the columns that each takes and gives, its calculation and its words."""

from bayes_batch.analyses import diagnostic, measurement, partition, rate, update
from bayes_batch.analyses.analysis import Analysis

# Where a table fits several and claims more than one, `run` takes the first.
ANALYSES: tuple[type[Analysis], ...] = (
    update.Update,
    partition.Partition,
    diagnostic.Diagnostic,
    rate.Rate,
    measurement.Measurement,
)
BY_NAME = {kind.name: kind for kind in ANALYSES}
