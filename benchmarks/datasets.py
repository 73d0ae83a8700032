"""Real patterns to measure on, made from installed packages. None of this data is kept in the project.

GNU Unifont and the soybean cases come from Debian: `apt-get install unifont r-cran-mlbench`.
"""

import io
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rdata
import skimage.data
from matplotlib import font_manager
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy.fft import dctn
from sklearn.datasets import load_digits

Booleans = NDArray[np.bool_]

UNIFONT = Path("/usr/share/unifont/unifont.hex")
SOYBEAN = Path("/usr/lib/R/site-library/mlbench/data/Soybean.rda")
OTHER_FONTS = ["DejaVu Sans:bold", "DejaVu Sans Mono", "DejaVu Serif", "STIXGeneral", "cmss10", "cmtt10"]
PHOTOGRAPHS = ["astronaut", "brick", "camera", "chelsea", "coffee", "coins", "gravel", "moon", "rocket"]


@dataclass(frozen=True)
class ProbeSet:
    """Labelled patterns, probes with their right labels, and strangers that belong to no label."""

    patterns: Booleans
    labels: NDArray[Any]
    probes: Booleans
    answers: NDArray[Any]
    strangers: Booleans


def _first_of_each(rows: Booleans) -> NDArray[np.intp]:
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])


def _unifont(characters: str) -> Booleans:
    lines = dict(line.split(":") for line in UNIFONT.read_text().split())
    octets = np.array([list(bytes.fromhex(lines[f"{ord(each):04X}"])) for each in characters], np.uint8)
    glyphs = np.unpackbits(octets, axis=1).view(bool).reshape(len(characters), 16, -1)
    return glyphs[_first_of_each(glyphs)]


def chinese_glyphs(rng: np.random.Generator) -> Booleans:
    """12,000 of 16×16 pixels, shuffled."""
    return rng.permutation(_unifont("".join(map(chr, range(0x4E00, 0x4E00 + 12_000)))))


def latin_glyphs() -> Booleans:
    """94 of 8×16 pixels, with A to Z first."""
    return _unifont(string.ascii_uppercase + string.ascii_lowercase + string.digits + string.punctuation)


def _rendered(characters: str, family: str) -> Booleans:
    """Each character cut to its ink and stretched to 24×24 pixels."""
    font = ImageFont.truetype(font_manager.findfont(family, fallback_to_default=False), 96)
    glyphs = []
    for character in characters:
        page = Image.new("L", (200, 200))
        ImageDraw.Draw(page).text((40, 40), character, 255, font)
        glyphs.append(np.asarray(page.crop(page.getbbox()).resize((24, 24), Image.Resampling.BOX)) > 127)
    return np.array(glyphs)


def other_fonts() -> ProbeSet:
    """A to Z in DejaVu Sans, probed in six other fonts. The strangers are digits and signs."""
    letters, numbers = string.ascii_uppercase, np.arange(26)
    probes = np.concatenate([_rendered(letters, family) for family in OTHER_FONTS])
    strangers = _rendered("123456789#$%&()*+/<=>?@[]{}~§¶±÷€£¥", "DejaVu Sans")
    return ProbeSet(_rendered(letters, "DejaVu Sans"), numbers, probes, np.tile(numbers, 6), strangers)


def _perceptual_hash(picture: Image.Image) -> Booleans:
    """Which of the 8×8 lowest frequencies lie above their median."""
    low = dctn(np.asarray(picture.resize((32, 32), Image.Resampling.BOX), float))[:8, :8].ravel()
    return np.asarray(low > np.median(low))


def picture_hashes(rng: np.random.Generator) -> ProbeSet:
    """Hashes of 3,000 crops of photographs. A probe's crop is 3% off, and saved as a poor JPEG."""
    photographs = [Image.fromarray(getattr(skimage.data, name)()).convert("L") for name in PHOTOGRAPHS]

    def crop() -> tuple[Image.Image, NDArray[np.float64]]:
        photograph, side = photographs[rng.integers(len(photographs))], rng.uniform(48, 200)
        corner = rng.uniform(0, np.array(photograph.size) - side)
        return photograph, np.concatenate([corner, corner + side])

    def saved_again(photograph: Image.Image, box: NDArray[np.float64]) -> Image.Image:
        file, inset = io.BytesIO(), rng.uniform(0, 0.03, 4) * (box[2] - box[0]) * [1, 1, -1, -1]
        photograph.crop(tuple(box + inset)).save(file, "JPEG", quality=30)
        return Image.open(file)

    crops = [crop() for _ in range(3500)]
    hashes = np.array([_perceptual_hash(photograph.crop(tuple(box))) for photograph, box in crops])
    kept = _first_of_each(hashes[:3000])
    probes = np.array([_perceptual_hash(saved_again(*crops[each])) for each in kept[:1000]])
    return ProbeSet(hashes[kept], kept, probes, kept[:1000], hashes[3000:])


def held_out(rng: np.random.Generator, rows: Booleans, classes: NDArray[Any]) -> ProbeSet:
    """Three quarters of the distinct rows are stored under their classes, and the rest are the probes."""
    stored, probed = np.split(order := rng.permutation(_first_of_each(rows)), [len(order) * 3 // 4])
    return ProbeSet(rows[stored], classes[stored], rows[probed], classes[probed], rows[:0])


def digits(rng: np.random.Generator) -> ProbeSet:
    """The UCI handwritten digits of 8×8 pixels, as labelled by their authors. Level 8 and up is on."""
    found = load_digits()
    return held_out(rng, found.images >= 8, found.target)


def soybean(rng: np.random.Generator) -> ProbeSet:
    """The UCI soybean cases, as diagnosed by their authors. Each value of a symptom is a neuron."""
    cases = rdata.read_rda(SOYBEAN, default_encoding="utf-8")["Soybean"]
    symptoms = [cases[name] == value for name in cases.columns[1:] for value in cases[name].cat.categories]
    return held_out(rng, np.array(symptoms).T, np.array(cases["Class"], str))
