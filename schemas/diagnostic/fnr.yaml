schema_type: dataframe
api: pandas
columns:
  fnr:
    description: The false negative rate, 1 - sensitivity.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The sensitivity of diagnostic
