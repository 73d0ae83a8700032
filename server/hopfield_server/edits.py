"""The changes to a network. Each makes the next version from the current one, and may be run again."""

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, InvalidArgument, NotFound, Rule, limits
from hopfield.wire.errors import quoted
from hopfield_core import Learnt, from_weights, learn
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.deduplicate import Deduplicator
from hopfield_server.edit_checks import Thresholds, check_addition, check_rule
from hopfield_server.edit_resources import EditResources
from hopfield_server.uploads import PatternUpload, WeightUpload, loading_bytes, working_bytes
from hopfield_storage.networks.changes import TableChange
from hopfield_storage.networks.rows import NO_POSITIONS, RowLayout
from hopfield_storage.networks.table import PatternTable
from hopfield_storage.networks.versions import Draft, Version, no_such_network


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
            real = upload.header.neurons == pb.NEURONS_REAL
            table = PatternTable.empty(RowLayout(upload.patterns.width, upload.outputs.width, real))
        else:
            thresholds = self._networks.read_thresholds(self._that_learns(base))
            check_addition(base, thresholds, upload)
            names = self._names_for_addition(base, upload, draft)
            table = self._table(base)

        change = self._addition(base, table, upload, names, draft)
        if base and not change.added:
            return base
        return self._learn(draft, self._write(change, draft), thresholds)

    def forget(self, base: Version | None, request: pb.ForgetRequest) -> Draft | Version:
        base = self._that_learns(base)
        table = self._table(base)
        positions = table.positions_with(request.labels)
        if not request.missing_ok:
            found = {table.label_at(position) for position in positions.tolist()}
            if unknown := set(request.labels) - found:
                raise NotFound(
                    f"no pattern has the label {quoted(min(unknown))}: look it up in the stored patterns, "
                    "or allow unknown labels with missing_ok. Nothing was forgotten"
                )
        if not len(positions):
            return base
        draft = Draft.after(base)
        table = self._write(TableChange(self._networks, base, table, table.no_rows(), positions), draft)
        return self._learn(draft, table, self._networks.read_thresholds(base))

    def retrain(self, base: Version | None, request: pb.RetrainRequest) -> Draft | Version:
        base = self._that_learns(base)
        if request.similarity:
            checks.is_real(base, "similarity")
        rule, similarity = request.rule or base.network.rule, request.similarity or base.network.similarity
        if (rule, similarity) == (base.network.rule, base.network.similarity):
            return base
        thresholds = self._networks.read_thresholds(base)
        draft = Draft.after(base)
        draft.record.network.rule, draft.record.network.similarity = rule, similarity
        check_rule(draft.record.network, thresholds)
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
            table = PatternTable.empty(RowLayout(size, 0, real=False))
            self._write(self._addition(None, table, references, upload.names, draft), draft)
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
        return self._cache.table(version).labels_of(indices.tolist())

    def _describe_new_network(self, draft: Draft, upload: PatternUpload) -> None:
        header, network = upload.header, draft.record.network
        network.name = self.name
        network.rule = header.rule or pb.RULE_AUTO
        network.neurons = header.neurons or pb.NEURONS_BIPOLAR
        network.output_shape.extend(upload.outputs.shape)
        if network.neurons == pb.NEURONS_REAL:
            is_table = header.tabular or header.patterns.names
            network.similarity = header.similarity or (
                pb.SIMILARITY_SCALED if is_table else pb.SIMILARITY_EUCLIDEAN
            )
        elif header.similarity:
            raise InvalidArgument(
                'similarity is for real-valued patterns: drop it, or give neurons="real" too'
            )
        check_rule(network, upload.thresholds)
        _set_neurons(draft, upload.patterns.shape, upload.names, header.cropped)
        if upload.thresholds is not None:
            draft.record.thresholds.CopyFrom(draft.array(upload.thresholds))

    def _names_for_addition(self, base: Version, upload: PatternUpload, draft: Draft) -> pb.Names:
        """The network's names, if the upload has any to match them with. An empty one may gain them."""
        if not upload.names.ByteSize():
            return upload.names
        names = self._networks.read_names(base)
        if not (names.ByteSize() or base.network.pattern_count):
            _set_names(draft, upload.names)
            return upload.names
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
        self._resources.admit(loading_bytes(self._cache, version))
        return self._cache.table(version)

    def _addition(
        self, base: Version | None, table: PatternTable, upload: PatternUpload, names: pb.Names, draft: Draft
    ) -> TableChange:
        """The upload's new rows, and the stored rows that they replace."""
        layout, record = table.layout, draft.record
        upload.check_values(real=layout.real)
        self._resources.admit(upload.widening_bytes(layout))
        rows = upload.rows(names, real=layout.real)
        deduplicator, removed = Deduplicator(layout, rows), NO_POSITIONS
        if upload.header.replace:
            removed = table.positions_with(rows.labels)
        elif base:
            removed = deduplicator.match(table, lambda found: table.rows_at(found, self._networks, base))
        added, record.next_label = deduplicator.new_rows(max(record.next_label, upload.header.next_label))
        if added and not layout.real:
            record.spelling = record.spelling or upload.patterns.spelling
            record.output_spelling = record.output_spelling or upload.outputs.spelling
        change = TableChange(self._networks, base, table, added, removed)
        limits.PATTERNS.check(change.pattern_count)
        limits.NETWORK_BYTES.check(change.live_bytes)
        return change

    def _write(self, change: TableChange, draft: Draft) -> PatternTable:
        if change.compacts:
            self._resources.admit(working_bytes(change.pattern_count, change.live_bytes))
        return change.write(draft, self._resources.stop)

    def _learn(self, draft: Draft, table: PatternTable, thresholds: Thresholds) -> Draft:
        record = draft.record
        learnt = learn(
            Rule.of(record.network.rule).value,
            table.patterns,
            table.outputs,
            binary=record.network.neurons == pb.NEURONS_BINARY,
            thresholds=thresholds,
            max_bytes=self._max_bytes,
            stop=self._resources.stop,
            admit=self._resources.admit,
        )
        _set_weights(draft, learnt)
        self._unstable[record.id] = table.labels_of(learnt.unstable.tolist())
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
    _set_names(draft, names)


def _set_names(draft: Draft, names: pb.Names) -> None:
    if serialised := names.SerializeToString():
        draft.record.names.CopyFrom(draft.array(np.frombuffer(serialised, np.uint8)))


def _set_weights(draft: Draft, learnt: Learnt) -> None:
    record = draft.record
    record.network.rule_in_force = Rule.number(learnt.rule)
    record.network.symmetric = learnt.symmetric
    record.unstable.CopyFrom(draft.array(learnt.unstable))
    record.weights.clear()
    for key, values in learnt.arrays.items():
        record.weights[key].CopyFrom(draft.array(values))
