schema_type: dataframe
api: pandas
columns:
  share:
    description: The source's share of all output, or the hypothesis's prior.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The prior of partition
