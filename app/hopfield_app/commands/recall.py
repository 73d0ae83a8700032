"""The commands that put states to a network: recall and energy."""

import contextlib
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hopfield import (
    Batch,
    Client,
    DeadlineExceeded,
    HopfieldError,
    InvalidArgument,
    JobState,
    RecallOptions,
    Rule,
    Update,
)
from hopfield.calls import LONG_TIMEOUT
from hopfield_app.commands.file_options import FileOptions, InputFiles, OutputColumns, input_format
from hopfield_app.commands.options import (
    AsJson,
    ExternalInputFile,
    NetworkName,
    Seed,
    client_setting,
    path_setting,
)
from hopfield_app.display.recalls import show_recalls
from hopfield_app.display.scripts import print_json_list
from hopfield_app.display.terminal import Advance, say, working
from hopfield_app.extras import needs
from hopfield_app.files.columns import RESULT_COLUMNS
from hopfield_app.files.folders import files_in
from hopfield_app.files.formats import PLOTS
from hopfield_app.files.loading import read_numbers
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.writing import check_out, check_target, holds_pairs, write_patterns
from hopfield_app.noise import damaged
from hopfield_app.wording import printable

# From this many probes, or neurons in all, recall is a job, whose status tells its progress.
JOB_PROBES = 2000
JOB_NEURONS = 2**21
POLL_SECONDS = 0.05
CANCEL_SECONDS = 3

RUN = "The run"


def recall(
    client: Client,
    context: typer.Context,
    file_options: FileOptions,
    name: NetworkName,
    files: InputFiles,
    noise: Annotated[
        float,
        client_setting("noise", "Flip this share of each probe first.", metavar="SHARE", show_default=False),
    ] = 0,
    known: Annotated[
        Path | None, path_setting("known", "A mask: on (dark) where the probe is known.")
    ] = None,
    out: Annotated[Path | None, path_setting("out", "Write a picture, folder, table, .npy or .npz.")] = None,
    trace: Annotated[Path | None, path_setting("trace", "Plot the first runs over their energy.")] = None,
    top: Annotated[
        int | None, client_setting("top", "How many nearest patterns to list (3).", metavar="N")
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
        float | None, client_setting("gain", "Graded neurons: tanh(gain · field).", RUN, metavar="X")
    ] = None,
    reverse: Annotated[bool, client_setting("reverse", "The probes are the outputs of pairs.", RUN)] = False,
    external_input: ExternalInputFile = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Recall the memories that noisy or partial probes lead to.

    hopfield recall shapes shapes/heart.png --noise 0.2
    hopfield recall shapes smudged.png --out clean.png --trace run.png
    hopfield recall clinic patients.csv --json
    """
    if not 0 <= noise <= 1:
        raise typer.BadParameter(f"{noise:g} is not a share from 0 to 1, such as 0.1", param_hint="--noise")
    if out and trace and out.resolve() == trace.resolve():
        raise typer.BadParameter("--out and --trace name one file")
    network = client.describe(name)
    expected = input_format(client, network, reverse=reverse)
    inputs = files_in([*files, *filter(None, [known, external_input])], quietly=True)
    probes = file_options.read(files, expected, allow_unknown=True)
    if known:
        probes = _masked(probes, file_options.read_masks(known, expected))
    if noise:
        probes = replace(probes, states=damaged(probes.states, noise, seed))
    if out:
        answer = network.shape if reverse else network.output_shape
        check_out(out, len(probes), answer or probes.states.shape[1:], inputs)
    if trace:
        check_target(trace, PLOTS, inputs)

    options = RecallOptions(
        update=update,
        max_iterations=max_iterations,
        seed=seed,
        known=probes.known,
        external_input=read_numbers(external_input) if external_input else None,
        tolerance=tolerance,
        gain=gain,
        reverse=reverse,
        top=top,
        trace=bool(trace),
    )
    with working("Recalling") as advance:
        if len(probes) < JOB_PROBES and probes.states.size < JOB_NEURONS:
            batch = client.recall_batch(name, probes, **options)
        else:
            batch = _as_job(client, name, probes, options, context.params["timeout"] or LONG_TIMEOUT, advance)

    _save(probes, batch, out, trace)
    if as_json:
        print_json_list(
            {"probe": each, **vars(result)} for each, result in zip(probes.names, batch, strict=True)
        )
    else:
        show_recalls(probes, batch, has_patterns=network.rule != Rule.GIVEN)
        for path in filter(None, [out, trace]):
            say(f"Wrote {path}", "dim")


def energy(
    client: Client,
    file_options: FileOptions,
    name: NetworkName,
    files: InputFiles,
    external_input: ExternalInputFile = None,
    outputs: OutputColumns = None,
    as_json: AsJson = False,
) -> None:
    """Print the energy of each state. Memories lie low.

    hopfield energy shapes shapes/ smudged.png
    """
    states = file_options.read(files, input_format(client, client.describe(name)), outputs=outputs)
    external = read_numbers(external_input) if external_input else None
    with working("Measuring"):
        energies = client.energy_batch(name, states, outputs=states.outputs, external_input=external)
    rows = zip(states.names, energies.tolist(), strict=True)
    if as_json:
        print_json_list({"probe": each, "energy": value} for each, value in rows)
    else:
        print("\n".join(f"{value + 0:>14.10g}  {printable(each)}" for each, value in rows))


def _masked(probes: Patterns, masks: Patterns) -> Patterns:
    if len(masks) not in (1, len(probes)):
        raise InvalidArgument(
            f"--known has {len(masks):,} masks for {len(probes):,} probes: give one, or one for each"
        )
    known = np.broadcast_to(masks.states.reshape(-1, *probes.states.shape[1:]) > 0, probes.states.shape)
    return replace(probes, known=known if probes.known is None else known & probes.known)


def _as_job(
    client: Client, name: str, probes: Patterns, options: RecallOptions, timeout: float, advance: Advance
) -> Batch:
    deadline = time.monotonic() + timeout
    # A job would wait for a worker, where a recall says at once that there is none.
    client.recall(name, probes.states[0], max_iterations=1, reverse=options["reverse"])
    job = client.submit(name, probes, **options)
    try:
        while (status := job.status()).state in (JobState.QUEUED, JobState.RUNNING):
            advance(status.done, status.total)
            if time.monotonic() > deadline:
                raise DeadlineExceeded(
                    f"{status.done:,} of {status.total:,} probes were recalled in {timeout:g} s: "
                    "pass a longer --timeout, or start more workers"
                )
            time.sleep(POLL_SECONDS)
    except BaseException:
        # A job outlives its client, and would keep the workers busy after Ctrl-C.
        with contextlib.suppress(HopfieldError):
            job.cancel(timeout=CANCEL_SECONDS)
        raise
    return job.result()


def _save(probes: Patterns, batch: Batch, out: Path | None, trace: Path | None) -> None:
    if out:
        with working("Writing"):
            recalled = replace(probes, states=batch.states, outputs=batch.outputs, known=None)
            if batch.outputs is not None and not holds_pairs(out):
                recalled = Patterns(batch.outputs, probes.labels)
            write_patterns(out, recalled, RESULT_COLUMNS, _facts(probes, batch))
    if trace:
        with working("Plotting"), needs("cli"):
            from hopfield_app.display.film import plot_runs

            plot_runs(trace, probes, batch)


def _facts(probes: Patterns, batch: Batch) -> Iterable[tuple[object, ...]]:
    """A row of RESULT_COLUMNS for each probe."""
    for name, result in zip(probes.names, batch, strict=True):
        nearest = (result.nearest[0].label, result.nearest[0].distance) if result.nearest else (None, None)
        yield name, result.label, result.outcome, result.iterations, result.energy, *nearest
