schema_type: dataframe
api: pandas
columns:
  value:
    description: The reading.
    dtype: float64
    nullable: true
    in_range:
      min_value: -1.0e+150
      max_value: 1.0e+150
      include_min: true
      include_max: true
  uncertainty:
    description: 'Its standard uncertainty: one standard deviation, in the reading''s
      unit.'
    dtype: float64
    nullable: true
    in_range:
      min_value: 1.0e-150
      max_value: 1.0e+150
      include_min: true
      include_max: true
coerce: true
title: The value of measurement
