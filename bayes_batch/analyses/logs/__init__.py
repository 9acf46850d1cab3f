"""Production logs, which partition and rate both sum: their counts, runs, parts and defect types."""
