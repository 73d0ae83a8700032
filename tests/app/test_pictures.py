"""Pictures read as they look."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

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
    with pytest.raises(InvalidArgument, match="no pictures"):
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
