"""Restores grey pictures from heavy noise and from their top halves, and turns strangers away.

python examples/restore_grey_pictures.py [FOLDER]

Given a folder, it writes restored.png there: rows of originals, probes and results.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import hopfield_app

SIZE, STORED, STRANGERS, SHOWN = 64, 60, 20, 8
rng = np.random.default_rng(0)


def still_life():
    """Five lit balls before a wall that darkens to one side, in levels from 0 (black) to 1 (white)."""
    down, across = np.mgrid[:SIZE, :SIZE] / SIZE
    picture = 0.5 + rng.uniform(-0.3, 0.3) * (across - 0.5) + rng.uniform(-0.3, 0.3) * (down - 0.5)
    for _ in range(5):
        radius, (row, column) = rng.uniform(0.12, 0.25), rng.uniform(0.1, 0.9, 2)
        y, x = (down - row) / radius, (across - column) / radius
        z = np.sqrt(np.maximum(0, 1 - x**2 - y**2))
        light = np.clip(0.75 * z - 0.45 * (x + y), 0, 1)
        picture = np.where(z > 0, 0.05 + rng.uniform(0.5, 0.95) * light, picture)
    return picture


# For pictures of your own: hopfield_app.read("folder", neurons="real", shape=(64, 64), scale=True).states
pictures = np.array([still_life() for _ in range(STORED)], np.float32)
strangers = np.array([still_life() for _ in range(STRANGERS)])

noisy = pictures + rng.normal(0, 0.3, pictures.shape)
halves = pictures.copy()
halves[:, SIZE // 2 :] = np.nan  # NaN is unknown, so the network fills it in.
rows = [pictures]

with hopfield_app.local() as client:
    client.store("still-lifes", pictures, neurons="real")

    for damage, probes in [("noise", noisy), ("their top halves", halves)]:
        restored = client.recall_batch("still-lifes", probes).states
        print(f"{(restored == pictures).all(axis=(1, 2)).sum()} of {STORED} restored exactly from {damage}")
        rows += [probes, restored]

    verdicts = client.recall_batch("still-lifes", strangers).familiarities
    print(f"{(verdicts == 'familiar').sum()} of {STRANGERS} strangers taken for stored pictures")

if len(sys.argv) > 1:
    sheet = np.block([list(row[:SHOWN]) for row in rows])
    levels = np.rint(255 * np.nan_to_num(sheet).clip(0, 1)).astype(np.uint8)
    Image.fromarray(levels).save(Path(sys.argv[1], "restored.png"))
