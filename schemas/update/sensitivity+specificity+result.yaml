schema_type: dataframe
api: pandas
columns:
  sensitivity:
    description: The chance of a positive result in those with the condition.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
  specificity:
    description: The chance of a negative result in those without the condition.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
  result:
    description: 'The test''s result: positive or negative.'
    nullable: true
coerce: true
title: The likelihood ratio of update
