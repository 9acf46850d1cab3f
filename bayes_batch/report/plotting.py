"""Figures drawn by matplotlib."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from bayes_batch.errors import UsageError
from bayes_batch.report.figures import ORANGE, Axis, Figure, Series, in_rows
from bayes_batch.report.wording import short_labels, shortened
from bayes_batch.tables.arrays import Floats

_DASHES, _MARKERS = ("-", "--", ":", "-.", (0, (6, 2, 1, 2, 1, 2))), "oDos^"
_PIXELS = 85  # to the inch
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a user's $ is a dollar
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bayes-batch",  # so that the same figure is the same bytes
}


@contextmanager
def _matplotlib(fonts: Sequence[str] = ()) -> Iterator[Any]:
    try:
        import matplotlib.figure
    except ImportError:
        raise UsageError('Figures need matplotlib. Install this package with its extra: ".[plot]".') from None
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # or it tells of each font that has no bold
    families = {"font.family": [*matplotlib.rcParams["font.family"], *fonts]}
    with matplotlib.rc_context(_SETTINGS | families), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield matplotlib


def require_matplotlib() -> None:
    with _matplotlib():
        pass


def further_fonts(figures: Sequence[Figure]) -> tuple[list[str], list[str]]:
    """Return installed fonts for the letters that the usual one lacks, and a notice if some are in none."""
    with _matplotlib():
        from matplotlib import font_manager

    def lacking_in(path: str) -> set[str]:
        return {each for each in lacking if not font_manager.get_font(path).get_char_index(ord(each))}

    lacking = {letter for figure in figures for words in figure.words for letter in _printable(words)}
    lacking = lacking_in(font_manager.findfont(font_manager.FontProperties()))
    fonts = []
    for path in sorted(font_manager.findSystemFonts()) if lacking else ():
        with suppress(RuntimeError):  # from a font that cannot be drawn at any size, as those of emoji
            if (rest := lacking_in(path)) != lacking:
                font_manager.fontManager.addfont(path)
                fonts.append(font_manager.get_font(path).family_name)
                lacking = rest
    letters = "".join(sorted(lacking)[:5])
    return fonts, [f'No installed font has letters such as "{letters}", so they are drawn as boxes.'] if lacking else []


def drawn(figures: Sequence[Figure]) -> Any:
    """Return one matplotlib figure with a panel for each. pyplot does not know of it, so nothing need close it."""
    with _matplotlib(further_fonts(figures)[0]) as matplotlib:
        rows = in_rows(figures)
        heights = [max(each.height for each in row) for row in rows]
        width = 9.5 if len(figures) > 1 else 9 if figures[0].is_wide else 5.5
        whole = matplotlib.figure.Figure((width, sum(heights) / _PIXELS + 0.3), layout="constrained")
        for row, strip in zip(
            rows, whole.subfigures(len(rows), squeeze=False, height_ratios=heights).flat, strict=True
        ):
            for figure, panel in zip(row, strip.subfigures(1, len(row), squeeze=False).flat, strict=True):
                _draw(panel, figure, matplotlib)
        whole._repr_png_ = partial(_bytes_of, whole, "png", 110)  # so that a notebook shows it without pyplot
        return whole


def rendered(figure: Figure, kind: str) -> bytes:
    return _bytes_of(drawn([figure]), kind, 300)


def _bytes_of(whole: Any, kind: str, dpi: int) -> bytes:
    with _matplotlib():
        whole.savefig(
            held := io.BytesIO(),
            format=kind,
            dpi=dpi,
            metadata={
                "Creator" if kind == "svg" else "Software": "bayes-batch",
                **({"Date": None} if kind == "svg" else {}),
            },
        )
    return held.getvalue()


def _printable(words: str) -> str:
    return "".join(filter(str.isprintable, words))


def _draw(panel: Any, figure: Figure, matplotlib: Any) -> None:
    axes = panel.subplots()
    categories = figure.rows or figure.columns
    bars = [each for each in figure.series if each.kind == "bars"]
    _scale(axes, "x" if figure.rows else "y", figure.values, matplotlib)
    start, handles = np.zeros(len(categories)), []
    for series in figure.series:
        values = np.asarray(series.values, float)
        colour = f"#{series.colour}"
        at = np.arange(len(values), dtype=float) if categories else np.asarray(series.positions, float)
        if series.kind == "bars":
            width = 0.7 if figure.stacked else 0.7 / len(bars)
            at += (
                0 if figure.stacked else ([each.name for each in bars].index(series.name) - (len(bars) - 1) / 2) * width
            )
            handle = (axes.barh if figure.rows else axes.bar)(at, values, width, start, color=colour)
            if series.texts:
                ink = "white" if figure.stacked and series.colour != ORANGE else "black"
                axes.bar_label(
                    handle,
                    series.texts,
                    label_type="center" if figure.stacked else "edge",
                    padding=0 if figure.stacked else 2,
                    color=ink,
                    fontsize=8,
                )
            start = start + values if figure.stacked else start
        else:
            handle = _marks(axes, series, at, values, across=bool(figure.rows))
        handles += [(handle, shortened(_printable(series.name), 34))] if series.in_legend else []
    value_axis, other_axis = (axes.xaxis, axes.yaxis) if figure.rows else (axes.yaxis, axes.xaxis)
    if categories:
        every = max(len(categories) // 10, 1) if figure.columns else 1
        tilted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if figure.columns else {}
        other_axis.set_ticks(
            range(len(categories))[::every],
            [_printable(each) for each in short_labels(categories, 32)][::every],
            parse_math=False,
            **tilted,
        )
        axes.set(**{"ylim": (len(categories) - 0.4, -0.6)} if figure.rows else {"xlim": (-0.6, len(categories) - 0.4)})
    else:
        _scale(axes, "x", figure.positions, matplotlib)
    value_axis.grid(not figure.values.hidden, **({} if figure.values.hidden else {"color": "#E3E3E3"}))
    axes.set_axisbelow(True)
    panel.suptitle(_printable(figure.title), fontweight="bold", fontsize=10)
    if figure.has_legend:
        legend = panel.legend(
            *zip(*handles, strict=True),
            loc="outside lower center",
            ncols=2 if sum(len(name) for _, name in handles) > 48 else 4,
            frameon=False,
            fontsize=8,
        )
        for words, (_, name) in zip(legend.get_texts(), handles, strict=False):
            words.set_text(name)


def _marks(axes: Any, series: Series, at: Floats, values: Floats, across: bool) -> Any:
    colour = f"#{series.colour}"
    if across and series.kind == "line":  # a limit runs past the first and the last row
        at = np.array([-0.6, *at, len(at) - 0.4])
        values = np.pad(values, 1, "edge")
    x, y = (values, at) if across else (at, values)
    for words, *point in zip(series.texts, x, y, strict=False):
        offset, aligned = (-5, "right") if series.side == "left" else (5, "left")
        axes.annotate(
            _printable(words), point, (offset, 0), textcoords="offset points", ha=aligned, va="center", fontsize=8
        )
    if series.kind == "line":
        return axes.plot(x, y, color=colour, linestyle=_DASHES[series.style], linewidth=1.5)[0]
    least, most = axes.get_xlim() if across else axes.get_ylim()
    errors = (
        None
        if series.low is None or series.high is None
        else np.abs([values - np.maximum(series.low, least), np.minimum(series.high, most) - values])
    )
    marker = {"labels": "_", "texts": " "}.get(series.kind, _MARKERS[series.style])
    fill = "none" if series.style > 1 else colour
    return axes.errorbar(
        x,
        y,
        **{"xerr" if across else "yerr": errors},
        fmt=marker,
        color=colour,
        markerfacecolor=fill,
        markersize=5,
        linewidth=1.2,
        clip_on=False,
    )


def _scale(axes: Any, name: str, axis: Axis, matplotlib: Any) -> None:
    own = getattr(axes, f"{name}axis")
    axes.set(
        **{
            f"{name}scale": "log" if axis.is_log else "linear",
            f"{name}lim": (axis.least, axis.most),
            f"{name}label": _printable(axis.title),
        }
    )
    if axis.step:
        own.set_major_locator(matplotlib.ticker.MultipleLocator(axis.step))
    own.set_major_formatter(lambda value, _: f"{100 * value:.10g}%" if axis.is_percent else f"{value:,.10g}")
    own.set_minor_formatter(matplotlib.ticker.NullFormatter())
    if axis.hidden:
        own.set_visible(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
