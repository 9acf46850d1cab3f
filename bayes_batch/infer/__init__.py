"""Every decision about what a table means, and every question."""
