"""Which source it came from."""

from bayes_batch.analyses.partition.analysis import Partition

__all__ = ["Partition"]
