schema_type: dataframe
api: pandas
columns:
  output:
    description: The units that the source made.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
coerce: true
title: The prior of partition
