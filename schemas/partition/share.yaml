schema_type: dataframe
api: pandas
columns:
  share:
    description: The source's share of all output, or the hypothesis's prior.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The prior of partition
