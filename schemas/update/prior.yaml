schema_type: dataframe
api: pandas
columns:
  prior:
    description: The probability before the evidence.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The prior of update
