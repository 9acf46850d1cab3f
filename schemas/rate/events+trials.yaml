schema_type: dataframe
api: pandas
columns:
  events:
    description: How many were positive or defective.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
  trials:
    description: How many were tested or made.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
coerce: true
title: The events of rate
