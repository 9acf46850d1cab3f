schema_type: dataframe
api: pandas
columns:
  specificity:
    description: The chance of a negative result in those without the condition.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The specificity of combine
