schema_type: dataframe
api: pandas
columns:
  fn:
    description: 'False negatives: with the condition, test negative.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
  diseased:
    description: All with the condition, tp + fn.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
coerce: true
title: The sensitivity of combine
