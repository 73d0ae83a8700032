"""The look that all plots share, and how a state is drawn in one."""

import contextlib
import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from hopfield.wire.packing import Array
from hopfield_app.files.folders import StrPath
from hopfield_app.files.formats import PLOTS, suffix
from hopfield_app.files.levels import Levels, is_picture
from hopfield_app.files.writing import check_target, whole_file
from hopfield_app.wording import escaped, printable, shortened

INK, PAPER, UNKNOWN, ACCENT, FAINT = "#1f2430", "#efece3", "#a9c4de", "#d1495b", "#8a8f98"
FONT = "DejaVu Sans"
STYLE = {
    "font.family": FONT,
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.formatter.useoffset": False,
    "savefig.dpi": 150,
}
SCREEN_DPI = 100
LONGEST_ROW = 16
MOST_PIXELS_ACROSS = 1024


class Plot(Figure):
    """A figure that keeps its look when it is saved, or shown in a notebook."""

    def save(self, path: StrPath) -> None:
        """Writes PNG, SVG or PDF, as the name says."""
        check_target(Path(path), PLOTS)
        with styled(), whole_file(Path(path)) as file:
            self.savefig(file, format=suffix(Path(path))[1:])

    def _repr_png_(self) -> bytes:
        with styled():
            self.savefig(file := io.BytesIO(), format="png", dpi=SCREEN_DPI)
        return file.getvalue()


def styled() -> contextlib.AbstractContextManager[None]:
    """Matplotlib reads its settings both when a figure is made and when it is drawn."""
    return style.context(STYLE, after_reset=True)


@contextlib.contextmanager
def figure(width: float, height: float) -> Iterator[Plot]:
    """A figure of so many inches, to be drawn within the block."""
    with styled():
        yield Plot(figsize=(width, height), dpi=SCREEN_DPI)


def place(drawn: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at so many inches from the top left corner."""
    across, down = drawn.get_size_inches()
    return drawn.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def caption(text: str, most: int) -> str:
    """Users' text for a plot. A character that the font lacks is escaped, or it would show as a box."""
    font = font_manager.get_font(font_manager.findfont(FONT))
    spelt = (each if font.get_char_index(ord(each)) else escaped(each) for each in printable(text))
    return shortened("".join(spelt), most)


def state_colours(state: Array, known: Array | None = None, levels: Levels | None = None) -> Array:
    """Rows by columns of red, green and blue. `levels` is given for a real-valued state."""
    paper, ink, unknown = (np.array(to_rgb(colour), np.float32) for colour in (PAPER, INK, UNKNOWN))
    is_grid = is_picture(state.shape) if levels else state.ndim == 2
    shades = levels.shades(state) if levels else (state > 0).astype(np.float32)
    gaps = np.zeros(state.shape, bool) if known is None else known <= 0
    if not is_grid:
        shades, gaps = shades.reshape(-1, 1), gaps.reshape(-1, 1)
    shades, gaps = np.atleast_3d(shades), np.atleast_3d(gaps).max(axis=2, keepdims=True)
    colours = np.where(gaps, unknown, shades if levels and is_grid else paper + shades * (ink - paper))
    if is_grid:
        return colours
    # A state that is not a picture is wrapped into rows, like text, and the last row is filled with white.
    columns = state.size if state.size <= LONGEST_ROW else math.ceil(math.sqrt(state.size))
    return np.pad(colours[:, 0], ((0, -state.size % columns), (0, 0)), constant_values=1).reshape(
        -1, columns, 3
    )


def shown_colours(state: Array, known: Array | None = None, levels: Levels | None = None) -> Array:
    """As `state_colours`, with a large state sampled."""
    grid = state_colours(state, known, levels)
    step = math.ceil(max(grid.shape) / MOST_PIXELS_ACROSS)
    return grid[::step, ::step]


def draw_state(axes: Axes, state: Array, known: Array | None = None, levels: Levels | None = None) -> None:
    grid = shown_colours(state, known, levels)
    axes.imshow(grid, interpolation="nearest" if max(grid.shape) <= 128 else "antialiased")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=FAINT, linewidth=0.5)
    rows, columns, _ = grid.shape
    if (rows, columns) != state.shape[:2] and max(rows, columns) <= 2 * LONGEST_ROW:
        # Neurons that are not pixels are unrelated to their neighbours, so lines are drawn between them.
        axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, "white", linewidth=0.8)
        axes.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, "white", linewidth=0.8)


def aspect(state: Array, levels: Levels | None = None) -> float:
    """Height over width, as `draw_state` draws it, within what a page has room for."""
    rows, columns, _ = state_colours(state, levels=levels).shape
    return float(np.clip(rows / columns, 0.2, 2))
