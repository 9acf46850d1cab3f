"""Checks the rows of a table, and flags those that are no data."""
