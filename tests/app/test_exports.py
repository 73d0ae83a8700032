"""`export` and `import`."""

import json
from pathlib import Path

import numpy as np
import pytest

from hopfield import Names
from tests.app.conftest import written
from tests.samples import signs

FORMAT_1 = Path(__file__).parent / "data" / "format-1.hopfield"
FORMAT_2 = FORMAT_1.with_name("format-2.hopfield")


def same(first, second):
    if isinstance(first, np.ndarray):
        return first.dtype == second.dtype and np.array_equal(first, second)
    if isinstance(first, tuple):
        return all(map(same, first, second))
    return first == second


def copy_of(command, name):
    assert command("export", name, "file").code == 0
    assert command("import", f"{name}-copy", "file").code == 0
    return f"{name}-copy"


def check_recalls_alike(memory, name, copy, probes):
    for first, second in zip(
        memory.recall_batch(name, probes), memory.recall_batch(copy, probes), strict=True
    ):
        assert all(same(value, getattr(second, key)) for key, value in vars(first).items())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "hebb", "neurons": "binary", "thresholds": np.linspace(-1, 1, 35)},
        {"rule": "storkey"},
        {"rule": "ridge"},
        {"rule": "logistic"},
        {"outputs": np.eye(5, dtype=bool)},
        {"outputs": np.eye(5), "rule": "pseudo_inverse", "thresholds": (np.full(35, 0.1), np.full(5, 0.2))},
    ],
)
@pytest.mark.parametrize("spell", [lambda on: on, lambda on: on * 1, lambda on: on * 2 - 1])
def test_copies_are_exact(command, memory, name, rng, options, spell):
    memory.store(name, spell(signs(rng, 5, 5, 7) > 0), labels=["a", "a", "", "\0é\n", "gone"], **options)
    memory.forget(name, "gone")
    copy = copy_of(command, name)
    original, copied = memory.patterns(name), memory.patterns(copy)
    for field in ("patterns", "labels", "outputs", "thresholds"):
        assert same(getattr(original, field), getattr(copied, field))
    assert vars(copied.network) == vars(original.network) | {"name": copy, "version": 1}
    check_recalls_alike(memory, name, copy, signs(rng, 20, 5, 7))


def test_a_copy_reuses_no_default_label(command, memory, name, rng):
    memory.store(name, signs(rng, 3, 30))
    memory.forget(name, ["1", "2"])
    memory.store(copy := copy_of(command, name), signs(rng, 1, 30))
    assert memory.patterns(copy).labels == ["0", "3"]


def test_a_copy_of_given_weights_keeps_the_counts_of_its_patterns(command, memory, name):
    memory.set_weights(name, np.eye(2), patterns=[[0, 1], [1, 0], [1, 0]], labels=["a", "b", "b"])
    assert memory.patterns(copy_of(command, name)).counts.tolist() == [1, 2]


@pytest.mark.parametrize("scale", [1, 0.1])
def test_given_weights_are_copied_exactly(command, memory, name, rng, scale):
    weights, thresholds = scale * rng.integers(-3, 4, (9, 9)), scale * rng.integers(-1, 2, 9)
    memory.set_weights(name, weights, thresholds=thresholds, neurons="binary")
    check_recalls_alike(memory, name, copy_of(command, name), signs(rng, 50, 9))


@pytest.mark.parametrize("weights", [None, np.eye(6)], ids=["learnt", "given"])
def test_copies_keep_cropping_and_reference_patterns(command, memory, name, rng, weights):
    pictures = np.eye(6, dtype=np.int8)[:2].reshape(2, 2, 3)
    options = {"labels": ["a", "b"], "cropped": True, "names": Names(list("uvwxyz"))}
    if weights is None:
        memory.store(name, pictures, **options)
    else:
        memory.set_weights(name, weights, patterns=pictures, **options)
    copy = copy_of(command, name)
    stored = memory.patterns(copy)
    assert (stored.patterns.tolist(), stored.labels) == (pictures.tolist(), ["a", "b"])
    assert (stored.network.cropped, stored.names.neurons) == (True, list("uvwxyz"))
    assert stored.network.rule == memory.describe(name).rule
    check_recalls_alike(memory, name, copy, signs(rng, 20, 2, 3))


def test_given_weights_of_format_1_stay_readable(command, memory, name):
    manifest = json.dumps({"format": 1, "rule": "given", "neurons": "bipolar"}).encode()
    np.savez("old.npz", hopfield=np.frombuffer(manifest, np.uint8), weights=[[0, 2.5], [-1, 0]])
    assert command("import", name, "old.npz").code == 0
    assert memory.get_weights(name).matrix.tolist() == [[0, 2.5], [-1, 0]]


def test_an_emptied_network_is_copied(command, memory, name):
    memory.store(name, [[[1, 0], [0, 1]]], outputs=[[1]], rule="hebb")
    memory.forget(name, "0")
    copied = memory.describe(copy_of(command, name))
    assert (copied.pattern_count, copied.shape, copied.output_shape, copied.rule) == (0, (2, 2), (1,), "hebb")


def test_format_1_stays_readable(command, memory, name):
    network = command("import", name, FORMAT_1, "--json").json["network"]
    stored = memory.patterns(name)
    assert (network["rule"], network["neurons"], stored.labels) == ("hebb", "binary", ["left", "rosé"])
    assert stored.patterns.tolist() == [[[1, -1, -1], [1, -1, -1]], [[-1, -1, 1], [-1, 1, 1]]]
    assert stored.outputs.tolist() == [[True, False], [False, True]]
    assert [each.tolist() for each in stored.thresholds] == [[0, 0.5, 0, 0, 0, -1], [0.25, 0]]


def test_format_1_goes_on_taking_changes(command, memory, name):
    assert command("import", name, FORMAT_1).code == 0
    new = {"labels": ["left"], "outputs": [[True, True]], "metadata": [{"new": True}]}
    memory.store(name, [[[1, 1, 1], [-1, -1, -1]]], replace=True, **new)
    copied = memory.patterns(copy_of(command, name))
    assert (copied.labels, copied.metadata) == (["rosé", "left"], [None, {"new": True}])


def test_format_2_stays_readable(command, memory, name):
    network = command("import", name, FORMAT_2, "--json").json["network"]
    stored = memory.patterns(name)
    assert (network["neurons"], network["similarity"]) == ("real", "cosine")
    assert (stored.labels, stored.counts.tolist()) == (["fig", "figuier", "yew"], [3, 1, 1])
    assert same(stored.patterns, np.float32([[5.1, 0, 1], [5.1, 0, 1], [-0.25, 1, 0]]))
    assert same(stored.outputs, np.float32([[1e-3], [1e-3], [2e30]]))
    assert stored.metadata == [{"sizes": [1, 2.5], "né": None}, None, {}]
    assert (stored.names.neurons, stored.names.outputs) == (["height", "soil=clay", "soil=sand"], ["mass"])


@pytest.mark.parametrize("options", [{}, {"rule": "hebb"}, {"neurons": "real", "similarity": "scaled"}])
@pytest.mark.parametrize("rows", [[0, 0, 0, 1, 2, 2], []], ids=["full", "empty"])
def test_catalogues_are_copied_whole(command, memory, name, rng, options, rows):
    values = rng.normal(size=(23, 5, 7)) if "neurons" in options else signs(rng, 23, 5, 7)
    labels, metadata = ["a", "a", "b", "c", "d", "d"], [{"n": 1}] * 2 + [None, {"é": [None]}, {}, {}]
    memory.store(name, values[rows], labels=labels[: len(rows)], metadata=metadata[: len(rows)], **options)
    copy = copy_of(command, name)
    original, copied = memory.patterns(name), memory.patterns(copy)
    assert copied.counts.tolist() == ([2, 1, 1, 2] if rows else [])
    for field in ("patterns", "labels", "counts", "metadata"):
        assert same(getattr(original, field), getattr(copied, field))
    assert vars(copied.network) == vars(original.network) | {"name": copy}
    check_recalls_alike(memory, name, copy, values)


def test_import_leaves_an_existing_network_alone(command, memory, shapes):
    command("import", shapes, FORMAT_1).failed(5, "already a network")
    assert memory.describe(shapes).version == 1


def test_other_files_are_refused(command, name):
    with np.load(FORMAT_1) as archive:
        members = dict(archive)
    manifest = json.loads(members.pop("hopfield").tobytes())
    for change, reason in [({"format": 3}, "upgrade"), ({"patterns": {"shape": [99]}}, "damaged")]:
        np.savez(
            "odd.npz", hopfield=np.frombuffer(json.dumps(manifest | change).encode(), np.uint8), **members
        )
        command("import", name, "odd.npz").failed(3, reason)
    Path("cut").write_bytes(FORMAT_1.read_bytes()[:500])
    for file in ("cut", written("table.csv", "1,0\n")):
        command("import", name, file).failed(3, "not a whole file")
    command("show", name).failed(4)
