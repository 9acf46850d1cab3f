"""The result workbook. XlsxWriter builds all but the rows, which are rendered and compressed as they come."""
