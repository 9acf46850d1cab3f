"""Tables in memory, as every other part of the program sees them."""
