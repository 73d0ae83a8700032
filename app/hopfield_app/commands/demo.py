"""`hopfield demo`: a tour of the service, on a stack of its own."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import numpy as np

from hopfield import Client, Result, Rule, Update
from hopfield.wire.packing import Array
from hopfield_app.commands.options import path_setting
from hopfield_app.display.blocks import Card, show_cards
from hopfield_app.display.networks import rule_of
from hopfield_app.display.recalls import ending, verdict
from hopfield_app.display.terminal import say, working
from hopfield_app.drawings import drawings, strangers
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.writing import check_out, write_patterns
from hopfield_app.noise import damaged
from hopfield_app.stack.local import local
from hopfield_app.wording import energy_text

NOISE = 0.15
SEED = 0
CAP = 5
ACROSS = 8
RULES = {Rule.AUTO: "The default rule", Rule.RIDGE: "A learnt weight matrix", Rule.HEBB: "The classical rule"}


def demo(
    out: Annotated[Path | None, path_setting("out", "Also write the eight pictures to this folder.")] = None,
) -> None:
    """Take a tour: store, damage and recall eight pictures.

    hopfield demo --out shapes
    """
    pictures = drawings()
    if out:
        check_out(out, len(pictures), pictures.states.shape[1:])
        write_patterns(out, pictures)
    print(
        "Starting the service. The first run compiles kernels, so it pauses here and there.",
        file=sys.stderr,
    )
    with contextlib.ExitStack() as stack:
        with working("Starting"):
            client = stack.enter_context(local())
        _restore(client, pictures)
        _turn_strangers_away(client)
        _never_settle(client, pictures.states[pictures.names.index("arrow")])
    say()
    say("The service has stopped. Next: `hopfield up`, then `hopfield store` with pictures of your own.")


def _restore(client: Client, pictures: Patterns) -> None:
    _heading("Eight pictures are stored")
    _row([Card(state, [label]) for state, label in zip(pictures.states, pictures.names, strict=True)])
    probes = damaged(pictures.states, NOISE, SEED)
    _heading(f"Each is damaged: {np.count_nonzero(probes[0] != pictures.states[0])} of 64 pixels flip")
    _row([Card(probe, []) for probe in probes])
    for rule, title in RULES.items():
        network = client.store(rule, pictures, labels=pictures.labels, rule=rule).network
        batch = client.recall_batch(rule, probes)
        exact = np.count_nonzero(batch.labels == pictures.names)
        _heading(f"{title}, {rule_of(network)}, recalls {exact} of {len(batch)}: result, outcome and energy")
        _row(
            [
                Card(each.state, [each.label or verdict(each), each.outcome, energy_text(each.energy)])
                for each in batch
            ]
        )


def _turn_strangers_away(client: Client) -> None:
    probes = strangers()
    batch = client.recall_batch(Rule.AUTO, probes)
    _heading("Strangers: what the default rule says of pictures that were never stored")
    shown = zip(probes.states, probes.names, batch, strict=True)
    show_cards([Card(state, [name, verdict(result)]) for state, name, result in shown], across=4)


def _never_settle(client: Client, picture: Array) -> None:
    """Weights that are not symmetric can move a picture for ever: each pixel copies another."""
    pixels = np.arange(picture.size).reshape(picture.shape)
    copying = np.eye(picture.size)

    client.set_weights("turn", copying[np.rot90(pixels, -1).ravel()])
    turning = client.recall("turn", picture, update=Update.SYNC, trace=True)
    _show_run("Given weights that turn a picture", turning)

    client.set_weights("slide", copying[np.roll(pixels, 1, axis=1).ravel()])
    sliding = client.recall("slide", picture, update=Update.SYNC, max_iterations=CAP, trace=True)
    _show_run(f"Weights that slide it, under a cap of {CAP}", sliding)


def _show_run(title: str, result: Result) -> None:
    _heading(f"{title}: {ending(result)}")
    if result.trace:
        steps = enumerate(zip(result.trace.states, result.trace.energies, strict=True))
        _row([Card(state, [f"step {step}", energy_text(energy)]) for step, (state, energy) in steps])


def _heading(text: str) -> None:
    say()
    say(text, "bold")


def _row(cards: list[Card]) -> None:
    show_cards(cards, across=ACROSS)
