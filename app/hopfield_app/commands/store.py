"""The commands that make a network and add to it: store and create."""

import dataclasses
import math
import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from hopfield import (
    Client,
    InvalidArgument,
    Network,
    Neurons,
    NotFound,
    Report,
    Rule,
    Similarity,
)
from hopfield.wire.packing import check_shape
from hopfield_app.commands.file_options import (
    FILES_HELP,
    FileOptions,
    OutputColumns,
)
from hopfield_app.commands.input_format import InputFormat, input_format
from hopfield_app.commands.options import (
    AsJson,
    NetworkName,
    client_setting,
    path_setting,
)
from hopfield_app.commands.store_keywords import store_keywords
from hopfield_app.display.networks import show_report
from hopfield_app.display.terminal import working
from hopfield_app.files.formats import JSON, suffix
from hopfield_app.files.loading import read_numbers
from hopfield_app.files.metadata import with_metadata_from
from hopfield_app.files.patterns import Patterns, Shape
from hopfield_app.wording import counted

RULES = ", ".join(rule for rule in Rule if rule != Rule.GIVEN)

NewRule = Annotated[Rule | None, client_setting("rule", f"For a new network: {RULES}.", metavar="RULE")]
NewNeurons = Annotated[
    Neurons | None, client_setting("neurons", "For a new network: bipolar, binary or real.", metavar="KIND")
]
NewSimilarity = Annotated[
    Similarity | None,
    client_setting(
        "similarity", "For real values: euclidean, scaled (for tables), cosine or dot.", metavar="KIND"
    ),
]


def store(
    client: Client,
    file_options: FileOptions,
    name: NetworkName,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help=FILES_HELP, readable=False),
    ] = None,
    replace: Annotated[
        bool, client_setting("replace", "First forget the patterns with these labels.")
    ] = False,
    metadata: Annotated[
        str | None,
        client_setting("metadata", "A table's columns, or a .json file by label.", metavar="COLUMNS|FILE"),
    ] = None,
    rule: NewRule = None,
    neurons: NewNeurons = None,
    similarity: NewSimilarity = None,
    weights: Annotated[
        Path | None, path_setting("weights", "A square matrix. Files are then for reference.")
    ] = None,
    thresholds: Annotated[Path | None, path_setting("thresholds", "A number for each neuron.")] = None,
    outputs: OutputColumns = None,
    as_json: AsJson = False,
) -> None:
    """Store patterns in a network, which is made if it is new.

    hopfield store shapes shapes/
    hopfield store faces photos/ --size 64x64 --neurons real
    hopfield store hashes new.csv --hex --replace --metadata url,owner
    hopfield store letters scans/ --size 48x48 --crop
    hopfield store digits grids.txt --size 5x7
    hopfield store clinic cases.csv --outputs flu,cold
    hopfield store ring --weights ring.csv
    hopfield store shapes shapes/ --weights learnt.npy
    """
    if not (files or weights):
        raise typer.BadParameter("give files of patterns, or --weights")
    if weights and (rule or outputs or replace or metadata or similarity or neurons == Neurons.REAL):
        raise typer.BadParameter(
            "--weights goes with none of --rule, --outputs, --replace, --metadata, --similarity "
            "and --neurons real"
        )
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
    _check_kind(before, neurons, similarity)
    expected = input_format(client, before) if before else InputFormat(real=neurons == Neurons.REAL)
    by_label = Path(metadata) if metadata and suffix(Path(metadata)) in JSON else None
    patterns = file_options.read(
        files or [], expected, outputs=outputs, metadata=None if by_label else metadata
    )
    if by_label:
        patterns = with_metadata_from(by_label, patterns)
    keywords = store_keywords(
        patterns, before, replace=replace, neurons=neurons, similarity=similarity, crop=file_options.crop
    )
    with working("Learning"):
        report = client.store(name, **keywords, rule=rule, thresholds=_by_layer(given, patterns))
    added = report.network.pattern_count - (before.pattern_count if before else 0)
    if replace:
        done = f"Stored {len(patterns):,}, in place of any with the same labels."
    elif 0 <= added < len(patterns):
        done = f"Stored {added:,}, and skipped {counted(len(patterns) - added, 'repeat')}."
    else:
        done = f"Stored {len(patterns):,}."
    show_report(done, report, as_json=as_json)


def create(
    client: Client,
    file_options: FileOptions,
    name: NetworkName,
    shape: Annotated[
        str | None,
        typer.Argument(metavar="SHAPE", help="64 neurons, pictures of 32x24, or 32x24x3 in colour."),
    ] = None,
    like: Annotated[
        Path | None, path_setting("like", "Take the shape and the columns from this file.")
    ] = None,
    rule: NewRule = None,
    neurons: NewNeurons = None,
    similarity: NewSimilarity = None,
    outputs: OutputColumns = None,
    as_json: AsJson = False,
) -> None:
    """Make a network with no patterns yet. Every probe is unfamiliar to it.

    hopfield create hashes 64
    hopfield create vectors 384 --neurons real --similarity cosine
    hopfield create plants --like plants.csv --neurons real
    """
    if bool(shape) == bool(like) or (outputs and not like):
        raise typer.BadParameter("give either a SHAPE, or --like a file and perhaps its --outputs")
    _check_kind(None, neurons, similarity)
    real = neurons == Neurons.REAL
    if like:
        model = file_options.read([like], InputFormat(real=real), outputs=outputs)
    else:
        model = Patterns(np.zeros((0, *_shape(shape or "")), np.float32 if real else np.int8))
    empty = Patterns(model.states[:0], columns=model.columns, is_table=model.is_table)
    if model.outputs is not None:
        empty = dataclasses.replace(empty, outputs=model.outputs[:0], output_columns=model.output_columns)
    keywords = store_keywords(empty, None, neurons=neurons, similarity=similarity, crop=file_options.crop)
    report = client.store(name, **keywords, rule=rule, exist_ok=False)
    show_report("Created.", report, as_json=as_json)


def _existing(client: Client, name: str) -> Network | None:
    try:
        return client.describe(name)
    except NotFound:
        return None


def _check_kind(network: Network | None, neurons: Neurons | None, similarity: Similarity | None) -> None:
    """The kind of neurons decides how files are read, so a clash is told before their values are refused."""
    if network and neurons and (network.neurons == Neurons.REAL) != (neurons == Neurons.REAL):
        raise InvalidArgument(
            f"network {network.name!r} has {network.neurons} neurons: "
            "leave out --neurons, or choose another name"
        )
    if similarity and (network.neurons if network else neurons) != Neurons.REAL:
        raise typer.BadParameter(
            "it is for networks that are made with --neurons real", param_hint="--similarity"
        )


def _shape(text: str) -> Shape:
    if not re.fullmatch(r"\d{1,9}([xX×]\d{1,9}([xX×]3)?)?", text):
        raise typer.BadParameter(f"{text!r} is not a shape such as 64, 32x24 or 32x24x3", param_hint="SHAPE")
    width, *rest = map(int, re.findall(r"\d+", text))
    shape = (*rest[:1], width, *rest[1:])
    check_shape(shape, 0, "patterns")
    return shape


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
