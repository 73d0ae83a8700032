"""Cuts a picture to its ink, so that it reads alike wherever it lay on the page and however large it was."""

import numpy as np
from PIL import Image
from scipy import ndimage

from hopfield.wire.packing import Array

# A blot is a patch of connected ink. These are areas, as shares of the largest blot's.
LEAST_MAIN_BLOT = 1 / 4
LEAST_NEARBY_BLOT = 1 / 20
# A smaller blot belongs to the drawing, as the dot of an i does, if it lies within this share of the
# main blots' extent from them. Any other is a speck.
REACH = 1 / 3


def cropped_to_ink(grey: Image.Image, ink: Array, size: tuple[int, int]) -> Image.Image:
    """The box around the ink, centred on paper and scaled to `size` with its proportions kept."""
    if ink.all() or not ink.any():
        return grey.resize(size, Image.Resampling.BOX)
    drawing = grey.crop(_box_around(ink))
    zoom = max(drawing.width / size[0], drawing.height / size[1])
    inner = (max(1, round(drawing.width / zoom)), max(1, round(drawing.height / zoom)))
    page = Image.new("L", size, int(np.median(np.asarray(grey)[~ink])))
    corner = ((size[0] - inner[0]) // 2, (size[1] - inner[1]) // 2)
    page.paste(
        drawing.resize(inner, Image.Resampling.BOX if zoom >= 1 else Image.Resampling.BILINEAR), corner
    )
    return page


def _box_around(ink: Array) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the ink, leaving out specks."""
    blots, _ = ndimage.label(ink, structure=np.ones((3, 3)))
    areas = np.bincount(blots[ink])
    left, top, right, bottom = _bounds((areas >= LEAST_MAIN_BLOT * areas.max())[blots])
    reach = round(REACH * max(right - left, bottom - top))
    nearby = blots[max(0, top - reach) : bottom + reach, max(0, left - reach) : right + reach]
    is_kept = np.zeros(len(areas), bool)
    is_kept[nearby] = True
    return _bounds((is_kept & (areas >= LEAST_NEARBY_BLOT * areas.max()))[blots])


def _bounds(mask: Array) -> tuple[int, int, int, int]:
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
