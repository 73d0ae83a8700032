"""Formats counts, shapes and users' text for messages and captions."""

import unicodedata
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context

# Controls, lone surrogates and line separators.
UNSAFE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
# These reverse the text that follows them.
UNSAFE_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_of(shape: Sequence[int]) -> str:
    """A shape in words. A picture's width comes first, as people usually give it."""
    if len(shape) == 1:
        return counted(shape[0], "neuron")
    is_picture = len(shape) == 2 or tuple(shape[2:]) == (3,)
    return "×".join(map(str, (shape[1], shape[0], *shape[2:]) if is_picture else shape))


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(repr, texts[:most])) + more


def energy_text(energy: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{energy + 0:,.0f}" if abs(energy) >= 1e4 else f"{energy + 0:.{5 if abs(energy) >= 0.1 else 2}g}"


def distance_text(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 1000 else f"{distance:.4g}"


def max_distance_text(distance: float) -> str:
    """A suggested `max_distance`, ready to type. Rounded up, it would admit the strangers just beyond it."""
    if distance >= 1000:
        return str(int(distance))
    return f"{float(Context(prec=4, rounding=ROUND_FLOOR).create_decimal(distance)):g}"


def printable(text: str) -> str:
    """`text` on one line, with every character that could control a terminal escaped."""
    if text.isprintable():
        return text
    return "".join(escaped(each) if _unsafe(each) else each for each in text)


def escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _unsafe(character: str) -> bool:
    return (
        unicodedata.category(character) in UNSAFE_CATEGORIES
        or unicodedata.bidirectional(character) in UNSAFE_DIRECTIONS
    )
