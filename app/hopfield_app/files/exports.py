"""A whole network in one file: an .npz of plain arrays, one of which is a JSON manifest.

Later releases must go on reading every format that was ever written.
"""

import json
import math
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hopfield import Client, Conflict, InvalidArgument, Names, Network, Neurons, Report, Rule
from hopfield.wire.packing import Array, check_shape, row_bytes
from hopfield_app.files.formats import reading
from hopfield_app.files.formats.npy import load_numpy
from hopfield_app.files.patterns import Metadata, signed
from hopfield_app.files.writing import check_target, whole_file

FORMAT = 2
MANIFEST = "hopfield"


@dataclass(frozen=True)
class ExportedNetwork:
    """What it takes to make a network again. One with given `weights` need have no `patterns`."""

    rule: str
    neurons: str
    thresholds: Any
    cropped: bool
    weights: Array | None = None
    patterns: Array | None = None
    labels: list[str] | None = None
    outputs: Array | None = None
    names: Names | None = None
    similarity: str | None = None
    counts: Array | None = None
    metadata: list[Metadata] | None = None
    next_label: int = 0


def export_network(client: Client, name: str, path: Path) -> Network:
    """Writes the network to `path`, which may replace an earlier export but no other file."""
    check_target(path)
    if path.exists() and not _is_export(path):
        raise Conflict(f"{path} exists, and is not an exported network: choose another name")
    network = client.describe(name)
    manifest: dict[str, Any] = {"format": FORMAT}
    members: dict[str, Any] = {}
    thresholds: Any = None
    if network.rule != Rule.GIVEN or network.pattern_count:
        stored = client.patterns(name)
        network, thresholds, manifest["labels"] = stored.network, stored.thresholds, stored.labels
        manifest["names"], manifest["next_label"] = vars(stored.names), stored.next_label
        if any(each is not None for each in stored.metadata):
            manifest["metadata"] = stored.metadata
        if (stored.counts > 1).any():
            members["counts"] = stored.counts
        for side, states in (("patterns", stored.patterns), ("outputs", stored.outputs)):
            if states is not None:
                members[side], manifest[side] = _packed(states, real=network.neurons == Neurons.REAL)
    if network.rule == Rule.GIVEN:
        weights = client.get_weights(name)
        members["weights"] = weights.matrix
        # `set_weights` takes no thresholds to mean zeros.
        thresholds = weights.thresholds if np.any(weights.thresholds) else None
        manifest["names"] = vars(client.names(name))
        # The weights and their patterns come from separate calls, and must be of one version.
        if client.describe(name).version != network.version:
            raise Conflict(f"network {name!r} changed while it was read: export it again")
    if isinstance(thresholds, tuple):
        members["thresholds"], members["output_thresholds"] = thresholds
    elif thresholds is not None:
        members["thresholds"] = thresholds
    manifest |= {"rule": network.rule, "neurons": network.neurons, "cropped": network.cropped}
    if network.similarity:
        manifest["similarity"] = network.similarity
    members[MANIFEST] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with whole_file(path) as file:
        np.savez(file, **members)
    return network


def import_network(client: Client, name: str, path: Path) -> Report:
    """Makes a new network from an export.

    With `dense`, `hebb` or given weights, it recalls bit for bit as the original does. The other rules learn
    their real weights again, so that holds for them only on the same machine, libraries and cores.
    """
    with reading(path):
        exported = _read_export(path)
    shared: dict[str, Any] = {
        "thresholds": exported.thresholds,
        "neurons": exported.neurons,
        "names": exported.names,
        "cropped": exported.cropped,
        "exist_ok": False,
    }
    patterns, outputs = exported.patterns, exported.outputs
    if patterns is None or exported.weights is not None:
        weights, labels = np.asarray(exported.weights), exported.labels
        if patterns is not None and labels and exported.counts is not None:
            # `set_weights` finds the counts from repeated rows.
            check_shape(patterns.shape[1:], int(exported.counts.sum()), "patterns")
            rows = np.arange(len(patterns)).repeat(exported.counts)
            patterns, labels = patterns[rows], [labels[row] for row in rows]
        return Report(client.set_weights(name, weights, patterns=patterns, labels=labels, **shared), [])
    return client.store(
        name,
        patterns,
        labels=exported.labels,
        outputs=outputs,
        metadata=exported.metadata,
        counts=exported.counts,
        rule=exported.rule,
        similarity=exported.similarity,
        next_label=exported.next_label,
        **shared,
    )


def _is_export(path: Path) -> bool:
    with reading(path):
        if not zipfile.is_zipfile(path):
            return False
        with zipfile.ZipFile(path) as archive:
            return f"{MANIFEST}.npy" in archive.namelist()


def _read_export(path: Path) -> ExportedNetwork:
    path.stat()
    if not _is_export(path):
        raise InvalidArgument(
            "this is not a whole file from `hopfield export`. Patterns go to `hopfield store`"
        )
    members = load_numpy(path)
    try:
        manifest = json.loads(members[MANIFEST].tobytes())
        if manifest["format"] > FORMAT:
            raise InvalidArgument(
                f"it has format {manifest['format']}, and this release reads up to {FORMAT}: "
                "upgrade hopfield-service"
            )
        thresholds: Any = members.get("thresholds")
        if "output_thresholds" in members:
            thresholds = (thresholds, members["output_thresholds"])
        is_given = manifest["rule"] == Rule.GIVEN
        has_patterns = "patterns" in manifest or not is_given
        return ExportedNetwork(
            manifest["rule"],
            manifest["neurons"],
            thresholds,
            cropped=manifest.get("cropped", False),
            weights=members["weights"] if is_given else None,
            patterns=_unpacked(members["patterns"], **manifest["patterns"]) if has_patterns else None,
            labels=manifest["labels"] if has_patterns else None,
            outputs=_unpacked(members["outputs"], **manifest["outputs"]) if "outputs" in manifest else None,
            names=Names(**manifest.get("names", {})),
            similarity=manifest.get("similarity"),
            counts=members.get("counts"),
            metadata=manifest.get("metadata"),
            next_label=manifest.get("next_label", 0),
        )
    except (KeyError, TypeError) as error:
        raise InvalidArgument(f"its manifest is damaged ({error!r}): export the network again") from None


def _packed(states: Array, *, real: bool) -> tuple[Array, dict[str, Any]]:
    shape = states.shape[1:]
    if real:
        return states.reshape(-1, math.prod(shape)).astype("<f4", copy=False), {
            "shape": shape,
            "spelling": "real",
        }
    spelling = "boolean" if states.dtype == bool else "signed" if states.min(initial=0) < 0 else "zero_one"
    rows = np.packbits(states.reshape(-1, math.prod(shape)) > 0, axis=1, bitorder="little")
    return rows, {"shape": shape, "spelling": spelling}


def _unpacked(rows: Array, shape: list[int], spelling: str) -> Array:
    is_real = spelling == "real"
    check_shape(shape, len(rows), "patterns", real=is_real)
    if rows.shape[1:] != (math.prod(shape) if is_real else row_bytes(shape),):
        raise InvalidArgument("its patterns do not have the shape that it states: export the network again")
    if is_real:
        return rows.reshape(-1, *shape)
    on = np.unpackbits(rows, axis=1, count=math.prod(shape), bitorder="little").view(bool).reshape(-1, *shape)
    return signed(on) if spelling == "signed" else on.view({"boolean": bool, "zero_one": np.int8}[spelling])
