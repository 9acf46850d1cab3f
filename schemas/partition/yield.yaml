schema_type: dataframe
api: pandas
columns:
  yield:
    description: 'The share that is good: 1 - the defect rate.'
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The likelihood of partition
