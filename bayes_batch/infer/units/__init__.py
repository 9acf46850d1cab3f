"""What is settled for a whole table: its decimal mark and its units."""
