"""From bytes to tables and back. Nothing here knows an analysis."""
