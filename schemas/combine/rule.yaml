schema_type: dataframe
api: pandas
columns:
  rule:
    description: 'serial: all tests must be positive. parallel: one positive is enough.'
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The rule of combine
