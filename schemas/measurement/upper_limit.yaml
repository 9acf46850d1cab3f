schema_type: dataframe
api: pandas
columns:
  upper_limit:
    description: The greatest acceptable value.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
coerce: true
title: The upper_limit of measurement
