"""Stand-ins for Excel: the checks that it is known to make, and LibreOffice."""

import math
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import openpyxl
import pytest
import python_calamine
from openpyxl.utils.cell import coordinate_to_tuple

SHEET_ORDER = """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetProtection autoFilter mergeCells
    conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks
    colBreaks ignoredErrors drawing legacyDrawing tableParts extLst"""

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice (soffice) is not installed")


def is_ours(path):
    """Whether the product was the last to save the file, as its zip comment tells."""
    return b"bayes-batch" in path.read_bytes()[-80:]


def check_workbook(path):
    book = openpyxl.load_workbook(path)
    with python_calamine.load_workbook(path) as other:
        assert other.sheet_names == book.sheetnames
        for name in other.sheet_names:
            other.get_sheet_by_name(name, load_merged_cells=False).to_python()
    assert len({name.casefold() for name in book.sheetnames}) == len(book.sheetnames)
    for name in book.sheetnames:
        assert re.fullmatch(r"(?!')[^][:*?/\\\x00-\x1f]{1,31}(?<!')", name)
        assert name.casefold() != "history"
    with ZipFile(path) as archive:
        assert archive.testzip() is None
        assert all(entry.extract_version <= 20 for entry in archive.infolist())  # no ZIP64
        styles = len(ElementTree.fromstring(archive.read("xl/styles.xml")).find("{*}cellXfs"))
        for name in archive.namelist():
            root = ElementTree.fromstring(archive.read(name))  # which refuses control characters
            for text in root.iterfind(".//{*}t"):
                assert len(unescaped(text.text or "").encode("utf-16-le")) <= 2 * 32_767
            for kind in ("num", "str"):
                assert all(each.find(f"{{*}}{kind}Cache") is not None for each in root.iterfind(f".//{{*}}{kind}Ref"))
            for axis in root.iterfind(".//{*}valAx"):
                assert None not in (axis.find("{*}crossBetween"), axis.find("{*}tickLblPos"))
            for bars in root.iterfind(".//{*}errBars"):
                assert list(bars).index(bars.find("{*}plus")) < list(bars).index(bars.find("{*}minus"))
            if name.startswith("xl/worksheets/sheet"):
                _check_sheet(root, styles, book.sheetnames)


def _check_sheet(root, styles, sheet_names):
    order = [SHEET_ORDER.split().index(child.tag.partition("}")[2]) for child in root]
    assert order == sorted(order)
    indexes = []
    for row in root.iterfind("{*}sheetData/{*}row"):
        indexes.append((int(row.get("r")), 0))
        for cell in row:
            indexes.append(coordinate_to_tuple(cell.get("r")))
            assert indexes[-1][0] == int(row.get("r")) <= 1_048_576
            assert int(cell.get("s", 0)) < styles
            if cell.get("t", "n") == "n" and (value := cell.find("{*}v")) is not None:
                if cell.find("{*}f") is not None and not value.text:  # in an annotated copy
                    continue
                assert math.isfinite(float(value.text))
                assert len(value.text) < 60
    assert indexes == sorted(set(indexes))
    links = root.findall("{*}hyperlinks/*")
    assert len(links) <= 65_530
    for link in links:
        assert link.get("location").rpartition("!")[0][1:-1].replace("''", "'") in sheet_names


def unescaped(text):
    """What Excel shows for a stored text."""
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), text)


def through_libreoffice(paths, folder):
    """Open each workbook in LibreOffice and save it again. It calculates the formulas that have no value."""
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    arguments = ["--headless", "--convert-to", "xlsx", "--outdir", folder, *map(str, paths)]
    subprocess.run(["soffice", profile, *arguments], check=True, capture_output=True, timeout=300)
    return [openpyxl.load_workbook(Path(folder, Path(path).name), data_only=True) for path in paths]
