"""Any run of adds, replaces and forgets leaves what storing the remaining rows afresh would."""

import itertools
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.properties import examples
from tests.samples import signs

KINDS = {
    "dense": {},
    "hebb": {"rule": "hebb"},
    "pairs": {},
    "real": {"neurons": "real"},
    "scaled pairs": {"neurons": "real", "similarity": "scaled"},
}
LABELS = st.sampled_from("abcdefgh")
# A row names one of a few patterns and outputs, so that rows often repeat and collide.
ROWS = st.tuples(st.integers(0, 5), st.integers(0, 1), LABELS, st.none() | st.integers(0, 2))
CHANGES = st.lists(
    st.tuples(st.sampled_from(["add", "replace", "forget"]), st.lists(ROWS, min_size=1, max_size=6)),
    min_size=6,
    max_size=14,
)
# Rows that stay, so that removals gather for a while before each compaction.
BALLAST = 16


class Catalogue:
    """The same changes to a network, and to a dict from (pattern, output, label) to (count, note)."""

    def __init__(self, client, kind):
        rng = np.random.default_rng(7)
        self.client, self.options, self.paired = client, KINDS[kind], "pairs" in kind
        draw = rng.normal if "neurons" in self.options else lambda size: signs(rng, *size)
        self.patterns, self.outputs = draw(size=(6 + BALLAST, 71)), draw(size=(2, 9))
        self.name, self.rows = f"test-{uuid.uuid4().hex}", {}
        self.change("add", [(6 + index, 0, f"ballast {index}", index) for index in range(BALLAST)])

    def store(self, name, rows, **options):
        patterns, outputs, labels, notes = map(list, zip(*rows, strict=True))
        return self.client.store(
            name,
            self.patterns[patterns],
            outputs=self.outputs[outputs] if self.paired else None,
            labels=labels,
            metadata=[None if note is None else {"note": note} for note in notes],
            **self.options | options,
        )

    def change(self, action, rows):
        labels = [label for _, _, label, _ in rows]
        if action != "add":
            self.rows = {key: value for key, value in self.rows.items() if key[2] not in labels}
        if action == "forget":
            return self.client.forget(self.name, labels, missing_ok=True)
        merged = {}
        for pattern, output, label, note in rows:
            count, earlier = merged.get(key := (pattern, output * self.paired, label), (0, None))
            merged[key] = count + 1, earlier if note is None else note
        for key, (count, note) in merged.items():
            old = self.rows.get(key, (0, None))
            if (new := (max(count, old[0]), old[1] if note is None else note)) != old:
                self.rows.pop(key, None)
                self.rows[key] = new
        return self.store(self.name, rows, replace=action == "replace")

    def seen(self, name):
        probes = self.patterns * np.where(np.arange(71) % 9, 1, -1)
        stored, batch = self.client.patterns(name), self.client.recall_batch(name, probes, top=5)
        page, some = (
            self.client.patterns(name, start=14, count=5),
            self.client.patterns(name, labels=["a", "b"]),
        )
        return [
            [result.to_dict() for result in batch],
            *(
                (each.patterns.tolist(), np.ravel(each.outputs).tolist(), each.counts.tolist())
                for each in (stored, page, some)
            ),
            *((each.labels, each.metadata, each.unstable) for each in (stored, page, some)),
        ]


@pytest.mark.parametrize("kind", KINDS)
@examples(10)
@given(CHANGES)
def test_changes_equal_storing_the_remainder_afresh(service, kind, changes):
    with service.client() as client:
        catalogue = Catalogue(client, kind)
        for action, rows in changes:
            report = catalogue.change(action, rows)
            # The workers then reach the last version by steps, and not by loading it whole.
            client.recall(catalogue.name, catalogue.patterns[0])
        remainder = [(*key, note) for key, (count, note) in catalogue.rows.items() for _ in range(count)]
        fresh = f"{catalogue.name}-fresh"
        assert catalogue.store(fresh, remainder).unstable == report.unstable
        assert catalogue.seen(catalogue.name) == catalogue.seen(fresh)
        for name in (catalogue.name, fresh):
            client.delete(name)


@pytest.mark.parametrize("neurons", ["bipolar", "real"])
def test_recalls_never_see_a_replaced_label_missing(service, name, rng, neurons):
    """Each version of the item differs from the probe in one neuron, which its metadata names."""
    client, probe, done = service.client(), signs(rng, 128), threading.Event()

    def replace(neuron):
        item = np.where(np.arange(128) == neuron, -probe, probe)
        client.store(name, [item], labels=["item"], metadata=[{"neuron": neuron}], replace=True)

    def recall_until_done():
        seen = set()
        for count in itertools.cycle([1, 300]):
            result = client.recall_batch(name, [probe] * count)[-1]
            assert [each.label for each in result.nearest].count("item") == 1
            assert (result.label, np.flatnonzero(result.state != probe)) == (
                "item",
                [result.metadata["neuron"]],
            )
            seen.add(result.metadata["neuron"])
            if done.is_set():
                break
        return seen

    client.store(name, signs(rng, 70, 128), neurons=neurons)
    replace(0)
    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(recall_until_done) for _ in range(2)]
        try:
            for neuron in range(1, 60):
                replace(neuron)
                client.store(name, signs(rng, 1, 128), labels=["passing"])
                client.forget(name, "passing")
        finally:
            done.set()
        assert all(len(reader.result()) > 1 for reader in readers)
