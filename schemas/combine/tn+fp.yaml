schema_type: dataframe
api: pandas
columns:
  tn:
    description: 'True negatives: without the condition, test negative.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
  fp:
    description: 'False positives: without the condition, test positive.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 9007199254740992
coerce: true
title: The specificity of combine
