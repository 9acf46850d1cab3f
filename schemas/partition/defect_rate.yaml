schema_type: dataframe
api: pandas
columns:
  defect_rate:
    description: The source's defect rate, or the chance of the evidence under the
      hypothesis.
    dtype: float64
    nullable: true
    in_range:
      min_value: 0
      max_value: 1
      include_min: true
      include_max: true
coerce: true
title: The likelihood of partition
