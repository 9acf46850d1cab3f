"""What a file's first bytes say that it is."""

import re
from typing import BinaryIO
from zipfile import ZipFile, is_zipfile

from bayes_batch.errors import UnusableInput

TEXT = (".csv", ".tsv", ".txt")
GZIPPED = tuple(f"{suffix}.gz" for suffix in TEXT)
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READ = {
    b"PK\3\4": ("a workbook", WORKBOOKS),
    b"\xd0\xcf\x11\xe0": ("an old or a password-protected workbook", WORKBOOKS),
    b"PAR1": ("a Parquet file", (".parquet",)),
    b"\x1f\x8b": ("gzipped", GZIPPED),
}
_PYTHON = "Convert it with: python -c \"import pandas as pd{}; pd.{}.to_csv('table.csv', index=False)\""
_RESAVE = "Open it in Excel or LibreOffice, and save it as .xlsx."
_NOT_READ = {
    rb"SQLite format 3": "a SQLite database. "
    + _PYTHON.format(", sqlite3", "read_sql('SELECT * FROM my_table', sqlite3.connect('FILE'))"),
    rb"ARROW1|FEA1": "a Feather (Arrow) file. " + _PYTHON.format("", "read_feather('FILE')"),
    rb"(?i)\W*(<!doctype html|<html|<table|<head|<meta|mime-version)": f"a web page, whatever its name. {_RESAVE}",
    rb"(\xef\xbb\xbf)?\s*<\?xml": f"XML, whatever its name. {_RESAVE}",
    rb"%PDF": "a PDF. Copy its table into a spreadsheet.",
    rb'\s*\{\s*"': "JSON. " + _PYTHON.format("", "read_json('FILE', lines=True)"),
    rb"\s*\[\s*\{": "JSON. " + _PYTHON.format("", "read_json('FILE')"),
    rb"\x28\xb5\x2f\xfd|BZh\d|\xfd7zXZ": "compressed in another way than by gzip. Unpack it first.",
}


def format_of(stream: BinaryIO, suffix: str | None) -> str:
    """Return the suffix to read a file by. Refuse one that is not what its name says, or is of a kind not read."""
    stream.seek(0)
    start = stream.read(200)
    if not start:
        raise UnusableInput("The file is empty.")
    for pattern, what in _NOT_READ.items():
        if re.match(pattern, start):
            raise UnusableInput(f"The file is {what}")
    what, suffixes = next((kind for mark, kind in _READ.items() if start.startswith(mark)), ("text", TEXT))
    if start.startswith(b"PK") and suffix not in WORKBOOKS and _is_plain_archive(stream):
        raise UnusableInput("The file is a zip archive. Unpack it with: python -m zipfile -e FILE FOLDER")
    stream.seek(0)
    if suffix is None and suffixes != WORKBOOKS:
        return suffixes[0]
    if suffix not in suffixes:
        raise UnusableInput(
            f"The file is named {suffix or 'as text'}, but seems to be {what}. Rename it to {suffixes[0]}."
        )
    return suffix


def _is_plain_archive(stream: BinaryIO) -> bool:
    """Tell whether it is a zip file that holds something other than a workbook's parts."""
    names = ZipFile(stream).namelist() if is_zipfile(stream) else []
    return bool(names) and not any(name.startswith(("xl", "mimetype")) for name in names)
