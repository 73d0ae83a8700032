"""Pieces of HTML for notebooks: tables, states and curves.

They need NumPy alone, so that the client gains no dependency. Whatever is not `Html` is escaped.
"""

import base64
import html
import math
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hopfield.wire.packing import Array

INK, PAPER = np.array([31, 36, 48]), np.array([239, 236, 227])
LINE_COLOURS = ("#d1495b", "#1f2430")
LONGEST_TEXT = 120
LONGEST_ROW = 16
MOST_PIXELS_ACROSS = 256
MOST_POINTS = 500

# The curve's picture, and the edges of the plot within it, in pixels.
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 340, 170, 70, 325, 25, 135


class Html(str):
    """Markup that is safe to show as it is."""

    __slots__ = ()


def escaped(value: object) -> Html:
    if isinstance(value, Html):
        return value
    text = "" if value is None else f"{value + 0:.6g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"
    return Html(html.escape("".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)))


def element(tag: str, *children: object, style: str = "") -> Html:
    attribute = f' style="{style}"' if style else ""
    return Html(f"<{tag}{attribute}>{''.join(map(escaped, children))}</{tag}>")


def page(title: str, *parts: object) -> str:
    """The classes keep Jupyter from setting text between dollar signs as mathematics."""
    body = element("div", element("p", element("b", title)), *parts)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def side_by_side(*parts: object) -> Html:
    return element("div", *parts, style="display:flex;flex-wrap:wrap;gap:12px;align-items:flex-start")


def table(titles: Sequence[str], rows: Iterable[Iterable[object]]) -> Html:
    head = element("thead", element("tr", *(element("th", title) for title in titles)))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("table", head, element("tbody", *body))


def captioned(picture: Html, caption: str) -> Html:
    return element("div", picture, element("div", caption), style="text-align:center")


def state_picture(state: Array, size: int, scale: Array | None = None) -> Html:
    """A picture that fits `size` pixels. A real state is shaded by the range of the values in `scale`."""
    shades = (state > 0).astype(float) if scale is None else _shades(state, scale)
    if state.ndim == 2 or (scale is not None and state.shape[2:] == (3,)):
        step = math.ceil(max(state.shape[:2]) / MOST_PIXELS_ACROSS)
        shades = np.atleast_3d(shades[::step, ::step])
        pixels = PAPER + shades * (INK - PAPER) if scale is None else shades * np.full(3, 255)
    else:
        # A state that is not a picture is wrapped into rows, like text.
        flat = shades.reshape(-1, 1)[:: math.ceil(shades.size / MOST_PIXELS_ACROSS**2)]
        across = len(flat) if len(flat) <= LONGEST_ROW else math.ceil(math.sqrt(len(flat)))
        padding = ((0, -len(flat) % across), (0, 0))
        pixels = np.pad(PAPER + flat * (INK - PAPER), padding, constant_values=255).reshape(-1, across, 3)
    rows, columns, _ = pixels.shape
    width = max(1, round(size * columns / max(rows, columns)))
    style = f"width:{width}px;max-width:none;image-rendering:pixelated;outline:1px solid #8a8f98"
    return _image("png", _png(np.rint(pixels).astype(np.uint8)), "a state", style)


def curves(
    title: str, across: str, x: ArrayLike, lines: Mapping[str, ArrayLike], *, shares: bool = False
) -> Html:
    """One or two lines over `x`. With `shares`, both axes are in percent."""
    step = math.ceil(np.size(x) / MOST_POINTS)
    shown = np.unique(np.append(np.arange(0, np.size(x), step), np.size(x) - 1))
    xs, ys = np.asarray(x, float)[shown], np.array(list(lines.values()), float)[:, shown]
    low, high = (0.0, 1.0) if shares else (float(ys.min()), float(ys.max()))
    first, last = float(xs.min()), float(xs.max())

    def text(x: float, y: float, anchor: str, words: object, colour: str = LINE_COLOURS[1]) -> str:
        words = f"{words:.0%}" if shares and isinstance(words, float) else words
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escaped(words)}</text>'

    parts = [
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        f'<path d="M{LEFT - 5} {TOP - 5}V{BOTTOM + 5}H{RIGHT + 5}" fill="none" stroke="#8a8f98"/>',
        text(4, 14, "start", title),
        text(LEFT - 9, TOP + 4, "end", high if high > low else None),
        text(LEFT - 9, BOTTOM + 4, "end", low),
        text(LEFT, BOTTOM + 20, "middle", first),
        text(RIGHT + 10, BOTTOM + 20, "end", last if last > first else None),
        text((LEFT + RIGHT) / 2, BOTTOM + 24, "middle", across),
    ]
    columns = LEFT + (RIGHT - LEFT) * (xs - first) / (last - first or 1)
    for index, (name, line, colour) in enumerate(zip(lines, ys, LINE_COLOURS, strict=False)):
        points = list(
            zip(
                columns.round(1),
                (BOTTOM - (BOTTOM - TOP) * (line - low) / (high - low or 1)).round(1),
                strict=True,
            )
        )
        path = " ".join(f"{column},{row}" for column, row in points)
        dashes = ' stroke-dasharray="4"' if index else ""
        parts.append(
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{2 - index}"{dashes}/>'
        )
        parts += [
            f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>'
            for x, y in points
            if len(points) <= 30 and not index
        ]
        parts.append(text(RIGHT + 10 - 60 * (len(lines) - 1 - index), 14, "end", name, colour))
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'font-family="sans-serif" font-size="11">{"".join(parts)}</svg>'
    )
    return _image("svg+xml", svg.encode(), f"{title} against {across}", f"width:{WIDTH}px")


def _shades(values: Array, scale: Array) -> Array:
    """From 0 to 1. Levels that lie in that range already stay as they are."""
    low, high = min(0.0, float(scale.min())), max(float(scale.max()), 1.0 if scale.min() >= 0 else 0.0)
    shades: Array = np.nan_to_num((values.astype(float) - low) / (high - low)).clip(0, 1)
    return shades


def _image(kind: str, data: bytes, description: str, style: str) -> Html:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return Html(f'<img src="{source}" alt="{escaped(description)}" style="{style}">')


def _png(pixels: Array) -> bytes:
    """Rows by columns of red, green and blue, each row led by a zero that says it is not filtered."""
    rows, columns, _ = pixels.shape
    lines = np.pad(pixels.reshape(rows, -1), ((0, 0), (1, 0)))
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", columns, rows, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
