"""Figures as native Excel charts, whose numbers stand on a sheet of their own."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs

from bayes_batch.report.figures import Axis, Figure, Series
from bayes_batch.report.wording import short_labels, shortened

DATA_SHEET = "Chart data"
_DASHES = ("solid", "dash", "round_dot", "dash_dot", "long_dash")
_MARKERS = ("circle", "diamond", "circle", "square", "triangle")
_MARKER_SIZES = (6, 8, 5, 5, 5)
_FONT = {"size": 8, "bold": False}
_NO_GRID = {"major_gridlines": {"visible": False}}
_CHARACTER = 5.6  # pixels


class ChartDrawer:
    def __init__(self, workbook: Any, data: Any) -> None:
        self._workbook = workbook
        self._data = data
        self._top = self._column = self._bottom = 0
        data.set_column(0, 60, 18)
        data.fit_to_pages(1, 1)

    def chart(self, figure: Figure, width: int, height: int) -> Any:
        """Write a figure's numbers under those of the last, and return its chart."""
        self._top = self._bottom + 1
        self._column = 0
        self._data.write_string(self._top - 1, 0, figure.title)
        labels = short_labels(figure.rows, 44 if width > 500 else 26) or short_labels(figure.columns, 18)
        categories = self._write_column("Name", labels) if labels else None
        hidden = [number for number, each in enumerate(figure.series) if not each.in_legend]
        if figure.bars or figure.columns:
            chart = self._category_chart(figure, categories)
        elif figure.rows:
            chart = self._row_chart(figure, labels)
            chart.set_plotarea({"layout": _layout_beside(labels, figure, width, height)})
            hidden.append(len(figure.series))  # the extra series that carries the rows' names
        else:
            chart = self._scatter_chart(figure)
        legend = {"position": "bottom", "font": _FONT, "delete_series": hidden}
        chart.set_legend(legend if figure.has_legend else {"none": True})
        chart.set_title({"name": _literal(shortened(figure.title, width // 7)), "name_font": {"size": 10}})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": width, "height": height})
        return chart

    def _write_column(self, header: str, values: Iterable[Any]) -> list[Any]:
        """Write the next column, and return its range as XlsxWriter takes it."""
        column = self._column
        self._data.write_string(self._top, column, header)
        row = self._top
        for row, value in enumerate(values, self._top + 1):
            if isinstance(value, str):
                self._data.write_string(row, column, _literal(value))
            elif isfinite(value):
                self._data.write_number(row, column, value)
        self._column += 1
        self._bottom = max(self._bottom, row + 2)
        return [DATA_SHEET, self._top + 1, column, max(row, self._top + 1), column]

    def _category_chart(self, figure: Figure, categories: Any) -> Any:
        """Return a chart of bars, of lines or of both."""
        kind = {"type": "bar" if figure.rows else "column"}
        if figure.stacked:
            kind["subtype"] = "stacked"
        bars = self._workbook.add_chart(kind)
        lines = self._workbook.add_chart({"type": "line"})
        for series in figure.series:
            values = self._write_column(series.name, series.values)
            settings = {"name": _name(series), "categories": categories, "values": values}
            if series.kind == "bars":
                bars.add_series(settings | _bars(series, figure.stacked))
            else:
                lines.add_series(settings | _marks(series))
        chart = bars if bars.series else lines
        if bars.series and lines.series:
            bars.combine(lines)
        chart.set_x_axis(_axis(figure.values) if figure.rows else _category_axis(figure))
        chart.set_y_axis(_category_axis(figure) if figure.rows else _axis(figure.values))
        return chart

    def _scatter_chart(self, figure: Figure) -> Any:
        """Return a chart with numbers on both axes."""
        chart = self._workbook.add_chart({"type": "scatter"})
        for series in figure.series:
            x = self._write_column(f"{series.name}: {figure.positions.title or 'position'}", series.positions)
            y = self._write_column(series.name, np.asarray(series.values, float))
            chart.add_series(_points(series, x, y) | self._error_bars("y", series, figure.values))
        chart.set_x_axis(_axis(figure.positions) | _NO_GRID | {"crossing": "min"})
        chart.set_y_axis(_axis(figure.values) | {"crossing": "min"})
        return chart

    def _row_chart(self, figure: Figure, labels: Sequence[str]) -> Any:
        """Return a chart with a named row for each point, like a forest plot."""
        chart = self._workbook.add_chart({"type": "scatter"})
        count = len(figure.rows)
        bottom, top = 0.4, count + 0.6
        heights = self._write_column("Row", range(count, 0, -1))
        for series in figure.series:
            values = np.asarray(series.values, float)
            if series.kind == "line":  # a limit runs past the first and the last row
                across, up = values[[0, 0]], np.array([bottom, top])
            else:
                across, up = values, np.where(np.isnan(values), np.nan, np.arange(count, 0, -1))
            x = self._write_column(series.name, across)
            y = self._write_column(f"{series.name}: row", up)
            chart.add_series(_points(series, x, y) | self._error_bars("x", series, figure.values))
        # A scatter chart has no categories, so each row's name is the label of a point on the left edge.
        edge = self._write_column("Edge", [figure.values.least] * count)
        names = {"name": "Names", "categories": edge, "values": heights, "marker": {"type": "none"}}
        chart.add_series(names | _labelled(labels, "left"))
        chart.set_x_axis(_axis(figure.values) | {"crossing": "min"})
        chart.set_y_axis({"min": bottom, "max": top, "visible": False, "crossing": "min", **_NO_GRID})
        return chart

    def _error_bars(self, direction: str, series: Series, axis: Axis) -> dict[str, Any]:
        """Write how far a series' limits are from its values, and return their bars."""
        if (margins := series.margins(axis)) is None or np.isnan(margins).all():
            return {}
        bars = {"type": "custom", "end_style": 0, "line": {"color": f"#{series.colour}", "width": 1.25}}
        for side, lengths in zip(("minus", "plus"), np.nan_to_num(margins), strict=True):
            sheet, *corners = self._write_column(f"{series.name}: {side}", lengths)
            bars[f"{side}_values"] = f"='{sheet}'!{xl_range_abs(*corners)}"
            bars[f"{side}_data"] = lengths.tolist()
        return {f"{direction}_error_bars": bars}


def _layout_beside(labels: Sequence[str], figure: Figure, width: int, height: int) -> dict[str, float]:
    """Return the plot's place in shares of the chart, with room on its left for the labels."""
    left = min(max(map(len, labels)) * _CHARACTER + 24, width / 2)
    right, above = 22, 36
    below = 30 + (16 if figure.values.title else 0) + (40 if figure.has_legend else 0)
    return {
        "x": left / width,
        "y": above / height,
        "width": (width - left - right) / width,
        "height": (height - above - below) / height,
    }


def _literal(words: str) -> str:
    """Return a text that XlsxWriter cannot take for a reference such as Sheet1!A1."""
    return "".join(filter(str.isprintable, words)).replace("!", "ǃ").lstrip("=") or " "


def _name(series: Series) -> str:
    return _literal(shortened(series.name, 30))


def _bars(series: Series, stacked: bool) -> dict[str, Any]:
    labels = _labelled(series.texts, "center", series.ink) if stacked else _labelled(series.texts, "outside_end")
    return {"fill": {"color": f"#{series.colour}"}, "gap": 45, **labels}


def _points(series: Series, x: list[Any], y: list[Any]) -> dict[str, Any]:
    return {"name": _name(series), "categories": x, "values": y} | _marks(series) | _labelled(series.texts, series.side)


def _marks(series: Series) -> dict[str, Any]:
    colour = {"color": f"#{series.colour}"}
    if series.kind == "line":
        return {"line": colour | {"width": 1.5, "dash_type": _DASHES[series.style]}, "marker": {"type": "none"}}
    marker = {"labels": "short_dash", "texts": "none"}.get(series.kind, _MARKERS[series.style])
    size = _MARKER_SIZES[series.style]
    return {"line": {"none": True}, "marker": {"type": marker, "size": size, "border": colour, "fill": colour}}


def _labelled(texts: Sequence[str], position: str, ink: str = "#000000") -> dict[str, Any]:
    if not texts:
        return {}
    font = _FONT | {"color": ink}
    custom = [{"value": _literal(each), "font": font} if each else {"delete": True} for each in texts]
    return {"data_labels": {"value": True, "position": position, "font": font, "custom": custom}}


def _category_axis(figure: Figure) -> dict[str, Any]:
    settings = {
        "num_font": _FONT | {"rotation": -45} if figure.columns else _FONT,
        "text_axis": True,
        "major_tick_mark": "none",
        "interval_unit": max(len(figure.columns) // 10, 1),
    }
    return settings | {"reverse": True, "crossing": "max"} if figure.rows else settings


def _axis(axis: Axis) -> dict[str, Any]:
    if axis.hidden:
        return {"min": axis.least, "max": axis.most, "visible": False, **_NO_GRID}
    settings = {
        "min": axis.least,
        "max": axis.most,
        "num_format": _number_format(axis),
        "num_font": _FONT,
        "major_gridlines": {"visible": True, "line": {"color": "#E3E3E3"}},
    }
    if axis.title:
        settings |= {"name": _literal(axis.title), "name_font": _FONT}
    return settings | ({"log_base": 10} if axis.is_log else {"major_unit": axis.step})


def _number_format(axis: Axis) -> str:
    digits = "0." + "0" * axis.decimals if axis.decimals else "#,##0"
    if axis.is_log:
        return f"[<0.001]{digits}%;[<0.01]0.0%;0%"
    return f"{digits}%" if axis.is_percent else digits
