"""What a test result means."""

from bayes_batch.analyses.diagnostic.analysis import Diagnostic

__all__ = ["Diagnostic"]
