"""The numbers that cells hold, however they are written."""
