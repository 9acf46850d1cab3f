schema_type: dataframe
api: pandas
columns:
  specificity:
    description: The chance of a negative result in those without the condition.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The specificity of rate
