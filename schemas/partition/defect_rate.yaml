schema_type: dataframe
api: pandas
columns:
  defect_rate:
    description: The source's defect rate, or the chance of the evidence under the
      hypothesis.
    dtype: float64
    nullable: true
    greater_than_or_equal_to: 0
    less_than_or_equal_to: 1
coerce: true
title: The likelihood of partition
