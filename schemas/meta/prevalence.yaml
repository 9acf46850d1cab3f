schema_type: dataframe
api: pandas
columns:
  prevalence:
    description: The share of those tested who have the condition.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The prevalence of meta
