"""The theory of Hopfield memories, through the client: `python -m benchmarks.theory [PLOT [PLOT]]`.

The first plot is of the rules, and the second of temperature.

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
TEMPERATURES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4]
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


def boltzmann(lab: Lab, temperature: float) -> tuple[Spins, Spins, Spins]:
    """For each state of four neurons: its energy, its share of 40,000 runs, and the share exp(-E/T)/Z."""
    half = np.triu(np.random.default_rng(1).normal(size=(4, 4)), 1)
    lab.client.set_weights("tiny", half + half.T, thresholds=[0.5, -0.3, 0.2, 0])
    energies = lab.client.energy_batch("tiny", list(itertools.product([0, 1], repeat=4)))
    probes = np.ones((40_000, 4), bool)
    ends = lab.client.recall_batch("tiny", probes, temperature=temperature, seed=range(len(probes))).states
    weights = np.exp(-energies / temperature)
    return energies, np.bincount(ends @ [8, 4, 2, 1], minlength=16) / len(ends), weights / weights.sum()


def warm_overlaps(lab: Lab, temperatures: list[float]) -> Spins:
    """The mean overlap with a Hebb memory, one of 3 in 2,000 neurons, at each temperature in units of N."""
    patterns = np.random.default_rng(2).choice([-1, 1], (3, 2000))
    name, probes = lab.store(patterns, "hebb"), np.repeat(patterns[:1], 50, axis=0)
    batches = (
        lab.client.recall_batch(name, probes, update="random", temperature=2000 * each, seed=range(50))
        for each in temperatures
    )
    return np.array([(batch.states * probes).mean() for batch in batches])


def mean_field_overlaps(temperatures: Any) -> Spins:
    """The largest solution of m = tanh(m/T)."""
    overlaps = np.ones(len(temperatures))
    for _ in range(10_000):
        overlaps = np.tanh(overlaps / temperatures)
    return overlaps


def claims(lab: Lab) -> Iterator[tuple[str, str, bool]]:
    """Each claim, what was measured, and whether that bears it out."""
    light, heavy = lab.overlap(100, 1000), lab.overlap(200, 1000)
    yield "`hebb`, N = 1000, P = 100: the overlap stays above 0.97", f"{light:.3f}", light > 0.97
    yield "`hebb`, N = 1000, P = 200: it collapses", f"{heavy:.3f}", heavy < 0.5
    capacities = [("storkey", 256, 50), ("pseudo_inverse", 200, 190), ("generalized_inverse", 200, 190)]
    for rule, width, count in [*capacities, ("ridge", 200, 190), ("logistic", 64, 64)]:
        held = lab.held(lab.random(count, width), rule)
        yield f"`{rule}`, N = {width}: holds {count} patterns", f"{held} of {count}", held == count

    _, shares, expected = boltzmann(lab, 2)
    error = np.abs(shares - expected).max()
    yield "4 neurons at T = 2: each state's share is exp(-E/T)/Z", f"within {error:.4f}", error < 0.01
    # Near T = 1 a finite network strays from the theory, which is for N → ∞.
    clear = [each for each in TEMPERATURES if abs(each - 1) > 0.15]
    error = np.abs(warm_overlaps(lab, clear) - mean_field_overlaps(clear)).max()
    yield "`hebb`, N = 2000, P = 3: the overlap follows m = tanh(m/T)", f"within {error:.3f}", error < 0.05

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


def plot_temperature(lab: Lab, path: str) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    by_energy, by_temperature = figure.subplots(1, 2)
    for temperature in (2, 4):
        energies, shares, expected = boltzmann(lab, temperature)
        by_energy.plot(np.sort(energies), expected[energies.argsort()], "k:")
        by_energy.plot(energies, shares, "o", label=f"T = {temperature}")
    by_energy.set(title="The 16 states of 4 neurons", xlabel="energy", ylabel="share of runs", yscale="log")
    by_energy.plot([], [], "k:", label="exp(-E/T)/Z")
    fine = np.linspace(0.05, max(TEMPERATURES), 400)
    by_temperature.plot(TEMPERATURES, warm_overlaps(lab, TEMPERATURES), "o", label="measured")
    by_temperature.plot(fine, mean_field_overlaps(fine), "k:", label="m = tanh(m/T)")
    by_temperature.set(title="Hebb, N = 2000, P = 3", xlabel="T, in units of N", ylabel="overlap m")
    for axes in by_energy, by_temperature:
        axes.legend(frameon=False)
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
        for draw, path in zip((plot, plot_temperature), sys.argv[1:], strict=False):
            draw(lab, path)
    sys.exit(not all(holds for *_, holds in found))


if __name__ == "__main__":
    main()
