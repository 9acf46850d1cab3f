schema_type: dataframe
api: pandas
columns:
  evidence:
    description: The overall chance of what was seen, P(B).
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
  likelihood:
    description: The chance of what was seen, if the hypothesis holds.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The likelihood ratio of update
