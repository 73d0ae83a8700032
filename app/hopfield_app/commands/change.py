"""The commands that change a network: store, forget, retrain and delete."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hopfield import Client, HopfieldError, InvalidArgument, Network, Neurons, NotFound, Report, Rule
from hopfield_app.commands.file_options import (
    FILES_HELP,
    FileOptions,
    InputFormat,
    OutputColumns,
    input_format,
)
from hopfield_app.commands.options import (
    AsJson,
    NetworkName,
    client_setting,
    path_setting,
)
from hopfield_app.display.networks import show_report, summary
from hopfield_app.display.scripts import print_json
from hopfield_app.display.terminal import say, working
from hopfield_app.files.loading import read_numbers
from hopfield_app.files.patterns import Patterns
from hopfield_app.wording import counted, printable

RULES = ", ".join(rule for rule in Rule if rule != Rule.GIVEN)


def store(
    client: Client,
    file_options: FileOptions,
    name: NetworkName,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help=FILES_HELP, readable=False),
    ] = None,
    rule: Annotated[
        Rule | None, client_setting("rule", f"For a new network: {RULES}.", metavar="RULE")
    ] = None,
    neurons: Annotated[
        Neurons | None, client_setting("neurons", "For a new network: bipolar or binary.", metavar="KIND")
    ] = None,
    weights: Annotated[
        Path | None, path_setting("weights", "A square matrix. Files are then for reference.")
    ] = None,
    thresholds: Annotated[Path | None, path_setting("thresholds", "A number for each neuron.")] = None,
    outputs: OutputColumns = None,
    as_json: AsJson = False,
) -> None:
    """Store patterns in a network, which is made if it is new.

    hopfield store shapes shapes/
    hopfield store faces photos/ --size 64x64
    hopfield store letters scans/ --size 48x48 --crop
    hopfield store digits grids.txt --size 5x7
    hopfield store clinic cases.csv --outputs flu,cold
    hopfield store ring --weights ring.csv
    hopfield store shapes shapes/ --weights learnt.npy
    """
    if not (files or weights):
        raise typer.BadParameter("give files of patterns, or --weights")
    if weights and (rule or outputs):
        raise typer.BadParameter("--weights goes with neither --rule nor --outputs")
    before = _existing(client, name)
    given = read_numbers(thresholds).ravel() if thresholds else None
    if weights:
        matrix = read_numbers(weights, array=None if files else file_options.array)
        references: dict[str, Any] = {}
        if files:
            patterns = file_options.read(files, InputFormat(shape=matrix.shape[:1]))
            references = {"patterns": patterns.states, "labels": patterns.labels, "names": patterns.header}
        with working("Storing"):
            network = client.set_weights(
                name, matrix, thresholds=given, neurons=neurons, cropped=file_options.crop, **references
            )
        done = "Replaced the weights." if before else "Stored the weights."
        show_report(done, Report(network, []), as_json=as_json)
        return
    expected = input_format(client, before) if before else InputFormat()
    patterns = file_options.read(files or [], expected, outputs=outputs)
    with working("Learning"):
        report = client.store(
            name,
            patterns.states,
            labels=patterns.labels,
            outputs=patterns.outputs,
            rule=rule,
            neurons=neurons,
            thresholds=_by_layer(given, patterns),
            names=None if before else patterns.header,
            cropped=file_options.crop or None,
        )
    added = report.network.pattern_count - (before.pattern_count if before else 0)
    repeats = (
        f", and skipped {counted(len(patterns) - added, 'repeat')}" if 0 <= added < len(patterns) else ""
    )
    show_report(f"Stored {added if repeats else len(patterns):,}{repeats}.", report, as_json=as_json)


def forget(
    client: Client,
    name: NetworkName,
    labels: Annotated[list[str], typer.Argument(metavar="LABEL", help="The labels to forget.")],
    as_json: AsJson = False,
) -> None:
    """Remove every pattern that has one of the labels.

    hopfield forget shapes heart key
    """
    with working("Learning"):
        report = client.forget(name, labels)
    show_report(f"Forgot {counted(len(set(labels)), 'label')}.", report, as_json=as_json)


def retrain(
    client: Client,
    name: NetworkName,
    rule: Annotated[Rule, typer.Argument(metavar="RULE", help=f"One of {RULES}.")],
    as_json: AsJson = False,
) -> None:
    """Learn a network's patterns afresh with another rule.

    hopfield retrain shapes hebb
    """
    with working("Learning"):
        report = client.retrain(name, rule)
    show_report("Retrained.", report, as_json=as_json)


def delete(
    client: Client,
    name: NetworkName,
    yes: Annotated[bool, client_setting("yes", "Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a network for good.

    hopfield delete shapes --yes
    """
    network = client.describe(name)
    if not yes:
        print(printable(f"Delete {summary(network)}? [y/N] "), end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            print(file=sys.stderr)
        if answer.strip().lower() not in ("y", "yes"):
            raise HopfieldError("nothing was deleted: answer y, or pass --yes")
    client.delete(name)
    if as_json:
        print_json({"deleted": name})
    else:
        say(f"Deleted {summary(network)}")


def _existing(client: Client, name: str) -> Network | None:
    try:
        return client.describe(name)
    except NotFound:
        return None


def _by_layer(thresholds: Any, patterns: Patterns) -> Any:
    """For pairs, a file lists the inputs' thresholds and then the outputs'."""
    if thresholds is None or patterns.outputs is None:
        return thresholds
    inputs, outputs = (math.prod(side.shape[1:]) for side in (patterns.states, patterns.outputs))
    if len(thresholds) != inputs + outputs:
        raise InvalidArgument(
            f"there are {len(thresholds):,} thresholds: give {inputs:,} for the inputs, "
            f"then {outputs:,} for the outputs"
        )
    return thresholds[:inputs], thresholds[inputs:]
