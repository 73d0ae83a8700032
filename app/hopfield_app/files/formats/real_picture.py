"""Pictures that keep their levels: 0 is black and 1 is white, in grey or in red, green and blue."""

from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.extras import needs
from hopfield_app.files.formats.picture import dark_pixels, deep_samples, is_inverted, save_picture, upright
from hopfield_app.files.levels import Levels
from hopfield_app.files.patterns import Patterns, ReadOptions, as_label, note

WHITE_8, WHITE_16 = 2**8 - 1, 2**16 - 1
HOLD_16_BITS = (".png", ".tif", ".tiff", ".pgm")
# Below this level, 8 bits would leave a picture only 16 shades.
DIM = 1 / 16


def read_real_picture(path: Path, options: ReadOptions) -> Patterns:
    """It is in colour only if some pixel has a colour, and the options allow it."""
    with upright(path, options) as (picture, size):
        if picture.mode.startswith(("I", "F")):
            channels, white = [_deep_channel(picture)], 1
        else:
            may_be_colour = options.colour is not False and not options.crop
            channels, white = _channels(picture, may_be_colour, path.name, options), WHITE_8
        planes = []
        for channel in channels:
            # Scaling whole numbers would round each average to the nearest of 256 levels.
            plane = channel.convert("F")
            if size and options.crop:
                plane = _cropped(plane, white, size)
            elif size:
                plane = plane.resize(size, Image.Resampling.BOX)
            planes.append(np.asarray(plane) / np.float32(white))
    shades = planes[0] if len(planes) == 1 else np.stack(planes, axis=-1)
    return Patterns(options.levels.values(shades)[np.newaxis], [as_label(path.stem)])


def write_real_picture(file: IO[bytes], shades: Array, suffix: str) -> None:
    """In 8 bits, unless a grey picture came from one of 16 bits, or would lose most of its shades."""

    def fits(white: int) -> bool:
        return bool(np.abs(shades * white - np.rint(shades * white)).max() < white * 2**-22)

    is_deep = not fits(WHITE_8) and (fits(WHITE_16) or shades.max() < DIM)
    if is_deep and shades.ndim == 2 and suffix in HOLD_16_BITS:
        samples: Array = np.rint(shades * WHITE_16).astype(np.uint16)
    else:
        samples = np.rint(shades * WHITE_8).astype(np.uint8)
    save_picture(file, Image.fromarray(samples), suffix)


def _channels(
    picture: Image.Image, may_be_colour: bool, name: str, options: ReadOptions
) -> list[Image.Image]:
    """The picture as it looks on white paper: one channel of 8 bits, or three."""
    if picture.has_transparency_data:
        coloured = picture.convert("RGBA")
        picture = Image.new("RGB", picture.size, "white")
        picture.paste(coloured, mask=coloured)
    if picture.mode in ("1", "L"):
        return [picture.convert("L")]
    picture = picture.convert("RGB")
    red, green, blue = picture.split()
    if red.tobytes() == green.tobytes() == blue.tobytes():
        return [red]
    if may_be_colour:
        return [red, green, blue]
    if not options.allow_unknown:
        note(f"{name!r} loses its colours, as {'cropped' if options.crop else 'the other'} pictures are grey")
    return [picture.convert("L")]


def _deep_channel(picture: Image.Image) -> Image.Image:
    """A picture of 16 or 32 bits, as 0 to 1.

    White does not depend on how bright the picture is, or a dark one and a bright one would not compare.
    Files of 32 bits seldom use more than 16 of them.
    """
    samples, is_shown = deep_samples(picture)
    if samples.dtype.kind == "f":
        if not is_shown.all():
            row, column = np.unravel_index(is_shown.argmin(), samples.shape)
            raise InvalidArgument(
                f"the pixel in row {row + 1:,}, column {column + 1:,} is {samples[row, column]}, "
                "but a level must be finite. Fill it in"
            )
        levels = Levels.of(samples)
    else:
        black = 0 if (low := samples.min()) >= 0 else -(2**15) if low >= -(2**15) else -(2**31)
        fits_16_bits = samples.max() <= black + WHITE_16
        levels = Levels(black, black + WHITE_16 if fits_16_bits else np.iinfo(samples.dtype).max)
    shades = levels.shades(samples.astype(np.float32))
    return Image.fromarray(np.where(is_shown, 1 - shades if is_inverted(picture) else shades, np.float32(1)))


def _cropped(plane: Image.Image, white: int, size: tuple[int, int]) -> Image.Image:
    with needs("cli"):
        from hopfield_app.files.cropping import cropped_to_ink
    grey = plane.point(lambda level: level * (WHITE_8 / white)).convert("L")
    return cropped_to_ink(plane, dark_pixels(grey, None), size)
