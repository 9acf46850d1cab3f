"""A test's accuracy, pooled across studies."""

from bayes_batch.analyses.meta.analysis import Meta

__all__ = ["Meta"]
