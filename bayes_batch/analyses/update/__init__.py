"""Prior odds x likelihood ratio = posterior odds."""

from bayes_batch.analyses.update.analysis import Update

__all__ = ["Update"]
