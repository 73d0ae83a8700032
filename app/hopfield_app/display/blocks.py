"""States drawn in the terminal with block characters, two pixels to a character."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.table import Table
from rich.text import Text

from hopfield.wire.packing import Array
from hopfield_app.display.terminal import console, safe_text, show

INK_ON_PAPER = "grey11 on grey93"
# Indexed by the upper pixel plus twice the lower one. The last stands for unknown pixels.
HALVES = np.array(list(" ▀▄█░"))
# Off, on and unknown.
DOTS = np.array(list("·█?"))
GUTTER = 2
LEAST_CARD_WIDTH = 8
MOST_PIXELS_ACROSS = 64


@dataclass(frozen=True)
class Card:
    """A state to draw, and the lines of text that go below it."""

    state: Array
    captions: Sequence[str]
    known: Array | None = None


def show_cards(cards: Sequence[Card], *, across: int = 2) -> None:
    """Draws pictures side by side, sized so that `across` fit a line. Other states take a line each."""
    width = console().width
    if cards[0].state.ndim != 2:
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
        grid.add_row(*(Text("\n").join(Text(row, INK_ON_PAPER) for row in pictures[i]) for i in line))
        if cards[0].captions:
            grid.add_row(*(Text("\n").join(map(safe_text, cards[i].captions)) for i in line))
        show(grid)


def _picture(card: Card, room: int) -> list[str]:
    """Small pictures are doubled. Large ones are sampled, since averaging would hide their noise."""
    longest = max(card.state.shape)
    step = 0.5 if longest <= min(16, room // 2) else math.ceil(longest / room)
    pixels = np.ix_(*(np.arange(0, length, step).astype(int) for length in card.state.shape))
    on = card.state[pixels] > 0
    unknown = np.zeros_like(on) if card.known is None else card.known[pixels] <= 0
    on, unknown = (np.pad(each, ((0, len(on) % 2), (0, 0))) for each in (on, unknown))
    halves = np.where(unknown[::2] | unknown[1::2], len(HALVES) - 1, on[::2] + 2 * on[1::2])
    return ["".join(row) for row in HALVES[halves]]


def _show_lines(cards: Sequence[Card], width: int) -> None:
    captions = [safe_text(" ".join(card.captions)) for card in cards]
    caption_width = min(width // 3, max(caption.cell_len for caption in captions))
    grid = Table.grid(padding=(0, GUTTER, 0, 0))
    grid.add_column(width=caption_width, no_wrap=True, overflow="ellipsis")
    grid.add_column(max_width=width - caption_width - GUTTER, no_wrap=True, overflow="ellipsis")
    for card, caption in zip(cards, captions, strict=True):
        dots = (card.state.ravel()[:width] > 0).astype(int)
        if card.known is not None:
            dots[card.known.ravel()[:width] <= 0] = len(DOTS) - 1
        grid.add_row(caption, "".join(DOTS[dots]))
    show(grid)
