"""Names letters that were scanned carelessly: moved, scaled, turned, blurred and speckled.

It draws the letters, and then uses only the `hopfield` command. With `hopfield up` running:

python examples/scanned_letters.py [HOST:PORT]
"""

import json
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

NETWORK = "example-letters"
PAGE = 160
FONT_SIZE = 64


def printed(letter: str, scale: float = 1) -> Image.Image:
    page = Image.new("L", (PAGE, PAGE), "white")
    font = ImageFont.load_default(FONT_SIZE * scale)
    ImageDraw.Draw(page).text((PAGE / 2, PAGE / 2), letter, "black", font, anchor="mm")
    return page


def scanned(letter: str, chance: random.Random) -> Image.Image:
    page = printed(letter, chance.choice([0.9, 1.1])).rotate(
        chance.uniform(-4, 4),
        Image.Resampling.BICUBIC,
        translate=(chance.uniform(-30, 30), chance.uniform(-30, 30)),
        fillcolor="white",
    )
    page = page.filter(ImageFilter.GaussianBlur(1.2))
    for _ in range(20):
        page.putpixel((chance.randrange(PAGE), chance.randrange(PAGE)), 0)
    return page


def main(target: str = "localhost:50051") -> None:
    def hopfield(*arguments: str | Path) -> str:
        command = [sys.executable, "-m", "hopfield_app", *arguments, "--target", target]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as letters, tempfile.TemporaryDirectory() as scans:
        for letter in string.ascii_uppercase:
            printed(letter).save(Path(letters, f"{letter}.png"))
            scanned(letter, chance).save(Path(scans, f"{letter}.png"))
        hopfield("store", NETWORK, letters, "--size", "32x32", "--crop")
        # The network remembers that it crops, so the scans need no option.
        results = json.loads(hopfield("recall", NETWORK, scans, "--json"))
    print("".join(result["label"] or "?" for result in results))
    print(f"{sum(result['label'] == result['probe'] for result in results)} of {len(results)} letters named")


if __name__ == "__main__":
    main(*sys.argv[1:])
