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
# The ink is placed on a page this many times finer than the result, so within a fraction of a pixel.
FINENESS = 4


def cropped_to_ink(grey: Image.Image, ink: Array, size: tuple[int, int]) -> Image.Image:
    """The box around the ink, scaled to fill `size` in one direction with its proportions kept."""
    if ink.all() or not ink.any():
        return grey.resize(size, Image.Resampling.BOX)
    left, top, right, bottom = box = _box_around(ink)
    page_size, box_size = FINENESS * np.array(size), np.array([right - left, bottom - top])
    zoom = (page_size / box_size).min()
    drawn_size = np.maximum(1, np.round(zoom * box_size)).astype(int)
    # In the other direction the ink's centre of mass goes to the middle, as far as there is room. Blur
    # may shorten a thin tail, which moves the box's own centre, but hardly moves the centre of mass.
    centre = np.array(ndimage.center_of_mass(ink[top:bottom, left:right])[::-1]) + 0.5
    corner = np.clip(np.round(page_size / 2 - zoom * centre), 0, page_size - drawn_size).astype(int)
    paper = float(np.median(np.asarray(grey)[~ink]))
    page = Image.new(grey.mode, tuple(page_size.tolist()), paper if grey.mode == "F" else int(paper))
    page.paste(
        grey.crop(box).resize(tuple(drawn_size.tolist()), Image.Resampling.BOX), tuple(corner.tolist())
    )
    return page.reduce(FINENESS)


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
