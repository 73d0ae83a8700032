"""Picture files. Dark is on."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from hopfield import InvalidArgument, LimitExceeded
from hopfield.wire import limits
from hopfield.wire.packing import Array
from hopfield_app.files.patterns import Patterns, Wanted, as_label, note

FORMATS = ["PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP"]
PIXELS = limits.Limit(2**26, "pixels in a picture", "scale it down in another program")
UNSCALED_PIXELS = limits.Limit(limits.NEURONS.most, "pixels in a pattern", "scale it down with --size")

# Grey levels, out of 255.
MID_GREY = 127.5
LEAST_CONTRAST = 32
CLEAR_OF_MID_GREY = 48


def read_picture(path: Path, wanted: Wanted) -> Patterns:
    size = (wanted.shape[1], wanted.shape[0]) if wanted.scale and wanted.shape else None
    # Pillow warns of odd metadata, which does not change the pixels.
    with warnings.catch_warnings(action="ignore"), _opened(path) as picture:
        (PIXELS if size else UNSCALED_PIXELS).check(picture.width * picture.height)
        if getattr(picture, "is_animated", False) and picture.format != "MPO":
            note(f"{path.name!r} has several frames: only the first is read")
        if size:
            # JPEG decodes much faster at a fraction of its size.
            picture.draft("L", (4 * max(size), 4 * max(size)))
        ImageOps.exif_transpose(picture, in_place=True)
        grey = _grey(picture)
    if size:
        grey = grey.resize(size, Image.Resampling.BOX)
    dark = np.asarray(grey) < _threshold(np.array(grey.histogram()))
    return Patterns(dark.view(np.int8)[np.newaxis], [as_label(path.stem)])


def write_picture(file: IO[bytes], state: Array, suffix: str) -> None:
    """A pixel for each neuron, so that the file reads back as the same state."""
    picture = Image.fromarray(state <= 0)
    picture.save(file, Image.registered_extensions()[suffix], quality=100, lossless=True)


def _opened(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        raise InvalidArgument("this is not a picture, or it is damaged: save it again as PNG") from None
    except Image.DecompressionBombError:
        raise LimitExceeded(f"this is past the limit of {PIXELS.most:,} {PIXELS.of}: {PIXELS.mend}") from None


def _grey(picture: Image.Image) -> Image.Image:
    """The picture as it looks on white paper, in 256 levels."""
    if picture.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these at 255, where it should scale them.
        levels = np.asarray(picture)
        white = 65535 if picture.mode != "F" else 1 if levels.max() <= 1 else 255
        scaled = np.where(levels == picture.info.get("transparency"), 255, levels * np.float32(255 / white))
        return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if not picture.has_transparency_data:
        return picture.convert("L")
    coloured = picture.convert("RGBA")
    paper = Image.new("L", picture.size, "white")
    paper.paste(coloured.convert("L"), mask=coloured.getchannel("A"))
    return paper


def _threshold(histogram: Array) -> float:
    """The level that parts ink from paper.

    That is mid-grey wherever it will do, so that damage to one part of a picture does not change how
    the rest is read. For faint ink or dim paper it is halfway between the two (Ridler and Calvard).
    """
    levels = np.flatnonzero(histogram)
    counts = histogram[levels]
    ink, paper = float(levels[0]), float(levels[-1])
    split = 0
    while ink < paper and split != (split := int(np.searchsorted(levels, (ink + paper) / 2))):
        ink = levels[:split] @ counts[:split] / counts[:split].sum()
        paper = levels[split:] @ counts[split:] / counts[split:].sum()
    if paper - ink < LEAST_CONTRAST:
        # One shade with noise on it: all on, or all off.
        return 256 if (ink + paper) / 2 < MID_GREY else 0
    if ink < MID_GREY - CLEAR_OF_MID_GREY and paper > MID_GREY + CLEAR_OF_MID_GREY:
        return MID_GREY
    return (ink + paper) / 2
