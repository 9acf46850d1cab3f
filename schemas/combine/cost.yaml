schema_type: dataframe
api: pandas
columns:
  cost:
    description: What one test costs.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The cost of combine
