"""States drawn in the terminal with block characters, two pixels to a character."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.table import Table
from rich.text import Text

from hopfield.wire.packing import Array
from hopfield_app.display.terminal import console, safe_text, show
from hopfield_app.files.levels import Levels, is_picture

INK_ON_PAPER = "grey11 on grey93"
# Indexed by the upper pixel plus twice the lower one. The last stands for unknown pixels.
HALVES = np.array(list(" ▀▄█░"))
# Off and on.
DOTS = np.array(list("·█"))
# Real values from low to high, in a line, and in a picture where there are no colours.
BARS = np.array(list("▁▂▃▄▅▆▇█"))
SHADES = np.array(list(" ░▒▓█"))
UNKNOWN_COLOUR = (169, 196, 222)
GUTTER = 2
LEAST_CARD_WIDTH = 8
MOST_PIXELS_ACROSS = 64


@dataclass(frozen=True)
class Card:
    """A state to draw, and the lines of text that go below it."""

    state: Array
    captions: Sequence[str]
    known: Array | None = None
    levels: Levels | None = None
    """Set if the state is real-valued."""

    @property
    def is_picture(self) -> bool:
        return is_picture(self.state.shape) if self.levels else self.state.ndim == 2


def show_cards(cards: Sequence[Card], *, across: int = 2) -> None:
    """Draws pictures side by side, sized so that `across` fit a line. Other states take a line each."""
    width = console().width
    if not cards[0].is_picture:
        _show_lines(cards, width)
        return
    room = min(MOST_PIXELS_ACROSS, max(LEAST_CARD_WIDTH, (width + GUTTER) // across - GUTTER))
    pictures = [_picture(card, room) for card in cards]
    card_width = max(LEAST_CARD_WIDTH, *(len(picture[0]) for picture in pictures))
    per_line = max(1, (width + GUTTER) // (card_width + GUTTER))
    for start in range(0, len(cards), per_line):
        line = range(start, min(start + per_line, len(cards)))
        grid = Table.grid(padding=(0, GUTTER, 0, 0))
        for _ in line:
            grid.add_column(width=card_width, no_wrap=True, overflow="ellipsis")
        grid.add_row(*(Text("\n").join(pictures[i]) for i in line))
        if cards[0].captions:
            grid.add_row(*(Text("\n").join(map(safe_text, cards[i].captions)) for i in line))
        show(grid)


def _picture(card: Card, room: int) -> list[Text]:
    """Small pictures are doubled. Large ones are sampled, since averaging would hide their noise."""
    longest = max(card.state.shape[:2])
    step = 0.5 if longest <= min(16, room // 2) else math.ceil(longest / room)
    pixels = np.ix_(*(np.arange(0, length, step).astype(int) for length in card.state.shape[:2]))
    if card.levels:
        shades = card.levels.shades(card.state[pixels])
        known = np.ones(shades.shape, bool) if card.known is None else card.known[pixels] > 0
        return _shaded(np.atleast_3d(shades), np.atleast_3d(known).min(axis=2))
    on = card.state[pixels] > 0
    unknown = np.zeros_like(on) if card.known is None else card.known[pixels] <= 0
    on, unknown = (np.pad(each, ((0, len(on) % 2), (0, 0))) for each in (on, unknown))
    halves = np.where(unknown[::2] | unknown[1::2], len(HALVES) - 1, on[::2] + 2 * on[1::2])
    return [Text("".join(row), INK_ON_PAPER) for row in HALVES[halves]]


def _shaded(shades: Array, known: Array) -> list[Text]:
    """Each character shows its upper pixel in its ink, and its lower pixel in its paper."""
    if len(shades) % 2:
        shades, known = (np.concatenate([each, each[-1:]]) for each in (shades, known))
    out = console()
    if out.no_color or out.color_system not in ("256", "truecolor"):
        steps = np.rint((shades[::2] + shades[1::2]).mean(axis=2) / 2 * (len(SHADES) - 1)).astype(int)
        return [Text("".join(row)) for row in np.where(known[::2] & known[1::2], SHADES[steps], "?")]
    pixels = np.where(known[..., np.newaxis], np.rint(255 * shades), UNKNOWN_COLOUR).tolist()
    colours = [[Color.from_rgb(*pixel) for pixel in row] for row in pixels]
    return [
        Text.assemble(*(("▀", Style(color=ink, bgcolor=paper)) for ink, paper in zip(*rows, strict=True)))
        for rows in zip(colours[::2], colours[1::2], strict=True)
    ]


def _show_lines(cards: Sequence[Card], width: int) -> None:
    captions = [safe_text(" ".join(card.captions)) for card in cards]
    caption_width = min(width // 3, max(caption.cell_len for caption in captions))
    grid = Table.grid(padding=(0, GUTTER, 0, 0))
    grid.add_column(width=caption_width, no_wrap=True, overflow="ellipsis")
    grid.add_column(max_width=width - caption_width - GUTTER, no_wrap=True, overflow="ellipsis")
    for card, caption in zip(cards, captions, strict=True):
        if card.levels:
            marks = BARS[
                np.rint(card.levels.shades(card.state).ravel()[:width] * (len(BARS) - 1)).astype(int)
            ]
        else:
            marks = DOTS[(card.state.ravel()[:width] > 0).astype(int)]
        if card.known is not None:
            marks[card.known.ravel()[:width] <= 0] = "?"
        grid.add_row(caption, "".join(marks))
    show(grid)
