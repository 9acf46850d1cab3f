schema_type: dataframe
api: pandas
columns:
  upper_limit:
    description: The greatest acceptable value.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The upper_limit of measurement
