schema_type: dataframe
api: pandas
columns:
  tp:
    description: 'True positives: with the condition, test positive.'
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
  diseased:
    description: All with the condition, tp + fn.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
coerce: true
title: The sensitivity of diagnostic
