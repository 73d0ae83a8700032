"""Recall's results in words and in the terminal."""

import itertools
from collections import Counter

import numpy as np

from hopfield import Batch, Match, Outcome, Result
from hopfield.wire.packing import Array
from hopfield_app.display.blocks import Card, show_cards
from hopfield_app.display.terminal import say, show_table
from hopfield_app.files.patterns import Patterns
from hopfield_app.wording import counted, energy_text, shortened

MOST_DRAWN = 8
MOST_LISTED = 40
MOST_CYCLE_STATES = 8
LONGEST_CELL = 32
# Below this, the probe is no nearer to a pattern than coin flips often are.
TELLING = 0.95


def ending(result: Result) -> str:
    period = f" with period {result.period}" if result.period else ""
    return f"{result.outcome}{period} after {counted(result.iterations, 'iteration')}"


def found(result: Result) -> str:
    return str(result.match or "") if result.label is None else result.label


def show_recalls(probes: Patterns, batch: Batch, *, has_patterns: bool) -> None:
    """Draws a few results, or lists many."""
    names = probes.names
    if len(batch) <= MOST_DRAWN:
        for row, result in enumerate(batch):
            known = None if probes.known is None else probes.known[row]
            if row:
                say()
            say(names[row] if probes.labels else f"probe {names[row]}", "bold")
            _draw(probes.states[row], known, result)
            _explain(result, probes, known, has_patterns=has_patterns)
        return
    heads = ["probe", "recalled", "outcome", "iterations", "energy", "nearest", "distance"]
    rows = (_row(name, result) for name, result in zip(names, batch[:MOST_LISTED], strict=False))
    show_table(heads, rows, numeric=["iterations", "energy", "distance"])
    if len(batch) > MOST_LISTED:
        say(f"... and {len(batch) - MOST_LISTED:,} more: --out and --json give them all", "dim")
    say(f"{counted(len(batch), 'probe')}: {_tally(batch.outcomes)}; {_tally(batch.matches)}")


def _draw(probe: Array, known: Array | None, result: Result) -> None:
    cards = [Card(probe, ["probe"], known)]
    if result.cycle is None:
        cards.append(Card(result.state, ["result"]))
    else:
        cycle = enumerate(result.cycle[:MOST_CYCLE_STATES], 1)
        cards += [Card(state, [f"cycle {step}"]) for step, state in cycle]
    if result.output is None:
        show_cards(cards)
    elif (result.output.ndim == 2) == (probe.ndim == 2):
        show_cards([*cards, Card(result.output, ["output"])], across=3)
    else:
        show_cards(cards)
        show_cards([Card(result.output, ["output"])])


def _explain(result: Result, probes: Patterns, known: Array | None, *, has_patterns: bool) -> None:
    run = f"{ending(result)}, energy {energy_text(result.energy)}"
    if not has_patterns:
        say(run)
    elif result.match == Match.STORED:
        say(f"recalled {result.label}: {run}", "green" if result.outcome == Outcome.STABLE else "yellow")
    else:
        what = "the inverse of a stored pattern" if result.match == Match.INVERSE else "not a stored pattern"
        say(f"{result.match}, {what}: {run}", "yellow")
    if probes.columns and result.state.ndim == 1 and len(probes.columns) <= 128:
        say(f"on: {', '.join(itertools.compress(probes.columns, result.state > 0)) or 'none'}")
    if result.nearest:
        count = result.state.size if known is None else int(np.count_nonzero(known))
        first, *rest = result.nearest
        others = "".join(f", {each.label} at {each.distance:,}" for each in rest)
        neurons = counted(count, "neuron" if known is None else "known neuron")
        say(f"nearest: {first.label} at distance {first.distance:,} of {neurons}{others}")
    if result.ambiguous:
        say("ambiguous: the two nearest patterns tie", "yellow")
    # A short probe never stands out from chance, however well it fits.
    if result.nearest and result.nearest[0].distance and result.above_noise < TELLING:
        say(f"weak match: coin flips come as near {1 - result.above_noise:.0%} of the time", "yellow")


def _row(name: str, result: Result) -> list[str]:
    nearest = [result.nearest[0].label, f"{result.nearest[0].distance:,}"] if result.nearest else ["", ""]
    recalled = f"({result.match})" if result.label is None else result.label
    cells = [name, recalled, result.outcome, f"{result.iterations:,}", energy_text(result.energy), *nearest]
    return [shortened(cell, LONGEST_CELL) for cell in cells]


def _tally(choices: Array) -> str:
    return ", ".join(f"{count:,} {choice}" for choice, count in Counter(choices.tolist()).most_common())
