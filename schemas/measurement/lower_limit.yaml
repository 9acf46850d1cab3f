schema_type: dataframe
api: pandas
columns:
  lower_limit:
    description: The least acceptable value.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The lower_limit of measurement
