"""Recall's results in words and in the terminal."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from hopfield import Batch, Familiarity, Match, Outcome, Result
from hopfield.wire.packing import Array
from hopfield_app.display.blocks import Card, show_cards
from hopfield_app.display.terminal import say, show_table
from hopfield_app.display.values import fits_a_table, metadata_text, show_values, with_gaps
from hopfield_app.files.categories import columns_of
from hopfield_app.files.levels import Levels
from hopfield_app.files.patterns import Patterns
from hopfield_app.wording import counted, distance_text, energy_text, shortened

MOST_DRAWN = 8
MOST_LISTED = 40
MOST_CYCLE_STATES = 8
LONGEST_CELL = 48
MEANINGS: dict[str, str] = {
    Match.SPURIOUS: ", not a stored pattern",
    Match.INVERSE: ", the inverse of a stored pattern",
}


def ending(result: Result) -> str:
    period = f" with period {result.period}" if result.period else ""
    return f"{result.outcome}{period} after {counted(result.iterations, 'iteration')}"


def verdict(result: Result) -> str:
    """What the recall found, in words. It is empty for a network that has no patterns."""
    if result.label is not None:
        verb = "recalled" if result.familiarity == Familiarity.FAMILIAR else "looks most like"
        return f"{verb} {result.label}"
    if result.familiarity == Familiarity.UNFAMILIAR:
        return "unfamiliar"
    # The network knows the probe, but the run did not end on a pattern.
    return result.match or ""


def shift_text(shift: tuple[int, int]) -> str:
    down, right = shift
    moves = [(down, "down", "up"), (right, "right", "left")]
    return ", ".join(f"{abs(by)} {ahead if by > 0 else back}" for by, ahead, back in moves if by) or "none"


def show_recalls(probes: Patterns, batch: Batch) -> None:
    """Draws a few results, or lists many."""
    names = probes.names
    if len(batch) <= MOST_DRAWN:
        for row, result in enumerate(batch):
            known = None if probes.known is None else probes.known[row]
            if row:
                say()
            say(names[row] if probes.labels else f"probe {names[row]}", "bold")
            if probes.is_real:
                _draw_real(probes, probes.states[row], known, result)
            else:
                _draw(probes.states[row], known, result)
            _explain(result, probes, known)
        return
    titles = ["probe", "verdict", "outcome", "iterations", "energy", "nearest", "distance"]
    if batch.shifts is not None:
        titles.append("shift")
    listed = batch[:MOST_LISTED]
    rows = [_row(name, result) for name, result in zip(names, listed, strict=False)]
    if any(result.metadata for result in listed):
        titles.append("metadata")
        for cells, result in zip(rows, listed, strict=True):
            cells.append(shortened(metadata_text(result.metadata), LONGEST_CELL))
    show_table(titles, rows, numeric=["iterations", "energy", "distance"])
    if len(batch) > MOST_LISTED:
        say(f"... and {len(batch) - MOST_LISTED:,} more: --out and --json give them all", "dim")
    tallies = [_tally(batch.outcomes.tolist()), _tally(_kinds_of_verdict(batch))]
    say(f"{counted(len(batch), 'probe')}: {'; '.join(filter(None, tallies))}")


def _draw(probe: Array, known: Array | None, result: Result) -> None:
    cards = [Card(probe, ["probe"], known)]
    if result.cycle is None:
        cards.append(Card(result.state, ["result"]))
    else:
        cycle = enumerate(result.cycle[:MOST_CYCLE_STATES], 1)
        cards += [Card(state, [f"cycle {step}"]) for step, state in cycle]
    _show_sides(cards, [] if result.output is None else [Card(result.output, ["output"])])


def _draw_real(probes: Patterns, probe: Array, known: Array | None, result: Result) -> None:
    """Named neurons are listed with their values, and others are drawn."""

    def cards_of(
        names: list[str] | None, captions: list[str], states: Array, known: Array | None
    ) -> list[Card]:
        if states.ndim == 2 and fits_a_table(names, columns := columns_of(names or (), titles)):
            show_values(columns, captions, states)
            return []
        # Noise would stretch the scale of the probe, so it is drawn on that of the result.
        levels = Levels.for_drawing(states[-1:])
        return [Card(*each, levels) for each in zip(states, zip(captions), (known, None), strict=False)]

    titles = probes.source.body.roles.titles if probes.source else []
    cards = cards_of(
        probes.columns, ["probe", "result"], np.stack([with_gaps(probe, known), result.state]), known
    )
    outputs = (
        []
        if result.output is None
        else cards_of(probes.output_columns, ["output"], result.output[None], None)
    )
    _show_sides(cards, outputs)


def _show_sides(cards: list[Card], outputs: list[Card]) -> None:
    if cards and outputs and cards[0].is_picture == outputs[0].is_picture:
        show_cards([*cards, *outputs], across=3)
        return
    for side in filter(None, [cards, outputs]):
        show_cards(side)


def _explain(result: Result, probes: Patterns, known: Array | None) -> None:
    run = f"{ending(result)}, energy {energy_text(result.energy)}"
    if found := verdict(result):
        is_sure = result.label is not None and result.familiarity == Familiarity.FAMILIAR
        found += MEANINGS.get(found, "") if result.label is None else ""
        say(f"{found}: {run}", "green" if is_sure and result.outcome == Outcome.STABLE else "yellow")
    else:
        say(run)
    if result.shift is not None:
        say(f"shift: {shift_text(result.shift)}")
    if result.metadata:
        say(f"metadata: {metadata_text(result.metadata)}")
    if probes.columns and not probes.is_real and result.state.ndim == 1 and len(probes.columns) <= 128:
        say(f"on: {', '.join(itertools.compress(probes.columns, result.state > 0)) or 'none'}")
    if result.nearest:
        count = result.state.size if known is None else int(np.count_nonzero(known))
        first, *rest = result.nearest
        others = "".join(f", {each.label} at {distance_text(each.distance)}" for each in rest)
        neurons = counted(count, "neuron" if known is None else "known neuron")
        scope = "" if probes.is_real else f" of {neurons}"
        say(f"nearest: {first.label} at distance {distance_text(first.distance)}{scope}{others}")
    if result.ambiguous:
        say("ambiguous: the nearest patterns tie", "yellow")


def _row(name: str, result: Result) -> list[str]:
    nearest = (
        [result.nearest[0].label, distance_text(result.nearest[0].distance)] if result.nearest else ["", ""]
    )
    run = [result.outcome, f"{result.iterations:,}", energy_text(result.energy)]
    shift = [] if result.shift is None else [shift_text(result.shift)]
    return [shortened(cell, LONGEST_CELL) for cell in [name, verdict(result), *run, *nearest, *shift]]


def _kinds_of_verdict(batch: Batch) -> Iterator[str]:
    """As `verdict`, without the labels, and without the cost of making a `Result` for each probe."""
    for label, familiarity, match in zip(batch.labels, batch.familiarities, batch.matches, strict=True):
        if label is not None:
            yield "recalled" if familiarity == Familiarity.FAMILIAR else "only similar to a pattern"
        elif familiarity == Familiarity.UNFAMILIAR:
            yield "unfamiliar"
        elif match:
            yield match


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common())
