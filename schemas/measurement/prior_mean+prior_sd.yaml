schema_type: dataframe
api: pandas
columns:
  prior_mean:
    description: The mean of a normal prior. Without one the prior is flat.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  prior_sd:
    description: The standard deviation of that prior.
    dtype: float64
    nullable: true
    in_range:
      min_value: 1.0e-150
      max_value: 1.0e+150
      include_min: true
      include_max: true
coerce: true
title: The prior_mean of measurement
