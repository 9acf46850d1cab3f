schema_type: dataframe
api: pandas
columns:
  fpr:
    description: The false positive rate, 1 - specificity.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The specificity of combine
