schema_type: dataframe
api: pandas
columns:
  yield:
    description: 'The share that is good: 1 - the defect rate.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The likelihood of partition
