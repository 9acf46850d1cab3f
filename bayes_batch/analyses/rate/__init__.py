"""The true rate behind counts."""

from bayes_batch.analyses.rate.analysis import Rate

__all__ = ["Rate"]
