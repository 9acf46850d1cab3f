schema_type: dataframe
api: pandas
columns:
  value:
    description: A measured value.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  mean:
    description: The value's mean if the hypothesis holds.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  sd:
    description: Its standard deviation then.
    dtype: float64
    nullable: true
    in_range:
      min_value: 1.0e-150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  mean_if_not:
    description: The value's mean if the hypothesis does not hold.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  sd_if_not:
    description: Its standard deviation then.
    dtype: float64
    nullable: true
    in_range:
      min_value: 1.0e-150
      max_value: 1.0e+150
      include_min: true
      include_max: true
coerce: true
title: The likelihood ratio of update
