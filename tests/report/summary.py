"""The Summary as its reader gets it: the text of its cells, and the numbers that its charts point to."""

from zipfile import ZipFile

import openpyxl
from lxml import etree
from pytest import approx

from tests.support import command, words_on, write


class Summary:
    def __init__(self, content, line="run"):
        self.run = command(f"{line} {write('in.csv', content)} -o out.xlsx --force")
        self.book = openpyxl.load_workbook("out.xlsx")
        self.text = words_on(self.book["Summary"]).replace("\n(", " (")
        cells = (
            [str(each).replace("\n", " ") for each in row if each]
            for row in self.book["Summary"].iter_rows(values_only=True)
        )
        self.rows = [row for row in cells if len(row) > 1]
        with ZipFile("out.xlsx") as archive:
            charts = [
                etree.fromstring(archive.read(name)) for name in archive.namelist() if name.startswith("xl/charts/")
            ]
        self.charts = {
            chart.findtext("{*}chart/{*}title//{*}t"): dict(map(self._series, chart.iterfind(".//{*}ser")))
            for chart in charts
        }

    def _series(self, series):
        found = {
            name: self._cells(series.findtext(f".//{{*}}{name}//{{*}}f"))
            for name in ("cat", "val", "xVal", "yVal", "minus", "plus")
        }
        return series.findtext("{*}tx/{*}v"), found | {
            "labels": [each.text for each in series.iterfind("{*}dLbls//{*}t")]
        }

    def _cells(self, formula):
        if formula:
            cells = self.book["Chart data"][formula.partition("!")[2].replace("$", "")]
            return [row[0].value for row in cells] if isinstance(cells, tuple) else [cells.value]
        return None

    def forest(self, title, name=None):
        """Each row's name with its estimate and limits."""
        series, names = self.charts[title][name or title], self.charts[title]["Names"]
        at = dict(zip(names["yVal"], names["labels"], strict=True))
        points = zip(series["yVal"], series["xVal"], series["minus"], series["plus"], strict=True)
        return {at[y]: approx((x, x - below, x + above), abs=1e-3) for y, x, below, above in points if x is not None}
