"""A network and a page of its patterns, in the terminal."""

from collections.abc import Sequence

from hopfield import Network, Neurons, Similarity, Stored
from hopfield.wire.packing import Array
from hopfield_app.display.blocks import Card, show_cards
from hopfield_app.display.networks import summary
from hopfield_app.display.terminal import say, show_table
from hopfield_app.display.values import fits_a_table, metadata_text, show_values
from hopfield_app.files.categories import columns_in
from hopfield_app.files.levels import Levels


def show_stored(network: Network, stored: Stored | None, start: int, most: int, *, by_label: bool) -> None:
    """Draws the first `most` of `stored`, which begins after `start` patterns."""
    network = stored.network if stored else network
    say(summary(network), "bold")
    symmetry = "symmetric" if network.symmetric else "not symmetric with a zero diagonal"
    weights = "" if network.neurons == Neurons.REAL else f", weights {symmetry}"
    say(f"{network.neurons} neurons{weights}, version {network.version}")
    if network.cropped:
        say("Pictures are cropped to their ink, and scaled to this size")
    if not stored:
        return
    labels, counts = stored.labels[:most], stored.counts[:most].tolist()
    captions = [
        label if count == 1 else f"{label} ×{count:,}" for label, count in zip(labels, counts, strict=True)
    ]
    say()
    _show_side(network, stored.patterns[:most], captions, stored.names.neurons)
    if stored.outputs is not None:
        say("outputs", "bold")
        _show_side(network, stored.outputs[:most], captions, stored.names.outputs)
    if described := [
        [label, metadata_text(each)] for label, each in zip(labels, stored.metadata, strict=False) if each
    ]:
        say()
        show_table(["label", "metadata"], described)
    stop = start + len(labels)
    if len(stored) > most if by_label else network.pattern_count > stop:
        more = "more" if by_label else f"{network.pattern_count - stop:,} more"
        say(f"... and {more}: --start {stop} shows the next, and --out writes them all", "dim")


def _show_side(network: Network, states: Array, captions: list[str], names: Sequence[str]) -> None:
    levels = None
    if network.neurons == Neurons.REAL:
        if states.ndim == 2 and fits_a_table(names, columns := columns_in(names, states)):
            show_values(columns, captions, states)
            return
        levels = Levels.for_drawing(states, by_neuron=network.similarity == Similarity.SCALED)
    cards = [Card(state, [caption], levels=levels) for state, caption in zip(states, captions, strict=True)]
    show_cards(cards, across=4)
