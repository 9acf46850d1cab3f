"""From a table as people wrote it to checked numbers and problems."""
