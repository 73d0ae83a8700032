"""The client methods that change a network, each as a `Call`. No I/O."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from hopfield.arguments import (
    Labels,
    flag,
    label_list,
    network_name,
    one_or_more,
    thresholds_of,
    whole,
)
from hopfield.call import LONG_TIMEOUT, Call, new_request_id, upload
from hopfield.frames import column_names, is_table, pack_named, rows_in_column_order
from hopfield.reports import Names, Network, Report
from hopfield.storing import Metadata, StoreRows, checked_labels
from hopfield.terms import is_sparse
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.enums import Neurons, Rule, Similarity
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.packing import numbers, spans


def store(
    name: str,
    patterns: ArrayLike,
    *,
    labels: Labels | None,
    outputs: ArrayLike | None,
    metadata: Metadata | None,
    counts: ArrayLike | None,
    replace: bool,
    rule: str | None,
    neurons: str | None,
    similarity: str | None,
    thresholds: Any,
    names: Names | None,
    cropped: bool | None,
    next_label: int,
    exist_ok: bool,
) -> Call[Report]:
    kind = Neurons.number(neurons)
    rows = StoreRows(patterns, labels, outputs, metadata, counts, kind == pb.NEURONS_REAL if kind else None)
    first, second = _layers(thresholds) if rows.outputs else (thresholds, None)
    header = pb.StoreRequest(
        name=network_name(name),
        replace=flag(replace, "replace"),
        rule=Rule.number(rule),
        neurons=kind,
        similarity=Similarity.number(similarity),
        tabular=kind == pb.NEURONS_REAL and is_table(patterns),
        thresholds=thresholds_of(first, math.prod(rows.patterns.shape)),
        output_thresholds=thresholds_of(second, math.prod(rows.outputs.shape)) if rows.outputs else None,
        total=rows.patterns.count,
        names=None if names is None else _names(names),
        cropped=None if cropped is None else flag(cropped, "cropped"),
        next_label=whole(next_label, "next_label", limits.NEXT_LABEL),
        must_be_new=not exist_ok,
        request_id=new_request_id(),
    )

    def part(start: int, stop: int) -> Message:
        return rows.write(copy.copy(header) if start == 0 else pb.StoreRequest(), start, stop)

    return upload("Store", part, rows.spans, Report.read, rows.not_bits)


def _names(names: Names) -> pb.Names:
    if not isinstance(names, Names):
        raise InvalidArgument("names must be a hopfield.Names: give names=Names(for_neurons, for_outputs)")
    return pb.Names(neurons=label_list(names.neurons), outputs=label_list(names.outputs))


def _layers(thresholds: Any) -> tuple[ArrayLike | None, ArrayLike | None]:
    """The thresholds of pairs' inputs and outputs. A single number stands for both layers."""
    if thresholds is None or isinstance(thresholds, int | float | np.number):
        return thresholds, thresholds
    if not isinstance(thresholds, Sequence) or len(thresholds) != 2:
        raise InvalidArgument("pairs have two layers: give thresholds=(for_inputs, for_outputs)")
    return thresholds[0], thresholds[1]


def set_weights(
    name: str,
    matrix: ArrayLike,
    thresholds: ArrayLike | None,
    neurons: str | None,
    patterns: ArrayLike | None,
    labels: Labels | None,
    names: Names | None,
    cropped: bool,
    exist_ok: bool,
) -> Call[Network]:
    weights: Any = matrix
    if is_sparse(weights):
        weights = weights.tocsr()
        numbers(weights.data, "the weight matrix")
    else:
        weights = numbers(weights, "the weight matrix")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.shape[0]:
        raise InvalidArgument(f"the weight matrix has shape {weights.shape}: give a square one, N×N")
    if (aligned := rows_in_column_order(matrix, weights)) is not None:
        weights = aligned
    size = weights.shape[0]
    limits.NEURONS.check(size)
    references = None if patterns is None else pack_named(patterns, "patterns", real=False)
    count = references.count if references else 0
    if references and not count:
        raise InvalidArgument(
            "there are no patterns to keep for reference: give at least one, or leave them out"
        )
    texts, longest = checked_labels(labels, count)
    if names is None and (columns := column_names(matrix)):
        names = Names(columns)
    header = pb.SetWeightsRequest(
        name=network_name(name),
        matrix=pb.Matrix(rows=size, columns=size),
        thresholds=thresholds_of(thresholds, size),
        neurons=Neurons.number(neurons),
        total=count,
        names=None if names is None else _names(names),
        cropped=flag(cropped, "cropped"),
        must_be_new=not exist_ok,
        request_id=new_request_id(),
    )

    def part(start: int, stop: int) -> Message:
        """The rows are numbered through the patterns first, and then through the matrix."""
        request = copy.copy(header) if start == 0 else pb.SetWeightsRequest()
        if references and start < count:
            references.write(request.patterns, start, stop)
            request.labels.extend(texts[start:stop])
        else:
            rows = weights[start - count : stop - count]
            rows = rows.toarray() if is_sparse(rows) else rows
            request.matrix.packed = rows.astype("<f8", copy=False).tobytes()
        return request

    cuts = spans(count, references.row_size, longest) if references else []
    cuts += [(count + start, count + stop) for start, stop in spans(size, 8 * size)]
    return upload("SetWeights", part, cuts, lambda got: Network.read(got[0].network))


def forget(name: str, labels: Labels | str | int, missing_ok: bool) -> Call[Report]:
    request = pb.ForgetRequest(
        name=network_name(name),
        labels=one_or_more(labels),
        missing_ok=flag(missing_ok, "missing_ok"),
        request_id=new_request_id(),
    )
    return Call("Forget", request, Report.read, LONG_TIMEOUT)


def retrain(name: str, rule: str | None, similarity: str | None) -> Call[Report]:
    request = pb.RetrainRequest(
        name=network_name(name),
        rule=Rule.number(rule),
        similarity=Similarity.number(similarity),
        request_id=new_request_id(),
    )
    return Call("Retrain", request, Report.read, LONG_TIMEOUT)


def delete(name: str) -> Call[None]:
    request = pb.DeleteNetworkRequest(name=network_name(name), request_id=new_request_id())
    return Call("DeleteNetwork", request, lambda _: None)
