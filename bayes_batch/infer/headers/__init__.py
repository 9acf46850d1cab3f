"""Which column is which input."""
