"""Many rows made into few: the reducers that do it, and what is done with the pooled rows."""
