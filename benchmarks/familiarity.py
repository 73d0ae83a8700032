"""How the default verdict does on real patterns, through the client: `python -m benchmarks.familiarity`."""

import numpy as np

import hopfield
import hopfield_app
from hopfield_damage import erased, flipped

from . import datasets
from .datasets import Booleans, ProbeSet
from .timing import best_time

PROBES = 2000


def percent(flags: Booleans) -> str:
    return f"{100 * flags.mean():.1f}" if len(flags) else ""


def is_familiar(batch: hopfield.Batch) -> Booleans:
    return np.asarray(batch.familiarities == "familiar")


def is_labelled(batch: hopfield.Batch) -> Booleans:
    return np.array([label is not None for label in batch.labels], bool)


def print_head(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def glyph_row(
    client: hopfield.Client, rng: np.random.Generator, name: str, glyphs: Booleans, count: int
) -> None:
    client.store(name, glyphs[:count])
    answers, shape = rng.integers(count, size=PROBES), glyphs.shape[1:]
    copies = [
        *(flipped(glyphs[answers], share, rng) for share in (0.1, 0.2, 0.3)),
        erased(glyphs[answers], 0.15, rng),
    ]
    batches = [client.recall_batch(name, probes) for probes in copies]
    familiar = [is_familiar(batch)[batch.nearest_labels[:, 0] == answers.astype(str)] for batch in batches]
    strangers = client.recall_batch(name, glyphs[count:][-PROBES:])
    coin_flips = client.recall_batch(name, rng.random((PROBES, *shape)) < 0.5)
    pages = client.recall_batch(name, [np.zeros(shape), np.ones(shape)])
    print_row(
        name, *map(percent, [*familiar, is_familiar(strangers), is_labelled(coin_flips), is_labelled(pages)])
    )


def probe_set_row(client: hopfield.Client, name: str, given: ProbeSet, *, suggested: bool = False) -> None:
    client.store(name, given.patterns, labels=given.labels.tolist())
    max_distance = client.evaluate(name, noise=[0]).max_distance if suggested else None
    probes, strangers = (
        client.recall_batch(name, each, max_distance=max_distance) for each in (given.probes, given.strangers)
    )
    answers = given.answers.astype(str)
    right = probes.nearest_labels[:, 0] == answers
    columns = right, (probes.labels == answers)[right], is_familiar(strangers), is_labelled(strangers)
    print_row(f"{name}, `max_distance={max_distance}`" if suggested else name, *map(percent, columns))


def moved(pictures: Booleans, most: int, rng: np.random.Generator) -> Booleans:
    _, rows, columns = pictures.shape
    padded = np.pad(pictures, [(0, 0), (most, most), (most, most)])
    corners = rng.integers(2 * most + 1, size=(len(pictures), 2))
    return np.array(
        [
            each[top : top + rows, left : left + columns]
            for each, (top, left) in zip(padded, corners, strict=True)
        ]
    )


def shift_row(
    client: hopfield.Client, rng: np.random.Generator, name: str, glyphs: Booleans, count: int
) -> None:
    answers = rng.integers(count, size=10 * PROBES)
    probes = flipped(moved(glyphs[answers], 2, rng), 0.1, rng)
    right = [
        client.recall_batch(name, probes, max_shift=most).labels == answers.astype(str) for most in (0, 2)
    ]
    strangers = client.recall_batch(name, glyphs[count:][-PROBES:], max_shift=2)
    plain, shifted = (
        best_time(lambda most=most: client.recall_batch(name, probes, max_shift=most)) for most in (0, 2)
    )
    print_row(name, *map(percent, [*right, is_familiar(strangers)]), f"{shifted / plain:.1f}×")


def report(rng: np.random.Generator, chinese: Booleans, latin: Booleans, sets: dict[str, ProbeSet]) -> None:
    with hopfield_app.local(workers=2) as client:
        copies = ["10% flipped", "20%", "30%", "15% erased"]
        print_head("Glyphs", *copies, "Strangers", "Coin flips labelled", "Blank or full labelled")
        for count in (30, 200, 2000, 8000):
            glyph_row(client, rng, f"Chinese, {count:,}", chinese, count)
        glyph_row(client, rng, "A to Z", latin, 26)

        print_head(
            "Set", "Nearest is right", "Of those, keep the label", "Strangers familiar", "Strangers labelled"
        )
        for name, given in sets.items():
            probe_set_row(client, name, given)
        probe_set_row(client, "Picture hashes", sets["Picture hashes"], suggested=True)

        print_head("Moved glyphs", "Right, plain", "Right, `max_shift=2`", "Strangers familiar", "Cost")
        for count in (200, 8000):
            shift_row(client, rng, f"Chinese, {count:,}", chinese, count)


def main() -> None:
    rng = np.random.default_rng(0)
    sets = {
        "Other fonts": datasets.other_fonts(),
        "Picture hashes": datasets.picture_hashes(rng),
        "Digits": datasets.digits(rng),
        "Soybean": datasets.soybean(rng),
    }
    report(rng, datasets.chinese_glyphs(rng), datasets.latin_glyphs(), sets)


if __name__ == "__main__":
    main()
