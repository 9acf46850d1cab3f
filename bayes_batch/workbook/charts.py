"""Figures as native Excel charts, whose numbers stand on a sheet of their own."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs

from bayes_batch.report.figures import ORANGE, Axis, Figure, Series
from bayes_batch.report.wording import short_labels, shortened

DATA_SHEET = "Chart data"
_DASHES = ("solid", "dash", "round_dot", "dash_dot", "long_dash")
_MARKERS = ("circle", "diamond", "circle", "square", "triangle")
_FONT = {"size": 8, "bold": False}
_CHARACTER = 5.6  # pixels


class ChartDrawer:
    def __init__(self, workbook: Any, data: Any) -> None:
        self._workbook, self._data = workbook, data
        self._top = self._column = self._bottom = 0
        data.set_column(0, 60, 18)
        data.fit_to_pages(1, 1)

    def chart(self, figure: Figure, width: int, height: int) -> Any:
        """Write a figure's numbers under those of the last, and return its chart."""
        self._top, self._column = self._bottom + 1, 0
        self._data.write_string(self._top - 1, 0, figure.title)
        has_bars = any(each.kind == "bars" for each in figure.series)
        labels = short_labels(figure.rows, 44 if width > 500 else 26) or short_labels(figure.columns, 18)
        categories = self._written("Name", labels) if labels else None
        if has_bars or figure.columns:
            chart = self._of_categories(figure, categories)
        else:
            chart = self._scattered(figure, labels, width, height)
        hidden = [number for number, each in enumerate(figure.series) if not each.in_legend]
        hidden += [len(figure.series)] if figure.rows and not has_bars else []
        chart.set_legend(
            {"position": "bottom", "font": _FONT, "delete_series": hidden} if figure.has_legend else {"none": True}
        )
        chart.set_title({"name": _literal(shortened(figure.title, width // 7)), "name_font": {"size": 10}})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": width, "height": height})
        return chart

    def _written(self, header: str, values: Iterable[Any]) -> list[Any]:
        """Write the next column, and return its range."""
        self._data.write_string(self._top, self._column, header)
        row = self._top
        for row, value in enumerate(values, self._top + 1):
            if isinstance(value, str):
                self._data.write_string(row, self._column, _literal(value))
            elif isfinite(value):
                self._data.write_number(row, self._column, value)
        self._column = self._column + 1
        self._bottom = max(self._bottom, row + 2)
        return [DATA_SHEET, self._top + 1, self._column - 1, max(row, self._top + 1), self._column - 1]

    def _of_categories(self, figure: Figure, categories: Any) -> Any:
        kinds = {"type": "bar" if figure.rows else "column"} | ({"subtype": "stacked"} if figure.stacked else {})
        bars, lines = self._workbook.add_chart(kinds), self._workbook.add_chart({"type": "line"})
        for series in figure.series:
            settings = {
                "name": _name(series),
                "categories": categories,
                "values": self._written(series.name, series.values),
            }
            if series.kind == "bars":
                ink = "#FFFFFF" if figure.stacked and series.colour != ORANGE else "#000000"
                settings |= {"fill": {"color": f"#{series.colour}"}, "gap": 45} | _labelled(
                    series.texts, "center" if figure.stacked else "outside_end", ink
                )
            (bars if series.kind == "bars" else lines).add_series(
                settings | ({} if series.kind == "bars" else _marks(series))
            )
        chart = bars if bars.series else lines
        if bars.series and lines.series:
            bars.combine(lines)
        names = {
            "num_font": _FONT | ({"rotation": -45} if figure.columns else {}),
            "reverse": bool(figure.rows),
            "text_axis": True,
            "major_tick_mark": "none",
        }
        names |= {"crossing": "max"} if figure.rows else {}
        names |= {"interval_unit": max(len(figure.columns) // 10, 1)}
        chart.set_x_axis(_axis(figure.values) if figure.rows else names)
        chart.set_y_axis(names if figure.rows else _axis(figure.values))
        return chart

    def _scattered(self, figure: Figure, labels: Sequence[str], width: int, height: int) -> Any:
        chart = self._workbook.add_chart({"type": "scatter"})
        count = len(figure.rows)
        heights = self._written("Row", range(count, 0, -1)) if count else None
        for series in figure.series:
            values, axis = np.asarray(series.values, float), figure.values
            if count and series.kind == "line":  # a limit runs past the first and the last row
                x = self._written(series.name, values[[0, 0]])
                y = self._written(f"{series.name}: row", [0.4, count + 0.6])
            elif count:
                x = self._written(series.name, values)
                y = self._written(f"{series.name}: row", np.where(np.isnan(values), np.nan, np.arange(count, 0, -1)))
            else:
                x = self._written(f"{series.name}: {figure.positions.title or 'position'}", series.positions)
                y = self._written(series.name, values)
            settings = {
                "name": _name(series),
                "categories": x,
                "values": y,
                **_marks(series),
                **_labelled(series.texts, series.side),
            }
            if series.low is not None and series.high is not None and not np.isnan(series.low).all():
                margins = {
                    "minus": values - np.maximum(series.low, axis.least),
                    "plus": np.minimum(series.high, axis.most) - values,
                }
                bars = {"type": "custom", "end_style": 0, "line": {"color": f"#{series.colour}", "width": 1.25}}
                for side, each in margins.items():
                    _, top, column, bottom, _ = self._written(
                        f"{series.name}: {side}", each := np.nan_to_num(each).clip(0)
                    )
                    bars |= {
                        f"{side}_values": f"='{DATA_SHEET}'!{xl_range_abs(top, column, bottom, column)}",
                        f"{side}_data": each.tolist(),
                    }
                settings["x_error_bars" if count else "y_error_bars"] = bars
            chart.add_series(settings)
        if not count:
            chart.set_x_axis(_axis(figure.positions) | {"major_gridlines": {"visible": False}, "crossing": "min"})
            chart.set_y_axis(_axis(figure.values) | {"crossing": "min"})
            return chart
        # A scatter chart has no categories, so each row's name is the label of a point on the left edge.
        edge = self._written("Edge", [figure.values.least] * count)
        chart.add_series(
            {
                "name": "Names",
                "categories": edge,
                "values": heights,
                "marker": {"type": "none"},
                **_labelled(labels, "left"),
            }
        )
        chart.set_x_axis(_axis(figure.values) | {"crossing": "min"})
        chart.set_y_axis(
            {"min": 0.4, "max": count + 0.6, "visible": False, "major_gridlines": {"visible": False}, "crossing": "min"}
        )
        left = min(max(map(len, labels)) * _CHARACTER + 24, width / 2)
        below = 30 + 16 * bool(figure.values.title) + 40 * figure.has_legend
        chart.set_plotarea(
            {
                "layout": {
                    "x": left / width,
                    "y": 36 / height,
                    "width": (width - left - 22) / width,
                    "height": (height - 36 - below) / height,
                }
            }
        )
        return chart


def _literal(words: str) -> str:
    """Return a text that XlsxWriter cannot take for a reference such as Sheet1!A1."""
    return "".join(filter(str.isprintable, words)).replace("!", "ǃ").lstrip("=") or " "


def _name(series: Series) -> str:
    return _literal(shortened(series.name, 30))


def _marks(series: Series) -> dict[str, Any]:
    colour = {"color": f"#{series.colour}"}
    if series.kind == "line":
        return {"line": colour | {"width": 1.5, "dash_type": _DASHES[series.style]}, "marker": {"type": "none"}}
    marker = "short_dash" if series.kind == "labels" else _MARKERS[series.style]
    return {
        "line": {"none": True},
        "marker": {
            "type": marker,
            "size": 8 if series.style == 1 else 5 if series.style else 6,
            "border": colour,
            "fill": colour,
        },
    }


def _labelled(texts: Sequence[str], position: str, ink: str = "#000000") -> dict[str, Any]:
    if not texts:
        return {}
    font = _FONT | {"color": ink}
    custom = [{"value": _literal(each), "font": font} if each else {"delete": True} for each in texts]
    return {"data_labels": {"value": True, "position": position, "font": font, "custom": custom}}


def _axis(axis: Axis) -> dict[str, Any]:
    if axis.hidden:
        return {"min": axis.least, "max": axis.most, "visible": False, "major_gridlines": {"visible": False}}
    digits = "0." + "0" * axis.decimals if axis.decimals else "#,##0"
    shown = f"[<0.001]{digits}%;[<0.01]0.0%;0%" if axis.is_log else f"{digits}%" if axis.is_percent else digits
    found = {
        "min": axis.least,
        "max": axis.most,
        "num_format": shown,
        "num_font": _FONT,
        "major_gridlines": {"visible": True, "line": {"color": "#E3E3E3"}},
    }
    found |= {"name": _literal(axis.title), "name_font": _FONT} if axis.title else {}
    return found | ({"log_base": 10} if axis.is_log else {"major_unit": axis.step})
