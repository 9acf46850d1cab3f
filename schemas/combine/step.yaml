schema_type: dataframe
api: pandas
columns:
  step:
    description: The order in which a strategy's tests are done.
    nullable: true
coerce: true
title: The step of combine
