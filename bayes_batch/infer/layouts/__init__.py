"""Tables that are laid out otherwise than with a column for each input."""
