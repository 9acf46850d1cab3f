schema_type: dataframe
api: pandas
columns:
  lr_positive:
    description: The likelihood ratio of a positive result.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
  result:
    description: 'The test''s result: positive or negative.'
    nullable: true
coerce: true
title: The likelihood ratio of update
