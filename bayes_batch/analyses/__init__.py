"""The analyses: the columns that each takes and gives, its calculation and its words."""

from bayes_batch.analyses.analysis import Analysis
from bayes_batch.analyses.combine import Combine
from bayes_batch.analyses.diagnostic import Diagnostic
from bayes_batch.analyses.measurement import Measurement
from bayes_batch.analyses.meta import Meta
from bayes_batch.analyses.partition import Partition
from bayes_batch.analyses.rate import Rate
from bayes_batch.analyses.update import Update

__all__ = ["ANALYSES", "BY_NAME", "Combine", "Diagnostic", "Measurement", "Meta", "Partition", "Rate", "Update"]

# Where a table fits several and claims more than one, `run` takes the first.
ANALYSES: tuple[type[Analysis], ...] = (Update, Partition, Combine, Diagnostic, Meta, Rate, Measurement)
BY_NAME = {kind.name: kind for kind in ANALYSES}
