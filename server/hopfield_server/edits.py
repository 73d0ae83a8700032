"""The changes to a network. Each makes the next version from the current one, and may be run again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, InvalidArgument, Neurons, NotFound, Rule, limits
from hopfield.wire.errors import quoted
from hopfield_core import MODELS, Learnt, Stop, from_weights, learn
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.deduplicate import labelled, new_rows
from hopfield_server.uploads import PatternUpload, WeightUpload
from hopfield_storage.networks.table import PatternTable
from hopfield_storage.networks.versions import Draft, Version, no_such_network

Thresholds = NDArray[np.float64] | None


class Editor:
    """One request's edits to the network `name`."""

    def __init__(self, backend: Backend, name: str) -> None:
        self.name = name
        self.stop = Stop()
        self._networks = backend.networks
        self._cache = backend.cache
        self._max_bytes = backend.settings.max_weight_bytes
        self._unstable: dict[str, list[str]] = {}

    def store(self, base: Version | None, upload: PatternUpload) -> Draft | Version:
        self._check_new(base, upload.header)
        draft = Draft.after(base)
        if base is None:
            thresholds = upload.thresholds
            self._found(draft, upload)
            table = PatternTable.empty(upload.patterns.width, upload.outputs.width)
        else:
            thresholds = self._networks.read_thresholds(self._with_patterns(base))
            _check_addition(base, thresholds, upload)
            if upload.header.names.ByteSize() and upload.header.names != self._networks.read_names(base):
                raise InvalidArgument(
                    "the network's neurons have other names, or another order: arrange the patterns as "
                    "its names are, and leave the names out"
                )
            table = self._cache.table(base)

        rows = new_rows(table, upload.rows())
        if base and not rows:
            return base
        record = draft.record
        limits.PATTERNS.check(len(table) + len(rows))
        rows, record.next_label = labelled(rows, record.next_label)
        record.spelling = record.spelling or upload.patterns.spelling
        record.output_spelling = record.output_spelling or upload.outputs.spelling
        table = table.extended(rows, draft)
        limits.NETWORK_BYTES.check(sum(chunk.size for chunk in record.segments))
        return self._learn(draft, table, thresholds)

    def forget(self, base: Version | None, labels: Sequence[str]) -> Draft:
        base = self._with_patterns(base)
        rows = self._cache.table(base).rows()
        unwanted = set(labels)
        if unknown := unwanted.difference(rows.labels):
            raise NotFound(
                f"no pattern has the label {quoted(min(unknown))}: look it up in the stored patterns. "
                "Nothing was forgotten"
            )
        kept = rows.select(np.flatnonzero([label not in unwanted for label in rows.labels]))
        draft = Draft.after(base)
        table = PatternTable.empty(base.width, base.output_width).extended(kept, draft)
        return self._learn(draft, table, self._networks.read_thresholds(base))

    def retrain(self, base: Version | None, rule: pb.Rule.ValueType) -> Draft | Version:
        base = self._with_patterns(base)
        if rule == base.record.network.rule:
            return base
        thresholds = self._networks.read_thresholds(base)
        _check_rule(Rule.of(rule), paired=bool(base.output_width), thresholds=thresholds)
        draft = Draft.after(base)
        draft.record.network.rule = rule
        return self._learn(draft, self._cache.table(base), thresholds)

    def set_weights(self, base: Version | None, upload: WeightUpload) -> Draft:
        self._check_new(base, upload.header)
        if base and base.network.rule != Rule.GIVEN:
            raise Conflict(
                f"network {quoted(self.name)} holds patterns, which given weights would wipe out: "
                "use another name, or delete it first"
            )
        draft = Draft.after(base)
        network = draft.record.network
        network.name = self.name
        network.rule = pb.RULE_GIVEN
        network.neurons = upload.header.neurons or network.neurons or pb.NEURONS_BIPOLAR
        network.shape[:] = [len(upload.matrix)]
        _set_weights(draft, from_weights(upload.matrix, upload.thresholds))
        return draft

    def delete(self, base: Version | None) -> None:
        if base is None:
            raise no_such_network(self.name)

    def unstable(self, version: Version) -> list[str]:
        """The labels of the patterns that do not hold."""
        if version.record.id in self._unstable or not version.record.unstable.chunks:
            return self._unstable.get(version.record.id, [])
        indices = self._networks.read_array(version, version.record.unstable)
        return list(map(self._cache.table(version).label, indices.tolist()))

    def _found(self, draft: Draft, upload: PatternUpload) -> None:
        rule = upload.header.rule or pb.RULE_AUTO
        _check_rule(Rule.of(rule), paired=bool(upload.outputs.shape), thresholds=upload.thresholds)
        if upload.header.cropped and len(upload.patterns.shape) != 2:
            raise InvalidArgument(
                f"only pictures can be cropped, and these patterns have shape {upload.patterns.shape}: "
                "give each two axes, or leave cropped out"
            )
        draft.record.network.MergeFrom(
            pb.Network(
                name=self.name,
                rule=rule,
                neurons=upload.header.neurons or pb.NEURONS_BIPOLAR,
                shape=upload.patterns.shape,
                output_shape=upload.outputs.shape,
                cropped=upload.header.cropped,
            )
        )
        if upload.thresholds is not None:
            draft.record.thresholds.CopyFrom(draft.array(upload.thresholds))
        if names := upload.header.names.SerializeToString():
            draft.record.names.CopyFrom(draft.array(np.frombuffer(names, np.uint8)))

    def _check_new(self, base: Version | None, request: pb.StoreRequest | pb.SetWeightsRequest) -> None:
        if base and request.must_be_new:
            raise Conflict(
                f"there is already a network {quoted(self.name)}: use another name, or delete it first"
            )

    def _with_patterns(self, base: Version | None) -> Version:
        if base is None:
            raise no_such_network(self.name)
        if base.network.rule == Rule.GIVEN:
            raise Conflict(
                f"network {quoted(self.name)} has given weights, and so no patterns: "
                "use another name, or delete it first"
            )
        return base

    def _learn(self, draft: Draft, table: PatternTable, thresholds: Thresholds) -> Draft:
        record = draft.record
        rule = Rule.of(record.network.rule)
        if table:
            learnt = learn(
                rule.value,
                table.patterns,
                table.outputs,
                binary=record.network.neurons == pb.NEURONS_BINARY,
                thresholds=thresholds,
                max_bytes=self._max_bytes,
                stop=self.stop,
            )
        else:
            learnt = Learnt(rule=rule.value, arrays={}, unstable=np.empty(0, np.int64), symmetric=True)
        _set_weights(draft, learnt)
        self._unstable[record.id] = list(map(table.label, learnt.unstable.tolist()))
        self._cache.put(draft.version(), table)
        return draft


def _set_weights(draft: Draft, learnt: Learnt) -> None:
    record = draft.record
    record.network.rule_in_force = Rule.number(learnt.rule)
    record.network.symmetric = learnt.symmetric
    record.unstable.CopyFrom(draft.array(learnt.unstable))
    record.weights.clear()
    for key, values in learnt.arrays.items():
        record.weights[key].CopyFrom(draft.array(values))


def _check_rule(rule: Rule, *, paired: bool, thresholds: Thresholds) -> None:
    if rule == Rule.GIVEN:
        raise InvalidArgument("'given' is not a rule that learns: choose another, or call set_weights")
    if paired and not MODELS[rule].takes_pairs:
        choices = [name for name, model in MODELS.items() if model.takes_pairs]
        raise InvalidArgument(f"rule {rule!r} does not take pairs: use one of {', '.join(choices)}")
    if thresholds is not None:
        checks.has_fields(rule, "thresholds", instead="hebb" if paired else "ridge")


def _check_addition(base: Version, thresholds: Thresholds, upload: PatternUpload) -> None:
    network, header = base.network, upload.header
    checks.fit(upload.patterns.shape, network.shape, "patterns", "those in the network")
    if bool(upload.outputs.shape) != bool(network.output_shape):
        holds = "pairs: give outputs too" if network.output_shape else "no pairs: drop the outputs"
        raise InvalidArgument(f"the network holds {holds}, or use another name")
    if network.output_shape:
        checks.fit(upload.outputs.shape, network.output_shape, "outputs", "those in the network")
    if header.rule and Rule.of(header.rule) != network.rule:
        raise InvalidArgument(
            f"the network's rule is {network.rule!r}, not {Rule.of(header.rule)!r}: "
            "leave the rule out, or retrain the network first"
        )
    if header.neurons and Neurons.of(header.neurons) != network.neurons:
        raise InvalidArgument(
            f"the network's neurons are {network.neurons}: leave them out, or use another name"
        )
    if header.HasField("cropped") and header.cropped != network.cropped:
        raise InvalidArgument(
            f"the network's pictures are {'' if network.cropped else 'not '}cropped: "
            "treat these alike, or use another name"
        )
    if upload.thresholds is not None:
        _check_rule(network.rule, paired=bool(network.output_shape), thresholds=upload.thresholds)
        if np.any(upload.thresholds != (0 if thresholds is None else thresholds)):
            raise InvalidArgument("the network has other thresholds: leave them out, or use another name")
