"""Pictures read as they look."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from hopfield import InvalidArgument, LimitExceeded
from hopfield_app import Patterns, read
from hopfield_app.files.formats import PICTURES
from hopfield_app.files.writing import write_patterns
from tests.app.conftest import drawing, written

pytestmark = pytest.mark.usefixtures("here")

NOTE = np.kron(drawing("note")[:, 1:], np.ones((4, 4), np.int8))


def shaded(ink, paper, dtype=np.uint8):
    return Image.fromarray(np.array([paper, ink], dtype)[NOTE])


def is_note(picture, file="p.png", **options):
    picture.save(file, **options)
    return np.array_equal(read(file).states, [NOTE])


@pytest.mark.parametrize("suffix", PICTURES)
def test_each_format_is_written_and_read(suffix):
    path = Path(f"a note{suffix.upper()}")
    write_patterns(path, Patterns(NOTE[np.newaxis]))
    assert np.array_equal(read(path).states, [NOTE])
    assert read(path).labels == ["a note"]


@pytest.mark.parametrize("mode", ["1", "P", "RGB", "RGBA", "LA", "CMYK"])
def test_modes(mode):
    assert is_note(shaded(0, 255).convert(mode), "p.tif")


def test_transparency_is_white():
    assert is_note(shaded((0, 0, 0, 255), (0, 0, 0, 0)))
    indexed = shaded(1, 0).convert("P")
    indexed.putpalette([0, 0, 0, 40, 40, 40])
    assert is_note(indexed, "p.gif", transparency=0)


def test_deep_pictures_are_scaled():
    assert is_note(shaded(9000, 60000, np.uint16))
    assert is_note(shaded(9000, 60000, np.uint16), "p.pgm")
    assert is_note(shaded(0.1, 0.9, np.float32), "p.tif")


def test_exif_rotation():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert is_note(shaded(0, 255).rotate(90, expand=True), "p.jpg", exif=exif)


@pytest.mark.parametrize(("ink", "paper"), [(30, 200), (160, 240), (15, 120)], ids=["grey", "faint", "dim"])
def test_noisy_paper(rng, ink, paper):
    levels = np.asarray(shaded(ink, paper)) + rng.normal(0, 5, NOTE.shape)
    assert is_note(Image.fromarray(levels.clip(0, 255).astype(np.uint8)), "p.jpg", quality=85)


@pytest.mark.parametrize(("shade", "on"), [(215, 0), (40, 1)])
def test_one_noisy_shade_is_not_split(rng, shade, on):
    Image.fromarray(rng.normal(shade, 8, (32, 32)).clip(0, 255).astype(np.uint8)).save("p.jpg")
    assert (read("p.jpg").states == on).all()


def test_sizes_must_agree_or_be_scaled():
    shaded(0, 255).save("big.png")
    with pytest.raises(InvalidArgument, match=r"28×32, but they must be 7×8: .* --size 7x8"):
        read("big.png", shape=(8, 7))
    assert np.array_equal(read("big.png", shape=(8, 7), scale=True).states, [drawing("note")[:, 1:]])


def test_folders(caplog):
    Path("f/sub").mkdir(parents=True)
    for name in ("10.png", "2.PNG", "rose\u0301.bmp"):
        shaded(0, 255).save(f"f/{name}")
    for name in (".DS_Store", "._2.PNG", "Thumbs.db", "notes.txt"):
        written(f"f/{name}", "")
    assert read("f").labels == ["2", "10", "rosé"]
    assert "left out 'notes.txt', 'sub'," in caplog.text
    with pytest.raises(InvalidArgument, match="no files of patterns"):
        read("f/sub")


@pytest.mark.parametrize("side", [2000, 10_000, 100_000])
def test_huge_pictures_are_refused_by_their_header(side):
    shaded(0, 255).save("p.png")
    data = bytearray(Path("p.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("p.png").write_bytes(data)
    with pytest.raises(LimitExceeded, match="pixels"):
        read("p.png")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif", ".bmp", ".pbm", ".tif"])
@pytest.mark.parametrize("share", [0, 0.2, 0.6])
def test_truncated_pictures(suffix, share):
    path = Path(f"p{suffix}")
    shaded(0, 255).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InvalidArgument, match=path.name):
        read(path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "I;16"])
def test_turned_tiffs(orientation, mode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for file in ("p.png", "p.tif"):
        shaded(0, 255).convert(mode).save(file, exif=exif)
    assert read("p.png").states.sum() == NOTE.sum()
    assert np.array_equal(read("p.tif").states, read("p.png").states)


@pytest.mark.parametrize(
    ("ink", "paper", "dtype"),
    [
        (0, 1, np.uint8),
        (0, 1, np.uint16),
        (100, 1000, np.uint16),
        (1000, 4100, np.uint16),
        (70_000, 2_000_000, np.int32),
        (-1000, -200, np.int32),
        (-1, 1, np.float32),
        (300, 4000, np.float32),
        (0.1, 1.2, np.float32),
        (0.001, 0.01, np.float32),
        (0.2, 3, np.float32),
    ],
)
def test_samples_that_do_not_fill_their_depth(ink, paper, dtype):
    assert is_note(shaded(ink, paper, dtype), "p.tif")


@pytest.mark.parametrize(
    "picture", [shaded(200, 210), shaded((255, 255, 255, 255), (0, 0, 0, 0)), shaded(60000, 60001, np.uint16)]
)
def test_a_picture_never_becomes_uniform_unannounced(picture, caplog):
    shaded(200, 200).save("plain.png")
    read("plain.png")
    assert not caplog.text
    picture.save("p.png")
    assert not read("p.png").states.any()
    assert "'p.png' reads as all off" in caplog.text


def test_the_threshold_parts_close_shades():
    shaded(200, 210).save("p.png")
    assert np.array_equal(read("p.png", threshold=205).states, [NOTE])


@pytest.mark.parametrize(("corner", "zoom"), [((5, 9), 1), ((100, 60), 3)])
def test_cropping_undoes_place_and_size_and_ignores_specks(rng, corner, zoom):
    page = Image.fromarray(np.where(rng.random((200, 200)) < 0.003, 30, 220).astype(np.uint8))
    page.paste(30, (190, 190, 193, 193))
    note = shaded(30, 220).resize((28 * zoom, 32 * zoom), Image.Resampling.NEAREST)
    # A speck that touched the ink would be part of it.
    page.paste(ImageOps.expand(note, 1, 220), corner)
    page.save("p.png")
    assert np.array_equal(read("p.png", shape=(32, 28), crop=True).states, [NOTE])


def test_cropping_keeps_proportions_and_the_dot_of_an_i():
    page = Image.new("L", (50, 50), 255)
    page.paste(0, (10, 20, 12, 32))
    page.paste(0, (10, 16, 12, 18))
    page.save("i.png")
    [letter] = read("i.png", shape=(8, 3), crop=True).states
    assert letter.T.tolist() == [[0] * 8, [1, 0, 1, 1, 1, 1, 1, 1], [0] * 8]
