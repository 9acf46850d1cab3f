schema_type: dataframe
api: pandas
columns:
  step:
    description: 'The order of a case''s rows: numbers or dates.'
    nullable: true
coerce: true
title: The step of update
