schema_type: dataframe
api: pandas
columns:
  events:
    description: How many were positive or defective.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
  trials:
    description: How many were tested or made.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
coerce: true
title: The events of rate
