schema_type: dataframe
api: pandas
columns:
  evidence:
    description: The overall chance of what was seen, P(B).
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
  likelihood:
    description: The chance of what was seen, if the hypothesis holds.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The likelihood ratio of update
