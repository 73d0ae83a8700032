"""One slice of an evaluation."""

import json
from collections import Counter

from hopfield_core import EvaluationSlice, Stop, evaluate_slice
from hopfield_storage.networks.cache import LoadedNetwork
from hopfield_storage.v1 import records_pb2 as records


def run(
    network: LoadedNetwork, task: records.Task, stop: Stop, counts: Counter[str]
) -> records.EvaluationAnswer:
    work, request = task.evaluate, task.evaluate.request
    found = evaluate_slice(
        network.memory,
        EvaluationSlice(work.kind, work.level, work.start, work.stop),
        noise=list(request.noise),
        probes=request.probes,
        seed=request.seed,
        shape=network.version.shape,
        stop=stop,
    )
    # The server that merges the slices has not loaded the labels.
    mentioned = found.mentioned()
    labels = dict(zip(mentioned, network.table.labels_of(mentioned), strict=True))
    return records.EvaluationAnswer(counts=json.dumps(vars(found)), labels=labels)


def size(task: records.Task) -> int:
    return task.evaluate.stop - task.evaluate.start
