schema_type: dataframe
api: pandas
columns:
  fnr:
    description: The false negative rate, 1 - sensitivity.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The sensitivity of meta
