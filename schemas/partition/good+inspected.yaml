schema_type: dataframe
api: pandas
columns:
  good:
    description: The units among them that are good.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
  inspected:
    description: The units that were inspected, where that is not all.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
coerce: true
title: The likelihood of partition
