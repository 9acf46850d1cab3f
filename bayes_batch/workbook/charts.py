"""Native Excel charts, each with the table that it draws."""

from typing import Any, Final

import numpy as np
from openpyxl.chart import BarChart, LineChart, Reference, ScatterChart
from openpyxl.chart.data_source import (
    AxDataSource,
    NumData,
    NumDataSource,
    NumFmt,
    NumRef,
    NumVal,
    StrData,
    StrRef,
    StrVal,
)
from openpyxl.chart.error_bar import ErrorBars
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series, SeriesLabel
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties

from bayes_batch.report.charts import Chart
from bayes_batch.spec.results import ResultStyle
from bayes_batch.workbook.cell_xml import LINE_HEIGHT
from bayes_batch.workbook.formats import FORMATS_BY_SIZE
from bayes_batch.workbook.looks import QUIET, SERIES
from bayes_batch.workbook.text_sheet import TextSheet, shortened

_POINTS_PER_CM = 28.35
_WIDTH_CM = 20.5
_LINE = 22_225  # 1.75 points, in English metric units
# The schema's order. openpyxl would write minus before plus.
_ERROR_BAR_ORDER = ("errDir", "errBarType", "errValType", "noEndCap", "plus", "minus", "spPr")
_BARS = ("bars", "stacked")
_MARKERS: Final = ("circle", "square", "triangle", "diamond", "x")


def height(chart: Chart) -> int:
    """Return how many rows of a sheet the chart covers."""
    return int(9 + len(chart.data) * {"bars": 2.2, "stacked": 1.3}[chart.shape]) if chart.shape in _BARS else 22


def draw(page: TextSheet, chart: Chart, row: int) -> None:
    """Write the chart's table, and draw the chart from that row on."""
    data = chart.data
    if chart.shape == "intervals":
        estimate, low, high = (data.iloc[:, index] for index in range(3))
        data = data.assign(Below=estimate - low, Above=high - estimate)
    top, by_size = page.row, FORMATS_BY_SIZE[chart.style]
    page.cells(str(data.index.name or "Row"), *(shortened(str(name), 40) for name in data), look="header")
    for label, figures in zip(data.index, data.to_numpy(float).tolist(), strict=True):
        first = (
            shortened(label, 24 if chart.shape == "intervals" else 40)
            if isinstance(label, str)
            else (label, FORMATS_BY_SIZE[ResultStyle.PROBABILITY].of(label))
        )
        page.cells(first, *((each, by_size.of(each)) if np.isfinite(each) else None for each in figures))

    def column(index: int, header: bool = False) -> str:
        return str(
            Reference(page.sheet, index + 1, top if header else top + 1, index + 1, top if header else page.row - 1)
        )

    def numbers(index: int) -> NumRef:
        values = data.iloc[:, index - 1] if index else data.index
        points = [NumVal(at, v=value) for at, value in enumerate(values) if np.isfinite(value)]
        return NumRef(column(index), NumData("General", len(values), points))

    def texts(cells: str, values: Any) -> StrRef:
        return StrRef(
            cells,
            StrData(
                len(values),
                [StrVal(at, "".join(filter(str.isprintable, str(each)))[:60]) for at, each in enumerate(values)],
            ),
        )

    native = _frame(chart)
    for number in range(1 if chart.shape == "intervals" else data.shape[1]):
        series = Series(number, number, SeriesLabel(texts(column(number + 1, header=True), [data.columns[number]])))
        values = NumDataSource(numbers(number + 1))
        if chart.shape == "curves":
            series.xVal, series.yVal = AxDataSource(numbers(0)), values
        else:
            series.cat, series.val = AxDataSource(strRef=texts(column(0), data.index)), values
        _paint(series, chart.shape, number)
        if chart.shape == "intervals":
            below, above = (NumDataSource(numbers(index)) for index in (4, 5))
            line = GraphicalProperties(ln=LineProperties(solidFill=SERIES[0], w=_LINE))
            series.errBars = ErrorBars("y", "both", "cust", False, plus=above, minus=below, spPr=line)
            vars(series.errBars)["__elements__"] = _ERROR_BAR_ORDER
        native.series.append(series)
    native.width, native.height = _WIDTH_CM, height(chart) * LINE_HEIGHT / _POINTS_PER_CM
    page.sheet.add_chart(native, f"A{row}")


def _frame(chart: Chart) -> Any:
    """Return the chart with its titles and axes."""
    native: Any
    if chart.shape == "curves":
        native = ScatterChart("lineMarker")
        least = float(chart.data.index.min())
        native.x_axis.scaling.logBase, native.x_axis.scaling.min, native.x_axis.scaling.max = 10, least, 1
        native.x_axis.numFmt = NumFmt(f"[<0.001]{_percent(least * 10)};[<0.01]0.0%;0%", False)
        native.x_axis.title = "Prevalence (log scale)"
        native.x_axis.axPos, native.y_axis.crosses = "b", "min"
    elif chart.shape in ("steps", "intervals"):
        native = LineChart()
        native.x_axis.axPos, native.x_axis.tickLblPos = "b", "low"
    else:
        native = BarChart(barDir="bar", grouping="stacked" if chart.shape == "stacked" else "clustered", gapWidth=50)
        native.overlap = 100 if chart.shape == "stacked" else 0
        native.x_axis.scaling.orientation = "maxMin"  # the first row at the top
        native.y_axis.crosses, native.y_axis.axPos = "max", "b"
    native.title, native.y_axis.title = chart.title, chart.axis
    native.varyColors = native.roundedCorners = False
    for axis in (native.x_axis, native.y_axis):
        axis.delete, axis.tickLblPos = False, axis.tickLblPos or "nextTo"
        if axis.tagname == "valAx":
            axis.crossBetween = "midCat" if chart.shape == "curves" else "between"
        if axis.majorGridlines:
            axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill="E3E3E3"))
    for titled in (native, native.x_axis, native.y_axis):
        if titled.title:
            titled.title.overlay = False
    _scale(native.y_axis, chart)
    if chart.shape == "intervals":
        native.legend = None
    else:
        native.legend.position, native.legend.overlay = "b", False
    return native


def _scale(axis: Any, chart: Chart) -> None:
    figures = chart.data.to_numpy(float)
    lowest, highest = 0 if chart.style is not ResultStyle.NUMBER else np.nanmin(figures), np.nanmax(figures)
    shown = {ResultStyle.PROBABILITY: _percent(highest), ResultStyle.AMOUNT: "#,##0"}.get(chart.style, "General")
    axis.numFmt, axis.scaling.min = NumFmt(shown, False), lowest
    if chart.shape == "stacked":
        axis.scaling.max = float(f"{np.nansum(figures, axis=1).max():.6g}")
    elif chart.shape != "bars" and highest > lowest:  # left to itself, a spreadsheet would cut intervals off
        tick = 10 ** np.floor(np.log10((highest - lowest) / 2))
        axis.scaling.min, axis.scaling.max = np.floor(lowest / tick) * tick, np.ceil(highest / tick) * tick


def _percent(highest: float) -> str:
    """Return a format under which the ticks of an axis up to `highest` all differ."""
    decimals = int(np.clip(np.ceil(-np.log10(max(highest, 1e-15) * 10) - 1e-9), 0, 12))
    return "0." + "0" * decimals + "%" if decimals else "0%"


def _paint(series: Series, shape: str, number: int) -> None:
    colour = QUIET if shape == "stacked" and number == 3 else SERIES[number]
    if shape in _BARS:
        series.spPr, series.invertIfNegative = GraphicalProperties(solidFill=colour), False
        if shape == "bars":
            hidden = dict.fromkeys(("showSerName", "showCatName", "showLegendKey", "showPercent"), False)
            series.dLbls = DataLabelList(showVal=True, **hidden)
        return
    line = LineProperties(noFill=True) if shape == "intervals" else LineProperties(solidFill=colour, w=_LINE)
    series.spPr, series.smooth = GraphicalProperties(ln=line), False
    dot = GraphicalProperties(solidFill=colour, ln=LineProperties(solidFill=colour))
    series.marker = Marker(_MARKERS[number], 5 if shape == "curves" else 8, dot)
