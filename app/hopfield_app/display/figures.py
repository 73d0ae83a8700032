"""The look that all plots share, and how a state is drawn in one."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from hopfield.wire.packing import Array
from hopfield_app.files.formats import suffix
from hopfield_app.files.writing import whole_file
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
LONGEST_ROW = 16
MOST_PIXELS_ACROSS = 1024


@contextlib.contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches, which is saved at the end of the block."""
    with style.context(STYLE, after_reset=True):
        drawn = Figure(figsize=(width, height))
        yield drawn
        with whole_file(path) as file:
            drawn.savefig(file, format=suffix(path)[1:])


def place(drawn: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at so many inches from the top left corner."""
    across, down = drawn.get_size_inches()
    return drawn.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def caption(text: str, most: int) -> str:
    """Users' text for a plot. A character that the font lacks is escaped, or it would show as a box."""
    font = font_manager.get_font(font_manager.findfont(FONT))
    spelt = (each if font.get_char_index(ord(each)) else escaped(each) for each in printable(text))
    return shortened("".join(spelt), most)


def draw_state(axes: Axes, state: Array, known: Array | None = None) -> None:
    colours = np.array([to_rgb(colour) for colour in (PAPER, INK, UNKNOWN, "white")], np.float32)
    shades = (state > 0).astype(np.uint8)
    if known is not None:
        shades[known <= 0] = 2
    grid = _folded(shades, spare=3)
    step = math.ceil(max(grid.shape) / MOST_PIXELS_ACROSS)
    axes.imshow(
        colours[grid[::step, ::step]], interpolation="nearest" if max(grid.shape) <= 128 else "antialiased"
    )
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=FAINT, linewidth=0.5)
    if state.ndim != 2 and max(grid.shape) <= 2 * LONGEST_ROW:
        # Neurons that are not pixels are unrelated to their neighbours, so lines are drawn between them.
        rows, columns = grid.shape
        axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, "white", linewidth=0.8)
        axes.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, "white", linewidth=0.8)


def _folded(shades: Array, spare: int) -> Array:
    """Wraps a state that is not a picture into rows, like text, and fills the last row with `spare`."""
    if shades.ndim == 2:
        return shades
    columns = shades.size if shades.size <= LONGEST_ROW else math.ceil(math.sqrt(shades.size))
    return np.pad(shades.ravel(), (0, -shades.size % columns), constant_values=spare).reshape(-1, columns)


def aspect(state: Array) -> float:
    """Height over width, as `draw_state` draws it, within what a page has room for."""
    rows, columns = _folded(np.zeros(state.shape, np.uint8), 0).shape
    return float(np.clip(rows / columns, 0.2, 2))
