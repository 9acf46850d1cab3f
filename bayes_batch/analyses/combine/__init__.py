"""Tests in series or in parallel."""

from bayes_batch.analyses.combine.analysis import Combine

__all__ = ["Combine"]
