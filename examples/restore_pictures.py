"""Restores pictures from noise, and from their top halves alone, and turns strangers away.

python examples/restore_pictures.py
"""

import numpy as np

import hopfield_app
from hopfield_app.drawings import drawings, strangers

# For pictures of your own: hopfield_app.read("folder")
pictures = drawings()

with hopfield_app.local() as client:
    client.store("shapes", pictures, labels=pictures.labels)

    flips = np.random.default_rng(0).random(pictures.states.shape) < 0.15
    noisy = pictures.states ^ flips
    for name, result in zip(pictures.names, client.recall_batch("shapes", noisy), strict=True):
        print(f"{name} with {result.nearest[0].distance} pixels wrong -> {result.label}")

    others = strangers()
    for name, result in zip(others.names, client.recall_batch("shapes", others), strict=True):
        # A similar probe's label is a best guess. An unfamiliar one has none.
        print(f"{name} -> {result.familiarity}" + (f" to {result.label}" if result.label else ""))

    top_half = np.zeros((8, 8), bool)
    top_half[:4] = True
    cat = pictures.states[pictures.names.index("cat")]
    result = client.recall("shapes", cat * top_half, known=top_half)
    print(f"half a cat -> {result.label}")
    for row in result.state:
        print("".join("██" if on else "  " for on in row))
