schema_type: dataframe
api: pandas
columns:
  sensitivity:
    description: The chance of a positive result in those with the condition.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The sensitivity of combine
