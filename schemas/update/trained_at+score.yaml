schema_type: dataframe
api: pandas
columns:
  trained_at:
    description: The share of positives in the classifier's training data.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
  score:
    description: A classifier's probability, at the prevalence that it was trained
      at.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The likelihood ratio of update
