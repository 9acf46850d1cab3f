"""The terms in which inputs, results and options are declared."""
