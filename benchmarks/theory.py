"""The theory of Hopfield memories, reproduced through the client: `python -m benchmarks.theory [PLOT]`.

All data is seeded: random patterns, and letters drawn in the DejaVu Sans Mono that matplotlib ships.
"""

import itertools
import string
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy.linalg import hadamard

import hopfield
import hopfield_app

Spins = NDArray[Any]

RULES = ["hebb", "storkey", "generalized_inverse", "ridge", "logistic", "dense"]
PAIR_RULES = ["hebb", "pseudo_inverse", "generalized_inverse"]
LOADS = [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9]
NOISE = [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]
PROBES = 1000


class Lab:
    def __init__(self, client: hopfield.Client) -> None:
        self.client = client
        self._rng = np.random.default_rng(0)
        self._numbers = itertools.count()

    def random(self, count: int, width: int) -> Spins:
        return self._rng.choice([-1, 1], (count, width))

    def store(self, patterns: Spins, rule: str, outputs: Spins | None = None) -> str:
        name = f"network-{next(self._numbers)}"
        self.client.store(name, patterns, rule=rule, outputs=outputs)
        return name

    def overlap(self, count: int, width: int) -> float:
        """The mean overlap with a Hebb memory of the state that a run from it settles in."""
        patterns = self.random(count, width)
        ends = self.client.recall_batch(self.store(patterns, "hebb"), patterns, update="random").states
        return float((ends * patterns).mean())

    def held(self, patterns: Spins, rule: str, outputs: Spins | None = None) -> int:
        """How many patterns, or pairs, recall themselves."""
        batch = self.client.recall_batch(self.store(patterns, rule, outputs), patterns)
        right = (batch.states == patterns).all(axis=1)
        return int((right if outputs is None else right & (batch.outputs == outputs).all(axis=1)).sum())

    def pairs_held(self, inputs: Spins, outputs: Spins) -> list[int | None]:
        """For each rule of pairs; None where it refuses them."""
        held: list[int | None] = []
        for rule in PAIR_RULES:
            try:
                held.append(self.held(inputs, rule, outputs))
            except hopfield.InvalidArgument:
                held.append(None)
        return held

    def evaluate(self, patterns: Spins, rule: str, noise: list[float]) -> hopfield.Evaluation:
        return self.client.evaluate(self.store(patterns, rule), noise=noise, probes=PROBES)


def claims(lab: Lab) -> Iterator[tuple[str, str, bool]]:
    """Each claim, what was measured, and whether that bears it out."""
    light, heavy = lab.overlap(100, 1000), lab.overlap(200, 1000)
    yield "`hebb`, N = 1000, P = 100: the overlap stays above 0.97", f"{light:.3f}", light > 0.97
    yield "`hebb`, N = 1000, P = 200: it collapses", f"{heavy:.3f}", heavy < 0.5
    capacities = [("storkey", 256, 50), ("pseudo_inverse", 200, 190), ("generalized_inverse", 200, 190)]
    for rule, width, count in [*capacities, ("ridge", 200, 190), ("logistic", 64, 64)]:
        held = lab.held(lab.random(count, width), rule)
        yield f"`{rule}`, N = {width}: holds {count} patterns", f"{held} of {count}", held == count

    def shown(held: list[int | None]) -> str:
        return ", ".join(
            f"`{rule}` {'refuses' if n is None else n}" for rule, n in zip(PAIR_RULES, held, strict=True)
        )

    held = lab.pairs_held(hadamard(64)[1:21], hadamard(32)[1:21])
    yield "20 orthogonal pairs, 64 → 32: all three rules hold them", shown(held), held == [20, 20, 20]
    inputs, outputs = lab.random(20, 64), lab.random(20, 32)
    hebb, *inverse = held = lab.pairs_held(inputs, outputs)
    yield "20 independent pairs: Hebb fails", shown(held), (hebb or 0) < 10 and inverse == [20, 20]
    hebb, pseudo, general = held = lab.pairs_held(_dependent(inputs), _dependent(outputs))
    beats = pseudo is None and (general or 0) > (hebb or 0)
    yield (
        "22 dependent pairs: of the inverses only the generalized takes them, and beats Hebb",
        shown(held),
        beats,
    )


def _dependent(rows: Spins) -> Spins:
    """Adds the first two rows with their second halves swapped, which have the same sum."""
    half = rows.shape[1] // 2
    return np.vstack([rows, np.hstack([rows[:2, :half], rows[1::-1, half:]])])


def glyphs(characters: str) -> Spins:
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans Mono:bold"), 16)
    drawn = []
    for character in characters:
        picture = Image.new("1", (10, 18))
        ImageDraw.Draw(picture).text((0, -1), character, 1, font)
        drawn.append(np.asarray(picture))
    return np.array(drawn)


def recall_table(lab: Lab) -> None:
    sets = {
        "16 random, N = 256": lab.random(16, 256),
        "100 random, N = 256": lab.random(100, 256),
        "8 letters, N = 180": glyphs(string.ascii_uppercase[:8]),
        "26 letters": glyphs(string.ascii_uppercase),
        "94 characters": glyphs(string.ascii_letters + string.digits + string.punctuation),
    }
    print(f"| Rule | {' | '.join(sets)} |\n|---{'|---' * len(sets)}|")
    for rule in RULES:
        found = [lab.evaluate(patterns, rule, [0.1, 0.2]) for patterns in sets.values()]
        print(f"| `{rule}` | {' | '.join(_percentages(each.recall) for each in found)} |")
    print(f"| nearest pattern | {' | '.join(_percentages(each.optimum) for each in found)} |")


def _percentages(shares: list[float]) -> str:
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def plot(lab: Lab, path: str) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    by_load, by_noise = figure.subplots(1, 2, sharey=True)
    sets, letters = [lab.random(round(256 * load), 256) for load in LOADS], glyphs(string.ascii_uppercase)
    for rule in RULES:
        by_load.plot(
            LOADS, [100 * lab.evaluate(each, rule, [0.1]).recall[0] for each in sets], ".-", label=rule
        )
        found = lab.evaluate(letters, rule, NOISE)
        by_noise.plot(100 * np.array(NOISE), 100 * np.array(found.recall), ".-")
    by_noise.plot(100 * np.array(NOISE), 100 * np.array(found.optimum), "k:", label="nearest pattern")
    by_load.set(
        title="Random patterns, N = 256, 10% noise", xlabel="patterns per neuron", ylabel="exact recall, %"
    )
    by_noise.set(title="26 letters, N = 180", xlabel="flipped neurons, %")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    with hopfield_app.local(workers=2) as client:
        lab = Lab(client)
        found = list(claims(lab))
        print("| Claim | Measured |\n|---|---|")
        for claim, measured, holds in found:
            print(f"| {claim} | {measured}{'' if holds else ' (NOT BORNE OUT)'} |")
        print()
        recall_table(lab)
        if len(sys.argv) > 1:
            plot(lab, sys.argv[1])
    sys.exit(not all(holds for *_, holds in found))


if __name__ == "__main__":
    main()
