schema_type: dataframe
api: pandas
columns:
  good:
    description: The units among them that are good.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
  output:
    description: The units that the source made.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
coerce: true
title: The likelihood of partition
