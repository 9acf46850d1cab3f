"""The rows that are known by those above them: totals, and later headers."""
