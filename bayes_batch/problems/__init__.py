"""What can be wrong with a row, and the table that lists it."""
