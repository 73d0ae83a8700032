"""What the calls other than recall return."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from hopfield import notebook
from hopfield.results import Brief
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.enums import JobState, Neurons, Rule, Similarity
from hopfield.wire.packing import Array, unpack_all

Thresholds = Array | tuple[Array, Array]
"""One for each neuron; for pairs, the inputs' and the outputs'."""


@dataclass(frozen=True, repr=False)
class Network(Brief):
    """One version of a network."""

    name: str
    rule: Rule
    rule_in_force: Rule
    """The rule that made the weights: `dense` under `auto`, and otherwise `rule`."""
    neurons: Neurons
    shape: tuple[int, ...]
    output_shape: tuple[int, ...] | None
    """Set if the network holds pairs."""
    pattern_count: int
    version: int
    symmetric: bool
    """The weights are symmetric with a zero diagonal, so one-at-a-time recall always settles."""
    cropped: bool
    """The pictures were cut to their ink before they were stored, and probes should be too."""
    similarity: Similarity | None
    """Set if the neurons are real-valued."""

    @classmethod
    def read(cls, network: pb.Network) -> Self:
        return cls(
            name=network.name,
            rule=Rule.of(network.rule),
            rule_in_force=Rule.of(network.rule_in_force),
            neurons=Neurons.of(network.neurons),
            shape=tuple(network.shape),
            output_shape=tuple(network.output_shape) or None,
            pattern_count=network.pattern_count,
            version=network.version,
            symmetric=network.symmetric,
            cropped=network.cropped,
            similarity=Similarity.of(network.similarity) if network.similarity else None,
        )


@dataclass(frozen=True, repr=False)
class Names(Brief):
    """What the neurons stand for, such as a table's columns. Either list may be empty."""

    neurons: Sequence[str] = ()
    outputs: Sequence[str] = ()

    @classmethod
    def read(cls, names: pb.Names) -> Self:
        return cls(list(names.neurons), list(names.outputs))


@dataclass(frozen=True, repr=False)
class Report(Brief):
    """A network after a change."""

    network: Network
    unstable: list[str]
    """The labels of all its patterns that do not hold."""

    @classmethod
    def read(cls, responses: Sequence[pb.StoreResponse | pb.ForgetResponse | pb.RetrainResponse]) -> Self:
        return cls(Network.read(responses[0].network), list(responses[0].unstable))


@dataclass(frozen=True, eq=False, repr=False)
class Stored(Brief):
    """A network's patterns in the order stored, with all that it takes to store them again."""

    patterns: Array
    labels: list[str]
    outputs: Array | None
    thresholds: Thresholds | None
    """The thresholds that were given to `store`."""
    names: Names
    network: Network
    """The whole network, even where these are only some of its patterns."""
    counts: Array
    """How often each pattern was repeated under its label."""
    metadata: list[dict[str, Any] | None]
    unstable: list[str]
    """The labels of those of these patterns that do not hold."""
    next_label: int
    """The number that the next pattern without a label will get."""

    @classmethod
    def read(cls, parts: Sequence[pb.ReadPatternsResponse]) -> Self:
        first = parts[0]
        return cls(
            patterns=unpack_all([part.patterns for part in parts]),
            labels=[label for part in parts for label in part.labels],
            outputs=unpack_all([part.outputs for part in parts]) if first.HasField("outputs") else None,
            thresholds=_thresholds(first) if first.thresholds else None,
            names=Names.read(first.names),
            network=Network.read(first.network),
            counts=np.concatenate(
                [np.array(part.counts or [1] * len(part.labels), np.int64) for part in parts]
            ),
            metadata=[
                json.loads(text) if text else None
                for part in parts
                for text in part.metadata or [""] * len(part.labels)
            ],
            unstable=[label for part in parts for label in part.unstable],
            next_label=first.next_label,
        )

    def __len__(self) -> int:
        return len(self.patterns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.patterns.astype(dtype or self.patterns.dtype, copy=bool(copy))


@dataclass(frozen=True, eq=False, repr=False)
class Weights(Brief):
    """The weights and thresholds in force."""

    rule: Rule
    matrix: Array
    """N×N; for pairs, outputs by inputs; for `dense`, the patterns as rows of -1 and +1, or as they are."""
    thresholds: Thresholds
    backward: Array | None
    """For pairs with weights: inputs by outputs."""

    @classmethod
    def read(cls, parts: Sequence[pb.GetWeightsResponse]) -> Self:
        backward = [part.backward for part in parts if part.HasField("backward")]
        return cls(
            rule=Rule.of(parts[0].rule),
            matrix=_matrix([part.matrix for part in parts if part.HasField("matrix")]),
            thresholds=_thresholds(parts[0]),
            backward=_matrix(backward) if backward else None,
        )


def _thresholds(message: pb.ReadPatternsResponse | pb.GetWeightsResponse) -> Thresholds:
    inputs = np.array(message.thresholds)
    return (inputs, np.array(message.output_thresholds)) if message.output_thresholds else inputs


def _matrix(parts: Sequence[pb.Matrix]) -> Array:
    matrix = np.empty((parts[0].rows, parts[0].columns))
    rest = matrix.reshape(-1)
    for part in parts:
        values = np.frombuffer(part.packed, "<f8")
        rest[: len(values)] = values
        rest = rest[len(values) :]
    return matrix


@dataclass(frozen=True)
class Couple:
    """Two stored patterns, by label, and their distance as a `Neighbour` has it."""

    first: str
    second: str
    distance: float


@dataclass(frozen=True, repr=False)
class Evaluation(Brief):
    """How well a network recalls. The first five lists have an entry for each level of noise."""

    network: Network
    noise: list[float]
    """Shares of flipped neurons."""
    recall: list[float]
    """Shares of probes that came back exactly; for pairs, with the right output."""
    optimum: list[float]
    """Shares that choosing the nearest pattern gets right."""
    erased_recall: list[float]
    """As `recall`, when a block of that share of the neurons is turned off instead."""
    erased_optimum: list[float]
    strangers_familiar: float | None
    """The share of patterns that, each left out and used as a probe, are still called familiar."""
    strangers_labelled: float | None
    """The share of those that still get a label. Both are None if there are too few patterns."""
    max_distance: float | None
    """A value to try for the recall option of that name."""
    near_duplicates: list[Couple]
    conflicts: list[Couple]
    """Pairs with one input and different outputs."""
    suggestion: Rule | None
    """A rule to try, if the present one is overloaded."""

    def _repr_html_(self) -> str:
        return notebook.evaluation_html(self)

    @classmethod
    def read(cls, responses: Sequence[pb.EvaluateResponse]) -> Self:
        [response] = responses

        def optional(name: Any) -> Any:
            return getattr(response, name) if response.HasField(name) else None

        real, max_distance = response.network.neurons == pb.NEURONS_REAL, optional("max_distance")

        def couple(pair: pb.EvaluateResponse.Couple) -> Couple:
            return Couple(pair.first, pair.second, pair.real_distance if real else pair.distance)

        return cls(
            network=Network.read(response.network),
            noise=[level.noise for level in response.levels],
            recall=[level.recall for level in response.levels],
            optimum=[level.optimum for level in response.levels],
            erased_recall=[level.erased_recall for level in response.levels],
            erased_optimum=[level.erased_optimum for level in response.levels],
            strangers_familiar=optional("strangers_familiar"),
            strangers_labelled=optional("strangers_labelled"),
            max_distance=max_distance if real or max_distance is None else int(max_distance),
            near_duplicates=list(map(couple, response.near_duplicates)),
            conflicts=list(map(couple, response.conflicts)),
            suggestion=Rule.of(response.suggestion) if response.suggestion else None,
        )


@dataclass(frozen=True, repr=False)
class JobStatus(Brief):
    """Where a job stands."""

    state: JobState
    done: int
    """Probes answered so far. A solve counts in small parts of its time or its runs."""
    total: int
    error: str | None
    id: str = field(default="", compare=False)
    network: str = field(default="", compare=False)
    """The name of the network that it runs on."""
    submitted: datetime | None = field(default=None, compare=False)
    result_bytes: int = field(default=0, compare=False)
    """How much of Redis its results take."""
    best_value: float | None = field(default=None, compare=False)
    """For a solve: the best value so far."""

    @property
    def progress(self) -> float:
        """The share of the work that is done, from 0 to 1."""
        return self.done / self.total if self.total else float(self.state == JobState.DONE)

    @classmethod
    def read(cls, job: pb.Job) -> Self:
        return cls(
            state=JobState.of(job.state),
            done=job.done,
            total=job.total,
            error=job.error or None,
            id=job.id,
            network=job.network,
            submitted=datetime.fromtimestamp(job.submitted, UTC) if job.submitted else None,
            result_bytes=job.result_bytes,
            best_value=job.best_value if job.HasField("best_value") else None,
        )
