schema_type: dataframe
api: pandas
columns:
  tn:
    description: 'True negatives: without the condition, test negative.'
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
  healthy:
    description: All without the condition, tn + fp.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 9007199254740992
      include_min: true
      include_max: true
coerce: true
title: The specificity of diagnostic
