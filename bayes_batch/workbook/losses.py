"""What a user's workbook has that openpyxl would lose or change."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

# Any other part is lost. The order of calculation, the thumbnail and the printer's own settings hold nothing typed.
_KEPT = re.compile(
    r"""\[Content_Types\]\.xml | (.*/)?_rels/.* | docProps/.* | .*/
    | xl/(workbook|styles|sharedStrings|calcChain|comments\d*)\.xml | xl/vbaProject\.bin
    | xl/(worksheets|theme|tables|comments|externalLinks|printerSettings)/.* | xl/drawings/\w+\.vml""",
    re.VERBOSE | re.IGNORECASE,
)
_NAMES = {
    "xl/(charts|chartsheets)/": "its charts",
    "xl/(media|richData)/": "its pictures",
    "xl/drawings/": "its drawings, such as shapes and text boxes",
    "xl/(slicer|timeline)": "its slicers",
    "xl/pivot": "its pivot tables",
    "xl/(threadedComments|persons)/": "its threaded comments",
    "xl/(ctrlProps|activeX)/": "its form controls",
    "xl/(connections|queryTables/)": "its data connections",
    "xl/metadata": "its dynamic arrays",
    "customXml/": "its queries or further properties",
}
_IN_A_SHEET = {
    rb"<\w+:sparklineGroup ": "its sparklines",
    rb"<x14:conditionalFormatting[ >]": "its newer conditional formats",
    rb"<x14:dataValidation[ >]": "its newer data validations",
    rb"<customSheetView ": "its custom views",
    rb"<protectedRange ": "its protected ranges",
}
_AN_ELEMENT = re.compile(rb"<[A-Za-z]")


def of(workbook: ZipFile) -> list[str]:
    """Return each such thing in words."""
    return list(dict.fromkeys(each for name in workbook.namelist() for each in _of_a_part(workbook, name)))


def _of_a_part(workbook: ZipFile, name: str) -> Iterator[str]:
    content = workbook.read(name)
    if name.startswith("xl/worksheets/"):
        yield from (words for pattern, words in _IN_A_SHEET.items() if re.search(pattern, content))
    is_empty = name.endswith(".xml") and len(_AN_ELEMENT.findall(content)) < 2  # as Google Sheets writes its drawings
    if not (_KEPT.fullmatch(name) or is_empty):
        yield next((words for start, words in _NAMES.items() if re.match(start, name)), f"the part {name!r}")
