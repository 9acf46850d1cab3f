schema_type: dataframe
api: pandas
columns:
  prevalence:
    description: The share of those tested who have the condition.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The prevalence of diagnostic
