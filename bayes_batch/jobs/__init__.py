"""The files of a job: which are read, which are written, and the report on them."""
