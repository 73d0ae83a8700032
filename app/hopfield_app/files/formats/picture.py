"""Picture files, and their pixels as bits. Dark is on."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from hopfield import InvalidArgument, LimitExceeded
from hopfield.wire import limits
from hopfield.wire.packing import Array
from hopfield_app.extras import needs
from hopfield_app.files.levels import USUAL_WHITES
from hopfield_app.files.patterns import Patterns, ReadOptions, as_label, note, note_if_uniform

FORMATS = ["PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP"]
PIXELS = limits.Limit(2**26, "pixels in a picture", "scale it down in another program")
UNSCALED_PIXELS = limits.Limit(limits.NEURONS.most, "pixels in a pattern", "scale it down with --size")

Size = tuple[int, int]
"""Width and height."""

# Values of TIFF's tags.
WHITE_IS_ZERO = 0
UNSIGNED = (1,)

# Grey levels, out of 255.
MID_GREY = 127.5
LEAST_CONTRAST = 32
CLEAR_OF_MID_GREY = 48


@contextlib.contextmanager
def upright(path: Path, options: ReadOptions) -> Iterator[tuple[Image.Image, Size | None]]:
    """The picture, turned as its EXIF data says, and the size to which it is to be scaled."""
    size = (options.shape[1], options.shape[0]) if options.scale and options.shape else None
    # Pillow warns of odd metadata, which does not change the pixels. It gets an open file because, given
    # a path, it maps an uncompressed TIFF into memory, and scrambles one that is to be rotated.
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file, _opened(file) as picture:
        (PIXELS if size else UNSCALED_PIXELS).check(picture.width * picture.height)
        if getattr(picture, "is_animated", False) and picture.format != "MPO":
            note(f"{path.name!r} has several frames: only the first is read")
        if size and not options.crop:
            # JPEG decodes much faster at a fraction of its size.
            picture.draft(None if options.real else "L", (4 * max(size), 4 * max(size)))
        ImageOps.exif_transpose(picture, in_place=True)
        yield picture, size


def read_picture(path: Path, options: ReadOptions) -> Patterns:
    with upright(path, options) as (picture, size):
        grey = _grey(picture)
        if size and options.crop:
            with needs("cli"):
                from hopfield_app.files.cropping import cropped_to_ink
            grey = cropped_to_ink(grey, dark_pixels(grey, options.threshold), size)
        elif size:
            grey = grey.resize(size, Image.Resampling.BOX)
        dark = dark_pixels(grey, options.threshold)
        if dark.all() == dark.any() and not _is_uniform(picture):
            mend = "its shades are too close to tell ink from paper, or its lines too thin for this size"
            note_if_uniform(path.name, dark, f"{mend}. --threshold sets the level below which it is on")
    return Patterns(dark.view(np.int8)[np.newaxis], [as_label(path.stem)])


def write_picture(file: IO[bytes], state: Array, suffix: str) -> None:
    """A pixel for each neuron, so that the file reads back as the same state."""
    save_picture(file, Image.fromarray(state <= 0), suffix)


def save_picture(file: IO[bytes], picture: Image.Image, suffix: str) -> None:
    picture.save(file, Image.registered_extensions()[suffix], quality=100, lossless=True)


def _opened(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        raise InvalidArgument("this is not a picture, or it is damaged: save it again as PNG") from None
    except Image.DecompressionBombError:
        raise LimitExceeded(f"this is past the limit of {PIXELS.most:,} {PIXELS.of}: {PIXELS.mend}") from None


def _is_uniform(picture: Image.Image) -> bool:
    pixels = np.asarray(picture)
    return bool((pixels == pixels[0, 0]).all())


def dark_pixels(grey: Image.Image, threshold: float | None) -> Array:
    return np.asarray(grey) < (_threshold(np.array(grey.histogram())) if threshold is None else threshold)


def _grey(picture: Image.Image) -> Image.Image:
    """The picture as it looks on white paper, in 256 levels."""
    # A mask of 0 and 1 is often saved with 8 bits to a pixel.
    if picture.mode.startswith(("I", "F")) or (picture.mode == "L" and picture.getextrema() == (0, 1)):
        return _scaled_to_256_levels(picture)
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if not picture.has_transparency_data:
        return picture.convert("L")
    coloured = picture.convert("RGBA")
    paper = Image.new("L", picture.size, "white")
    paper.paste(coloured.convert("L"), mask=coloured.getchannel("A"))
    return paper


def deep_samples(picture: Image.Image) -> tuple[Array, Array]:
    """The samples of a picture of 16 or 32 bits, and where they are neither transparent nor NaN."""
    samples = np.asarray(picture)
    tags = getattr(picture, "tag_v2", {})
    if samples.dtype == np.int32 and tags and tags.get(ExifTags.Base.SampleFormat, UNSIGNED) == UNSIGNED:
        samples = samples.view(np.uint32)
    return samples, np.isfinite(samples) & (samples != picture.info.get("transparency"))


def is_inverted(picture: Image.Image) -> bool:
    """A TIFF may have 0 for white. Pillow turns it the right way round only at 8 bits or fewer."""
    tags = getattr(picture, "tag_v2", {})
    return tags.get(ExifTags.Base.PhotometricInterpretation) == WHITE_IS_ZERO and picture.mode != "L"


def _scaled_to_256_levels(picture: Image.Image) -> Image.Image:
    """For pictures of 16 or 32 bits, which Pillow's own conversion clips at 255.

    Their samples seldom fill those bits, so white is the top of the smallest usual depth that holds them.
    """
    samples, is_shown = deep_samples(picture)
    black, lightest = (float(extreme(samples, where=is_shown, initial=0)) for extreme in (np.min, np.max))
    span = lightest - black
    white = next((white for white in USUAL_WHITES if span < white + 0.5), span)
    if black < 0 or 0 < 4 * span < white:
        # These samples are on no usual scale, so the lightest one stands for white.
        white = span
    levels = (samples.astype(np.float32) - np.float32(black)) * np.float32(255 / white)
    if is_inverted(picture):
        levels = 255 - levels
    return Image.fromarray(np.where(is_shown, levels, 255).clip(0, 255).round().astype(np.uint8))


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
        # This is one shade with noise on it, so it is all on or all off.
        return 256 if (ink + paper) / 2 < MID_GREY else 0
    if ink < MID_GREY - CLEAR_OF_MID_GREY and paper > MID_GREY + CLEAR_OF_MID_GREY:
        return MID_GREY
    return (ink + paper) / 2
