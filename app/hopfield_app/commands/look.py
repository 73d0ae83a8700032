"""The commands that look at networks: list, show and evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from hopfield import Client, InvalidArgument, Network, Stored
from hopfield_app.commands.options import AsJson, NetworkName, Seed, client_setting, path_setting
from hopfield_app.display.blocks import Card, show_cards
from hopfield_app.display.networks import show_evaluation, show_networks, summary
from hopfield_app.display.scripts import print_json, print_json_list
from hopfield_app.display.terminal import say, working
from hopfield_app.extras import needs
from hopfield_app.files.formats import PLOTS
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.writing import check_out, check_target, write_patterns

MOST_DRAWN = 24


def list_networks(client: Client, as_json: AsJson = False) -> None:
    """List the networks.

    hopfield list --target memory.internal:50051 --tls
    """
    networks = client.list_networks()
    if as_json:
        print_json_list(networks)
    else:
        show_networks(networks)


def show(
    client: Client,
    name: NetworkName,
    out: Annotated[
        Path | None, path_setting("out", "Write the patterns: a folder, table, .npy or .npz.")
    ] = None,
    plot: Annotated[Path | None, path_setting("plot", "Plot the first patterns.")] = None,
    plot_weights: Annotated[Path | None, path_setting("plot-weights", "Plot the weight matrix.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a network and its patterns.

    hopfield show shapes
    hopfield show shapes --plot patterns.png --plot-weights weights.png
    """
    paths = [path for path in (out, plot, plot_weights) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise typer.BadParameter("two options name one file")
    network = client.describe(name)
    if (out or plot) and not network.pattern_count:
        raise InvalidArgument(f"network {name!r} has no patterns to write or plot")
    if out:
        check_out(out, network.pattern_count, network.shape)
    for path in filter(None, [plot, plot_weights]):
        check_target(path, PLOTS)

    with working("Fetching"):
        stored = client.patterns(name) if network.pattern_count else None
        weights = client.get_weights(name) if plot_weights else None
    with working("Writing"), needs("cli"):
        if out and stored:
            titles = list(stored.names.neurons), list(stored.names.outputs)
            write_patterns(out, Patterns(stored.patterns, stored.labels, stored.outputs, None, *titles))
        if plot or plot_weights:
            from hopfield_app.display import plots
        if plot and stored:
            plots.plot_patterns(plot, stored)
        if plot_weights and weights:
            plots.plot_weights(plot_weights, network, weights)

    if as_json:
        print_json({**vars(stored.network if stored else network), "labels": stored.labels if stored else []})
        return
    _show_network(stored.network if stored else network, stored)
    for path in paths:
        say(f"Wrote {path}", "dim")


def evaluate(
    client: Client,
    name: NetworkName,
    noise: Annotated[
        str | None,
        client_setting("noise", "Shares to flip and to erase: 0.1,0.2 (0 to 0.4).", metavar="SHARES"),
    ] = None,
    probes: Annotated[
        int | None, client_setting("probes", "Probes at each level (300).", metavar="N")
    ] = None,
    plot: Annotated[Path | None, path_setting("plot", "Plot recall against damage.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how much damage a network takes, and whether it turns strangers away.

    hopfield evaluate shapes --plot noise.png
    """
    try:
        levels = [float(level) for level in noise.split(",")] if noise else None
    except ValueError:
        raise typer.BadParameter(f"{noise!r} is not a list such as 0.1,0.2", param_hint="--noise") from None
    if plot:
        check_target(plot, PLOTS)
    with working("Evaluating"):
        evaluation = client.evaluate(name, noise=levels, probes=probes, seed=seed)
    if plot:
        with working("Plotting"), needs("cli"):
            from hopfield_app.display.plots import plot_evaluation

            plot_evaluation(plot, evaluation)
    if as_json:
        print_json(evaluation)
        return
    show_evaluation(evaluation)
    if plot:
        say(f"Wrote {plot}", "dim")


def _show_network(network: Network, stored: Stored | None) -> None:
    say(summary(network), "bold")
    symmetry = "symmetric" if network.symmetric else "not symmetric with a zero diagonal"
    say(f"{network.neurons} neurons, weights {symmetry}, version {network.version}")
    if network.cropped:
        say("Pictures are cropped to their ink, and scaled to this size")
    if not stored:
        return
    for title, side in (("", stored.patterns), ("outputs", stored.outputs)):
        if side is not None:
            say(title, "bold")
            shown = zip(side[:MOST_DRAWN], stored.labels, strict=False)
            show_cards([Card(state, [label]) for state, label in shown], across=4)
    if len(stored) > MOST_DRAWN:
        say(f"... and {len(stored) - MOST_DRAWN:,} more: --out writes them all", "dim")
