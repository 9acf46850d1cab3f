schema_type: dataframe
api: pandas
columns:
  value:
    description: The reading.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: -1.0e+150
    less_than_or_equal_to: 1.0e+150
  uncertainty:
    description: 'Its standard uncertainty: one standard deviation, in the reading''s
      unit.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 1.0e-150
    less_than_or_equal_to: 1.0e+150
coerce: true
title: The value of measurement
