schema_type: dataframe
api: pandas
columns:
  prior_mean:
    description: The mean of a normal prior. Without one the prior is flat.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
  prior_sd:
    description: The standard deviation of that prior.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 1.0e-150
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The prior_mean of measurement
