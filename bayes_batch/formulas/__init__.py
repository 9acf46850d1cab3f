"""Bayes' theorem on scalars, NumPy arrays and pandas Series.

This is plain arithmetic: it takes proportions, validates nothing, and gives NaN for 0/0.
"""

from bayes_batch.formulas.theorem import npv, posterior, ppv, to_odds, to_probability, update

__all__ = ["npv", "posterior", "ppv", "to_odds", "to_probability", "update"]
