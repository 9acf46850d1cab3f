"""Figures drawn by matplotlib."""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from bayes_batch.errors import UsageError
from bayes_batch.report.figures import Axis, Figure, Series, in_rows
from bayes_batch.report.wording import short_labels, shortened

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
_METADATA = {"svg": {"Creator": "bayes-batch", "Date": None}, "png": {"Software": "bayes-batch"}}
_FONT_FILES: dict[str, str | None] = {}  # of each letter that has been looked for, since a search reads every font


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

    letters = {letter for figure in figures for words in figure.words for letter in _printable(words)}
    letters -= _letters_in(font_manager.findfont(font_manager.FontProperties()), letters)
    if unknown := letters - _FONT_FILES.keys():
        _search_fonts(unknown)
    paths = sorted(filter(None, {_FONT_FILES[each] for each in letters}))
    fonts = [font_manager.get_font(path).family_name for path in paths]
    lacking = "".join(sorted(each for each in letters if not _FONT_FILES[each])[:5])
    return fonts, [f'No installed font has letters such as "{lacking}", so they are drawn as boxes.'] if lacking else []


def _search_fonts(letters: set[str]) -> None:
    """Note the first installed font that has each letter, and let matplotlib use it."""
    from matplotlib import font_manager

    paths: dict[str, str] = {}
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(RuntimeError):  # from a font that cannot be drawn at any size, as those of emoji
            if found := _letters_in(path, letters - paths.keys()):
                font_manager.fontManager.addfont(path)
                paths |= dict.fromkeys(found, path)
    _FONT_FILES.update({each: paths.get(each) for each in letters})


def _letters_in(path: str, letters: Iterable[str]) -> set[str]:
    from matplotlib import font_manager

    return {each for each in letters if font_manager.get_font(path).get_char_index(ord(each))}


def drawn(figures: Sequence[Figure]) -> Any:
    """Return one matplotlib figure with a panel for each. pyplot does not know of it, so nothing need close it."""
    with _matplotlib(further_fonts(figures)[0]) as matplotlib:
        rows = in_rows(figures)
        heights = [max(each.height for each in row) for row in rows]
        width = 9.5 if len(figures) > 1 else 9 if figures[0].is_wide else 5.5
        whole = matplotlib.figure.Figure((width, sum(heights) / _PIXELS + 0.3), layout="constrained")
        strips = whole.subfigures(len(rows), squeeze=False, height_ratios=heights).flat
        for row, strip in zip(rows, strips, strict=True):
            for figure, panel in zip(row, strip.subfigures(1, len(row), squeeze=False).flat, strict=True):
                _draw(panel, figure, matplotlib)
        whole._repr_png_ = partial(_bytes_of, whole, "png", 110)  # so that a notebook shows it without pyplot
        return whole


def rendered(figure: Figure, kind: str) -> bytes:
    return _bytes_of(drawn([figure]), kind, 300)


def _bytes_of(whole: Any, kind: str, dpi: int) -> bytes:
    with _matplotlib():
        whole.savefig(held := io.BytesIO(), format=kind, dpi=dpi, metadata=_METADATA[kind])
    return held.getvalue()


def _printable(words: str) -> str:
    return "".join(filter(str.isprintable, words))


def _draw(panel: Any, figure: Figure, matplotlib: Any) -> None:
    axes = panel.subplots()
    _scale(axes, "x" if figure.rows else "y", figure.values, matplotlib)
    handles = []
    for series in figure.series:
        handle = _bars(axes, figure, series) if series.kind == "bars" else _marks(axes, figure, series)
        if series.in_legend:
            handles.append((handle, shortened(_printable(series.name), 34)))
    if figure.rows or figure.columns:
        _name_categories(axes, figure)
    else:
        _scale(axes, "x", figure.positions, matplotlib)
    if not figure.values.hidden:
        axes.grid(axis="x" if figure.rows else "y", color="#E3E3E3")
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


def _name_categories(axes: Any, figure: Figure) -> None:
    names = [_printable(each) for each in short_labels(figure.rows or figure.columns, 32)]
    if figure.rows:
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set_ylim(len(names) - 0.4, -0.6)
    else:
        every = max(len(names) // 10, 1)
        tilted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(0, len(names), every), names[::every], parse_math=False, **tilted)
        axes.set_xlim(-0.6, len(names) - 0.4)


def _bars(axes: Any, figure: Figure, series: Series) -> Any:
    bars = figure.bars
    earlier = bars[: [each.name for each in bars].index(series.name)]
    at, draw = np.arange(len(series.values)), axes.barh if figure.rows else axes.bar
    if figure.stacked:
        start = sum(np.asarray(each.values) for each in earlier)
        handle = draw(at, series.values, 0.7, start, color=f"#{series.colour}")
        placed: dict[str, Any] = {"label_type": "center", "color": series.ink}
    else:
        width = 0.7 / len(bars)
        shift = (len(earlier) - (len(bars) - 1) / 2) * width
        handle = draw(at + shift, series.values, width, color=f"#{series.colour}")
        placed = {"padding": 2}
    if series.texts:
        axes.bar_label(handle, series.texts, fontsize=8, **placed)
    return handle


def _marks(axes: Any, figure: Figure, series: Series) -> Any:
    colour, across = f"#{series.colour}", bool(figure.rows)
    values = np.asarray(series.values, float)
    at = np.asarray(range(len(values)) if figure.rows or figure.columns else series.positions, float)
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
    marker = {"labels": "_", "texts": " "}.get(series.kind, _MARKERS[series.style])
    fill = "none" if series.style > 1 else colour
    return axes.errorbar(
        x,
        y,
        **{"xerr" if across else "yerr": series.margins(figure.values)},
        fmt=marker,
        color=colour,
        markerfacecolor=fill,
        markersize=5,
        linewidth=1.2,
        clip_on=False,
    )


def _scale(axes: Any, name: str, axis: Axis, matplotlib: Any) -> None:
    own = getattr(axes, f"{name}axis")
    axes.set(**{f"{name}scale": "log" if axis.is_log else "linear", f"{name}lim": (axis.least, axis.most)})
    own.set_label_text(_printable(axis.title))
    if axis.step:
        own.set_major_locator(matplotlib.ticker.MultipleLocator(axis.step))
    own.set_major_formatter(lambda value, _: f"{100 * value:.10g}%" if axis.is_percent else f"{value:,.10g}")
    own.set_minor_formatter(matplotlib.ticker.NullFormatter())
    if axis.hidden:
        own.set_visible(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
