"""The commands that look at networks: list, show and evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from hopfield import Client, InvalidArgument, Neurons, NotFound, Stored
from hopfield_app.commands.options import AsJson, NetworkName, Seed, client_setting, path_setting
from hopfield_app.display.networks import show_evaluation, show_networks
from hopfield_app.display.scripts import print_json, print_json_list
from hopfield_app.display.stored import show_stored
from hopfield_app.display.terminal import say, working
from hopfield_app.extras import needs
from hopfield_app.files.formats import PLOTS
from hopfield_app.files.patterns import Patterns, note
from hopfield_app.files.writing import check_out, check_target, write_patterns
from hopfield_app.wording import listed

MOST_DRAWN = 24
MOST_PLOTTED = 60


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
    labels: Annotated[
        list[str] | None, typer.Argument(metavar="LABEL", help="Only the patterns with these labels.")
    ] = None,
    start: Annotated[int, client_setting("start", "Skip this many patterns.", min=0, metavar="N")] = 0,
    count: Annotated[
        int | None,
        client_setting("count", f"How many (it draws {MOST_DRAWN}, and writes all).", min=1, metavar="N"),
    ] = None,
    out: Annotated[
        Path | None, path_setting("out", "Write the patterns: a folder, table, .npy or .npz.")
    ] = None,
    plot: Annotated[Path | None, path_setting("plot", "Plot the first patterns.")] = None,
    plot_weights: Annotated[Path | None, path_setting("plot-weights", "Plot the weight matrix.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a network and its patterns.

    hopfield show shapes
    hopfield show shapes heart key
    hopfield show hashes --start 500000 --count 10
    hopfield show shapes --plot patterns.png --plot-weights weights.png
    """
    paths = [path for path in (out, plot, plot_weights) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise typer.BadParameter("two options name one file")
    network = client.describe(name)
    if (out or plot) and not network.pattern_count:
        raise InvalidArgument(f"network {name!r} has no patterns to write or plot")
    real = network.neurons == Neurons.REAL
    if out:
        # How many there are is checked again once they have come.
        check_out(out, 1, network.shape, real=real)
    for path in filter(None, [plot, plot_weights]):
        check_target(path, PLOTS)

    # One more than is drawn tells whether there are others with these labels.
    page = count or (None if out or as_json else MOST_PLOTTED if plot else MOST_DRAWN + 1)
    with working("Fetching"):
        has_patterns = network.pattern_count or labels
        stored = (
            client.patterns(name, labels=labels or None, start=start, count=page) if has_patterns else None
        )
        weights = client.get_weights(name) if plot_weights else None
    if stored is not None and not len(stored):
        among = f" with the labels {listed(labels)}" if labels else ""
        raise NotFound(
            f"network {name!r} has no patterns{among}{f' past the first {start:,}' if start else ''}"
        )
    has_all = stored is not None and not start and (page is None or len(stored) < page)
    if stored and has_all and (absent := sorted(set(labels or ()).difference(stored.labels))):
        note(f"network {name!r} has no patterns with the labels {listed(absent)}")
    with working("Writing"), needs("cli"):
        if out and stored:
            check_out(out, len(stored), network.shape, real=real)
            write_patterns(out, _as_patterns(stored))
        if plot or plot_weights:
            from hopfield_app.display import plots
        if plot and stored:
            plots.plot_patterns(stored).save(plot)
        if plot_weights and weights:
            plots.plot_weights(network, weights).save(plot_weights)

    if as_json:
        print_json({**vars(stored.network if stored else network), **_listing(stored)})
        return
    show_stored(network, stored, start, count or MOST_DRAWN, by_label=bool(labels))
    for path in paths:
        say(f"Wrote {path}", "dim")


def evaluate(
    client: Client,
    name: NetworkName,
    noise: Annotated[
        str | None,
        client_setting("noise", "Shares of noise, and to erase: 0.1,0.2 (0 to 0.4).", metavar="SHARES"),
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

            plot_evaluation(evaluation).save(plot)
    if as_json:
        print_json(evaluation)
        return
    show_evaluation(evaluation)
    if plot:
        say(f"Wrote {plot}", "dim")


def _as_patterns(stored: Stored) -> Patterns:
    return Patterns(
        stored.patterns,
        stored.labels,
        stored.outputs,
        columns=list(stored.names.neurons),
        output_columns=list(stored.names.outputs),
        metadata=stored.metadata if any(stored.metadata) else None,
    )


def _listing(stored: Stored | None) -> dict[str, object]:
    return {field: getattr(stored, field) if stored else [] for field in ("labels", "counts", "metadata")}
