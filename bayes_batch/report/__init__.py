"""What a person is shown of an analysed table. Nothing here knows a file format."""
