"""Verbs that make a table of another. Each cell keeps its address."""
