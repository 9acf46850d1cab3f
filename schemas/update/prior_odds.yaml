schema_type: dataframe
api: pandas
columns:
  prior_odds:
    description: The odds in favour before the evidence.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
coerce: true
title: The prior of update
