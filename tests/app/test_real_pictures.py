"""Pictures that keep their levels."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from hopfield import InvalidArgument
from hopfield_app import Patterns, read
from hopfield_app.files.levels import Levels
from hopfield_app.files.writing import write_patterns

pytestmark = pytest.mark.usefixtures("here")

GREY = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)
COLOUR = np.stack([GREY, GREY[::-1], 255 - GREY], axis=-1)


def saved(name, pixels, mode=None, **options):
    picture = Image.fromarray(pixels)
    (picture.convert(mode, palette=Image.Palette.ADAPTIVE) if mode else picture).save(name, **options)
    return name


def levels(*files, **options):
    return read(*files, neurons="real", **options).states


@pytest.mark.parametrize(
    ("name", "pixels", "mode"),
    [
        ("a.png", GREY, None),
        ("a.png", GREY, "RGB"),
        ("a.png", GREY, "LA"),
        ("a.gif", GREY, "P"),
        ("a.png", GREY * np.uint16(257), None),
        ("a.pgm", GREY * np.uint16(257), None),
        ("a.tif", GREY * np.int32(257), None),
        ("a.tif", (GREY / 255 * (2**31 - 1)).astype(np.int32), None),
        ("a.tif", GREY / np.float32(255), None),
        ("a.tif", GREY.astype(np.float32), None),
    ],
)
def test_grey_levels_are_0_to_1(name, pixels, mode):
    assert levels(saved(name, pixels, mode)) == pytest.approx(GREY[np.newaxis] / 255)


def test_white_does_not_depend_on_how_dark_a_picture_is():
    assert levels(saved("a.png", GREY.astype(np.uint16))) == pytest.approx(GREY[np.newaxis] / 65535)
    assert levels(saved("a.png", GREY // 255)).max() == pytest.approx(1 / 255)


@pytest.mark.parametrize("mode", [None, "P", "RGBA"])
def test_colours(mode):
    assert levels(saved("a.png", COLOUR, mode)) == pytest.approx(COLOUR[np.newaxis] / 255)


def test_transparency_is_white_and_rotation_is_undone():
    clear = np.array([[[0, 0, 0, 255], [0, 0, 0, 51], [9, 9, 9, 0]]], np.uint8)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert levels(saved("a.png", clear, exif=exif)) == pytest.approx(np.array([[[0], [0.8], [1]]]))


def test_scaling_averages_without_rounding():
    scaled = levels(saved("a.png", np.array([[0, 1], [0, 0]], np.uint8)), shape=(1, 1), scale=True)
    assert scaled.item() == pytest.approx(0.25 / 255)
    assert levels(saved("b.png", COLOUR), shape=(4, 6), scale=True).shape == (1, 4, 6, 3)


def test_grey_and_colour_meet():
    grey, colour = saved("grey.png", GREY), saved("colour.png", COLOUR)
    as_colour = np.stack([GREY] * 3, axis=-1) / 255
    as_grey = np.asarray(Image.open(colour).convert("L")) / 255
    assert levels(grey, colour) == pytest.approx(np.array([as_colour, COLOUR / 255]))
    for shape in [(2, 3, 3), (18,)]:
        assert levels(grey, shape=shape)[0] == pytest.approx(as_colour)
    for shape in [(2, 3), (6,)]:
        assert levels(colour, shape=shape)[0] == pytest.approx(as_grey)


def test_cropping_keeps_the_levels():
    page = np.full((40, 40), 255, np.uint8)
    page[5:13, 20:28] = np.kron([[0, 51], [102, 0]], np.ones((4, 4)))
    assert levels(saved("a.png", page), shape=(2, 2), crop=True)[0] == pytest.approx(
        np.array([[0, 0.2], [0.4, 0]])
    )


def test_a_pixel_that_is_not_finite_is_refused():
    with pytest.raises(InvalidArgument, match=r"a\.tif: the pixel in row 1, column 2 is nan"):
        levels(saved("a.tif", np.array([[0, np.nan]], np.float32)))


@pytest.mark.parametrize(
    "pixels", [GREY, COLOUR, GREY * np.uint16(200) + np.uint16(3)], ids=["grey", "colour", "deep"]
)
def test_what_is_written_is_what_was_read(pixels):
    write_patterns(Path("b.png"), Patterns(levels(saved("a.png", pixels))))
    again = np.asarray(Image.open("b.png"))
    assert (again.dtype, again.tolist()) == (pixels.dtype, pixels.tolist())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.2, 0.4], (0, 1)),
        ([-0.1, 1.1], (0, 1)),
        ([9, 240], (0, 255)),
        ([0, 16], (0, 16)),
        ([-1, 1], (-1, 1)),
    ],
)
def test_the_scale_that_values_lie_on(values, expected):
    assert Levels.of(np.array([*values, np.nan])) == Levels(*expected)
