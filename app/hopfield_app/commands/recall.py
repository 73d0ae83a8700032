"""The commands that put states to a network: recall and energy."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hopfield import (
    Client,
    InvalidArgument,
    RecallOptions,
    Update,
)
from hopfield.call import LONG_TIMEOUT
from hopfield.wire.packing import Array
from hopfield_app.commands.file_options import FileOptions, InputFiles, OutputColumns
from hopfield_app.commands.input_format import input_format
from hopfield_app.commands.jobs import recall_as_job
from hopfield_app.commands.options import (
    AsJson,
    Beta,
    ExternalInputFile,
    NetworkName,
    Seed,
    client_setting,
    number_list,
    path_setting,
)
from hopfield_app.commands.recall_output import print_results_as_json, save_results, save_trace
from hopfield_app.display.recalls import show_recalls
from hopfield_app.display.scripts import print_json_list
from hopfield_app.display.terminal import say, working
from hopfield_app.files.folders import files_in
from hopfield_app.files.formats import ANIMATIONS, PLOTS, suffix
from hopfield_app.files.loading import read_numbers
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.writing import check_out, check_target
from hopfield_app.noise import damaged_probes
from hopfield_app.wording import printable

# From this many probes, or this many neurons in all, a recall runs as a job, so that it can show progress.
JOB_PROBES = 2000
JOB_NEURONS = 2**21

RUN = "The run"


def recall(
    client: Client,
    context: typer.Context,
    file_options: FileOptions,
    name: NetworkName,
    files: InputFiles,
    noise: Annotated[
        float,
        client_setting(
            "noise",
            "Flip this share first, or add this share of the range.",
            metavar="SHARE",
            show_default=False,
        ),
    ] = 0,
    erase: Annotated[
        float,
        client_setting("erase", "Erase a block of this share first.", metavar="SHARE", show_default=False),
    ] = 0,
    known: Annotated[
        Path | None, path_setting("known", "A mask: on (dark) where the probe is known.")
    ] = None,
    out: Annotated[Path | None, path_setting("out", "Write a picture, folder, table, .npy or .npz.")] = None,
    trace: Annotated[
        Path | None, path_setting("trace", "Plot the first runs, or animate them as a .gif.")
    ] = None,
    top: Annotated[
        int | None, client_setting("top", "How many nearest patterns to list (3).", metavar="N")
    ] = None,
    max_distance: Annotated[
        float | None,
        client_setting("max-distance", "Your own verdict: familiar within this distance.", metavar="X"),
    ] = None,
    max_shift: Annotated[
        int | None, client_setting("max-shift", "Try pictures moved by up to this many pixels.", metavar="N")
    ] = None,
    update: Annotated[
        Update | None, client_setting("update", "strongest, sync, sequential or random.", RUN, metavar="MODE")
    ] = None,
    max_iterations: Annotated[
        int | None, client_setting("max-iterations", "The cap on a run (100).", RUN, metavar="N")
    ] = None,
    tolerance: Annotated[
        float | None, client_setting("tolerance", "How much a stable iteration may change.", RUN, metavar="X")
    ] = None,
    gain: Annotated[
        str | None, client_setting("gain", "Graded neurons: tanh(gain · field).", RUN, metavar="X[,X...]")
    ] = None,
    temperature: Annotated[
        str | None,
        client_setting(
            "temperature", "Stochastic neurons. A list cools, then settles.", RUN, metavar="T[,T...]"
        ),
    ] = None,
    beta: Beta = None,
    reverse: Annotated[bool, client_setting("reverse", "The probes are the outputs of pairs.", RUN)] = False,
    external_input: ExternalInputFile = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Recall the memories that noisy or partial probes lead to.

    hopfield recall shapes shapes/heart.png --noise 0.2
    hopfield recall shapes smudged.png --out clean.png --trace run.png
    hopfield recall letters scan.png --max-shift 2
    hopfield recall clinic patients.csv --json
    hopfield recall plants gaps.csv --out filled.csv
    """
    for option, share in (("--noise", noise), ("--erase", erase)):
        if not 0 <= share <= 1:
            raise typer.BadParameter(f"{share:g} is not a share from 0 to 1, such as 0.1", param_hint=option)
    if out and trace and out.resolve() == trace.resolve():
        raise typer.BadParameter("--out and --trace name one file")
    network = client.describe(name)
    expected = input_format(client, network, reverse=reverse)
    inputs = files_in([*files, *filter(None, [known, external_input])], quietly=True)
    probes = file_options.read(files, expected, allow_unknown=True)
    trusted: Array | bool = True
    if known:
        trusted = _for_each_probe(file_options.read_masks(known, expected), probes)
        probes = replace(probes, known=trusted if probes.known is None else trusted & probes.known)
    if noise or erase:
        trusted = False
        probes = damaged_probes(probes, noise, erase, seed, expected.sample if expected.scaled else None)
    if out:
        answer = network.shape if reverse else network.output_shape
        check_out(out, len(probes), answer or probes.states.shape[1:], inputs, real=probes.is_real)
    if trace:
        check_target(trace, PLOTS + ANIMATIONS, inputs)

    options = RecallOptions(
        update=update,
        max_iterations=max_iterations,
        seed=seed,
        known=probes.known if known else None,
        external_input=read_numbers(external_input) if external_input else None,
        tolerance=tolerance,
        gain=number_list(gain, "--gain"),
        temperature=number_list(temperature, "--temperature"),
        beta=beta,
        reverse=reverse,
        top=top,
        max_distance=max_distance,
        max_shift=max_shift,
        trace="flips" if trace and suffix(trace) in ANIMATIONS else bool(trace),
    )
    states = probes.states if known else probes.with_nan_where_unknown()
    with working("Recalling") as advance:
        if len(probes) < JOB_PROBES and probes.states.size < JOB_NEURONS:
            batch = client.recall_batch(name, states, **options)
        else:
            batch = recall_as_job(
                client, name, states, options, context.params["timeout"] or LONG_TIMEOUT, advance
            )

    if out:
        save_results(out, probes, batch, expected, trusted)
    if trace:
        save_trace(trace, probes, batch, expected)
    if as_json:
        print_results_as_json(probes, batch)
    else:
        show_recalls(probes, batch)
        for path in filter(None, [out, trace]):
            say(f"Wrote {path}", "dim")


def energy(
    client: Client,
    file_options: FileOptions,
    name: NetworkName,
    files: InputFiles,
    external_input: ExternalInputFile = None,
    outputs: OutputColumns = None,
    beta: Beta = None,
    as_json: AsJson = False,
) -> None:
    """Print the energy of each state. Memories lie low.

    hopfield energy shapes shapes/ smudged.png
    """
    states = file_options.read(files, input_format(client, client.describe(name)), outputs=outputs)
    external = read_numbers(external_input) if external_input else None
    with working("Measuring"):
        energies = client.energy_batch(
            name, states.states, outputs=states.outputs, external_input=external, beta=beta
        )
    rows = zip(states.names, energies.tolist(), strict=True)
    if as_json:
        print_json_list({"probe": each, "energy": value} for each, value in rows)
    else:
        print("\n".join(f"{value + 0:>14.10g}  {printable(each)}" for each, value in rows))


def _for_each_probe(masks: Array, probes: Patterns) -> Array:
    if len(masks) not in (1, len(probes)):
        raise InvalidArgument(
            f"--known has {len(masks):,} masks for {len(probes):,} probes: give one, or one for each"
        )
    return np.broadcast_to(masks.reshape(-1, *probes.states.shape[1:]), probes.states.shape)
