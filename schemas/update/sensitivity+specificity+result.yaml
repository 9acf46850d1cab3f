schema_type: dataframe
api: pandas
columns:
  sensitivity:
    description: The chance of a positive result in those with the condition.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
  specificity:
    description: The chance of a negative result in those without the condition.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
  result:
    description: 'The test''s result: positive or negative.'
    nullable: true
coerce: true
title: The likelihood ratio of update
