"""The changes to a network. Each makes the next version from the current one, and may be run again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, InvalidArgument, Neurons, NotFound, Rule, limits
from hopfield.wire.errors import quoted
from hopfield_core import MODELS, Learnt, from_weights, learn
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.deduplicate import labelled, new_rows
from hopfield_server.edit_resources import EditResources
from hopfield_server.uploads import PatternUpload, WeightUpload, working_bytes
from hopfield_storage.networks.table import LabelledRows, PatternTable
from hopfield_storage.networks.versions import Draft, Version, no_such_network

Thresholds = NDArray[np.float64] | None


class Editor:
    """One request's edits to the network `name`."""

    def __init__(self, backend: Backend, name: str, resources: EditResources) -> None:
        self.name = name
        self._resources = resources
        self._networks = backend.networks
        self._cache = backend.cache
        self._max_bytes = backend.settings.max_weight_bytes
        self._unstable: dict[str, list[str]] = {}

    def store(self, base: Version | None, upload: PatternUpload) -> Draft | Version:
        self._check_new(base, upload.header)
        draft = Draft.after(base)
        if base is None:
            thresholds, names = upload.thresholds, upload.names
            self._describe_new_network(draft, upload)
            table = PatternTable.empty(upload.patterns.width, upload.outputs.width)
        else:
            thresholds = self._networks.read_thresholds(self._that_learns(base))
            _check_addition(base, thresholds, upload)
            names = self._names_for_addition(base, upload)
            table = self._table(base)

        rows = new_rows(table, upload.rows(names))
        if base and not rows:
            return base
        return self._learn(draft, _with_rows(table, rows, upload, draft), thresholds)

    def forget(self, base: Version | None, labels: Sequence[str]) -> Draft:
        base = self._that_learns(base)
        self._resources.admit(working_bytes(base.pattern_count, base.segment_bytes))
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
        base = self._that_learns(base)
        if rule == base.network.rule:
            return base
        thresholds = self._networks.read_thresholds(base)
        _check_rule(Rule.of(rule), paired=bool(base.output_width), thresholds=thresholds)
        draft = Draft.after(base)
        draft.record.network.rule = rule
        return self._learn(draft, self._table(base), thresholds)

    def set_weights(self, base: Version | None, upload: WeightUpload) -> Draft:
        self._check_new(base, upload.header)
        if base and base.model.learns:
            raise Conflict(
                f"network {quoted(self.name)} holds patterns, which given weights would wipe out: "
                "use another name, or delete it first"
            )
        references, size = upload.references, len(upload.matrix)
        draft = Draft.replacing(base)
        network = draft.record.network
        network.name = self.name
        network.rule = pb.RULE_GIVEN
        network.neurons = upload.header.neurons or (base.network.neurons if base else pb.NEURONS_BIPOLAR)
        _set_neurons(
            draft, references.patterns.shape if references else (size,), upload.names, upload.header.cropped
        )
        if references:
            table = PatternTable.empty(size, 0)
            _with_rows(table, new_rows(table, references.rows(upload.names)), references, draft)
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

    def _describe_new_network(self, draft: Draft, upload: PatternUpload) -> None:
        header, network = upload.header, draft.record.network
        network.name = self.name
        network.rule = header.rule or pb.RULE_AUTO
        network.neurons = header.neurons or pb.NEURONS_BIPOLAR
        network.output_shape.extend(upload.outputs.shape)
        _check_rule(Rule.of(network.rule), paired=bool(upload.outputs.shape), thresholds=upload.thresholds)
        _set_neurons(draft, upload.patterns.shape, upload.names, header.cropped)
        if upload.thresholds is not None:
            draft.record.thresholds.CopyFrom(draft.array(upload.thresholds))

    def _names_for_addition(self, base: Version, upload: PatternUpload) -> pb.Names:
        """The network's names, if the upload has any to match them with."""
        if not upload.names.ByteSize():
            return upload.names
        names = self._networks.read_names(base)
        if upload.header.names.ByteSize() and upload.header.names != names:
            raise InvalidArgument(
                "the network's neurons have other names, or another order: arrange the patterns as "
                "its names are, and leave the names out"
            )
        return names

    def _check_new(self, base: Version | None, request: pb.StoreRequest | pb.SetWeightsRequest) -> None:
        if base and request.must_be_new:
            raise Conflict(
                f"there is already a network {quoted(self.name)}: use another name, or delete it first"
            )

    def _that_learns(self, base: Version | None) -> Version:
        if base is None:
            raise no_such_network(self.name)
        if not base.model.learns:
            raise Conflict(
                f"network {quoted(self.name)} has given weights, which learn nothing: "
                "call set_weights again, use another name, or delete it first"
            )
        return base

    def _table(self, version: Version) -> PatternTable:
        if missing := self._cache.missing_table_bytes(version):
            patterns = version.pattern_count * missing // version.segment_bytes
            self._resources.admit(working_bytes(patterns, missing))
        return self._cache.table(version)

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
                stop=self._resources.stop,
                admit=self._resources.admit,
            )
        else:
            learnt = Learnt(rule=rule.value, arrays={}, unstable=np.empty(0, np.int64), symmetric=True)
        _set_weights(draft, learnt)
        self._unstable[record.id] = list(map(table.label, learnt.unstable.tolist()))
        self._cache.put(draft.version(), table)
        return draft


def _set_neurons(draft: Draft, shape: tuple[int, ...], names: pb.Names, cropped: bool) -> None:
    if cropped and len(shape) != 2:
        raise InvalidArgument(
            f"only pictures can be cropped, and these patterns have shape {shape}: "
            "give each two axes, or leave cropped out"
        )
    draft.record.network.shape.extend(shape)
    draft.record.network.cropped = cropped
    if serialised := names.SerializeToString():
        draft.record.names.CopyFrom(draft.array(np.frombuffer(serialised, np.uint8)))


def _with_rows(table: PatternTable, rows: LabelledRows, upload: PatternUpload, draft: Draft) -> PatternTable:
    """Adds the new rows of an upload to the table and to the draft."""
    record = draft.record
    limits.PATTERNS.check(len(table) + len(rows))
    rows, record.next_label = labelled(rows, record.next_label)
    record.spelling = record.spelling or upload.patterns.spelling
    record.output_spelling = record.output_spelling or upload.outputs.spelling
    table = table.extended(rows, draft)
    limits.NETWORK_BYTES.check(sum(chunk.size for chunk in record.segments))
    return table


def _set_weights(draft: Draft, learnt: Learnt) -> None:
    record = draft.record
    record.network.rule_in_force = Rule.number(learnt.rule)
    record.network.symmetric = learnt.symmetric
    record.unstable.CopyFrom(draft.array(learnt.unstable))
    record.weights.clear()
    for key, values in learnt.arrays.items():
        record.weights[key].CopyFrom(draft.array(values))


def _check_rule(rule: Rule, *, paired: bool, thresholds: Thresholds) -> None:
    if not MODELS[rule].learns:
        raise InvalidArgument(f"{rule!r} is not a rule that learns: choose another, or call set_weights")
    if paired and not MODELS[rule].takes_pairs:
        others = ", ".join(each for each in Rule if MODELS[each].takes_pairs)
        raise InvalidArgument(f"rule {rule!r} does not take pairs: use one of {others}")
    if thresholds is not None:
        checks.has_fields(rule, "thresholds", instead="hebb" if paired else "ridge")


def _check_addition(base: Version, thresholds: Thresholds, upload: PatternUpload) -> None:
    network, header = base.network, upload.header
    checks.fit(upload.patterns.shape, base.shape, "patterns", "those in the network")
    if bool(upload.outputs.shape) != bool(network.output_shape):
        holds = "pairs: give outputs too" if network.output_shape else "no pairs: drop the outputs"
        raise InvalidArgument(f"the network holds {holds}, or use another name")
    if network.output_shape:
        checks.fit(upload.outputs.shape, base.output_shape, "outputs", "those in the network")
    if header.rule and header.rule != network.rule:
        raise InvalidArgument(
            f"the network's rule is {base.rule!r}, not {Rule.of(header.rule)!r}: "
            "leave the rule out, or retrain the network first"
        )
    if header.neurons and header.neurons != network.neurons:
        raise InvalidArgument(
            f"the network's neurons are {Neurons.of(network.neurons)}: leave them out, or use another name"
        )
    if header.HasField("cropped") and header.cropped != network.cropped:
        raise InvalidArgument(
            f"the network's pictures are {'' if network.cropped else 'not '}cropped: "
            "treat these alike, or use another name"
        )
    if upload.thresholds is not None:
        _check_rule(base.rule, paired=bool(network.output_shape), thresholds=upload.thresholds)
        if np.any(upload.thresholds != (0 if thresholds is None else thresholds)):
            raise InvalidArgument("the network has other thresholds: leave them out, or use another name")
