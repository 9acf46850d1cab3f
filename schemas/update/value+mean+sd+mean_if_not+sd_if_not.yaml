schema_type: dataframe
api: pandas
columns:
  value:
    description: A measured value.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
  mean:
    description: The value's mean if the hypothesis holds.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
  sd:
    description: Its standard deviation then.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 1.0e-150
    less_than_or_equal_to: 1.0e+150
  mean_if_not:
    description: The value's mean if the hypothesis does not hold.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
  sd_if_not:
    description: Its standard deviation then.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 1.0e-150
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The likelihood ratio of update
