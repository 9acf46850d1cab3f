schema_type: dataframe
api: pandas
columns:
  lr:
    description: The likelihood ratio of what was seen.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
coerce: true
title: The likelihood ratio of update
