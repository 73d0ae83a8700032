"""Data frames are matched to a network by the names of their columns."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import hopfield
from tests.samples import signs

CASES = pd.DataFrame({"fever": [1, 0], "cough": [1, 1], "sneeze": [0, 1]})
SWAPPED = CASES[["sneeze", "cough", "fever"]]
# No permutation of three that undoes itself would notice an order that is applied the wrong way round.
ROTATED = CASES[["cough", "sneeze", "fever"]]


@pytest.fixture
def clinic(client, name):
    client.store(name, CASES, labels=["flu", "cold"], rule="hebb")
    return name


@pytest.mark.parametrize("frame", [SWAPPED, ROTATED, ROTATED.rename(columns=str.upper)])
def test_probes_are_read_by_name_and_answered_in_their_own_order(client, clinic, frame):
    assert client.names(clinic).neurons == ["fever", "cough", "sneeze"]
    for batch in (client.recall_batch(clinic, frame, trace=True), client.submit(clinic, frame).result()):
        assert batch.labels.tolist() == ["flu", "cold"]
        assert np.array_equal(batch.states, frame)
    for probe in (frame.iloc[0], frame.iloc[[0]]):
        assert client.recall(clinic, probe).label == "flu"
    graded = client.recall(clinic, frame.iloc[1], gain=5, trace=True)
    assert np.array_equal(graded.trace.states[0], frame.iloc[1])
    assert np.array_equal(
        np.argsort(np.abs(graded.activations))[0], list(map(str.lower, frame)).index("cough")
    )


def test_a_frame_of_many_messages_with_gaps_and_mixed_types_is_matched(client, name, rng):
    patterns = pd.DataFrame(signs(rng, 4, 300) > 0).add_prefix("n")
    client.store(name, patterns)
    wanted = patterns.iloc[np.arange(32_000) % 4, rng.permutation(300)]
    assert np.array_equal(client.recall_batch(name, wanted).states, wanted)
    gaps = wanted[:8].astype({"n1": "Int64", "n2": "boolean", "n3": int})
    gaps["n1"] = gaps["n1"].mask(np.arange(8) % 2 == 0)
    assert np.array_equal(client.recall_batch(name, gaps).states, wanted[:8])


def test_masks_are_read_by_name(client, clinic):
    known = pd.DataFrame({"fever": [True] * 2, "cough": [True] * 2, "sneeze": [False] * 2})
    probes = ROTATED.assign(sneeze=7)
    for mask in (known, known.iloc[0], known[list(ROTATED)].to_numpy()):
        assert np.array_equal(client.recall_batch(clinic, probes, known=mask).states, ROTATED)
    assert np.array_equal(client.recall_batch(clinic, CASES.to_numpy(), known=known).states, CASES)
    with pytest.raises(hopfield.InvalidArgument, match="probes as a data frame too"):
        client.recall_batch(clinic, CASES.to_numpy(), known=known[list(ROTATED)])


def test_additions_outputs_and_energies_are_read_by_name(client, name):
    illness = pd.DataFrame({"flu": [1, 0], "cold": [0, 1]})
    client.store(name, CASES[:1], outputs=illness[:1], rule="hebb", thresholds=([1, 2, 3], [4, 5]))
    client.store(name, ROTATED[1:], outputs=illness[["cold", "flu"]][1:])
    stored = client.patterns(name)
    assert stored.names == hopfield.Names(list(CASES), list(illness))
    assert np.array_equal(stored.patterns, CASES)
    assert np.array_equal(stored.outputs, illness)

    wanted = client.energy_batch(name, stored.patterns, outputs=stored.outputs)
    assert np.array_equal(client.energy_batch(name, ROTATED, outputs=illness[["cold", "flu"]]), wanted)
    assert client.energy(name, ROTATED.iloc[0], output=illness[["cold", "flu"]].iloc[0]) == wanted[0]
    back = client.recall_batch(name, illness[["cold", "flu"]], reverse=True)
    assert back.nearest_labels[:, 0].tolist() == ["0", "1"]


def test_given_names_order_a_frame_or_rename_it(client, name):
    client.store(name, ROTATED, names=hopfield.Names(list(CASES)))
    client.store(f"{name}-renamed", CASES, names=hopfield.Names(["a", "b", "c"]))
    client.set_weights(f"{name}-given", pd.DataFrame(np.eye(3), columns=list(CASES)), patterns=ROTATED)
    for each in (name, f"{name}-renamed", f"{name}-given"):
        assert np.array_equal(client.patterns(each).patterns, CASES)


def test_other_names_are_refused_and_no_names_count_by_position(client, clinic):
    odd = CASES.rename(columns={"sneeze": "rash"})
    for call in (client.recall_batch, client.submit, client.store, client.energy_batch):
        with pytest.raises(hopfield.InvalidArgument, match=r"'rash', 'sneeze'.*in the order 'fever'"):
            call(clinic, odd)
    assert client.recall_batch(clinic, pd.DataFrame(CASES.to_numpy())).labels.tolist() == ["flu", "cold"]

    client.store(f"{clinic}-bare", pd.DataFrame(CASES.to_numpy()), labels=["flu", "cold"])
    assert client.names(f"{clinic}-bare").neurons == []
    assert client.recall_batch(f"{clinic}-bare", odd).labels.tolist() == ["flu", "cold"]


def test_names_that_differ_only_in_case_are_told_apart(client, name):
    frame = pd.DataFrame({"a": [1, 0], "A": [0, 1]})
    client.store(name, frame)
    assert client.recall_batch(name, frame[["A", "a"]]).labels.tolist() == ["0", "1"]


def test_columns_may_be_named_like_a_frames_attributes(client, name):
    frame = pd.DataFrame({"columns": [1, 0], "column_names": [0, 1], "index": [1, 1]})
    client.store(name, frame)
    assert client.names(name).neurons == list(frame)
    assert client.recall(name, frame.iloc[0, ::-1]).label == "0"


def test_a_frame_is_matched_to_the_version_that_answers_it(client, name):
    def replace(frame):
        client.set_weights(name, np.eye(3), patterns=frame, labels=["flu", "cold"])

    replace(CASES)
    with ThreadPoolExecutor(1) as thread:
        replacing = [thread.submit(replace, frame) for frame in [SWAPPED, CASES] * 15]
        while not replacing[-1].done():
            assert client.recall(name, CASES.iloc[0]).label == "flu"
    assert client.describe(name).version == 31


def test_an_empty_network_takes_the_names_of_its_first_frame(client, name):
    client.store(name, np.zeros((0, 3), bool))
    client.store(name, CASES, labels=["flu", "cold"])
    assert client.recall_batch(name, ROTATED).labels.tolist() == ["flu", "cold"]


def test_the_rows_of_a_frame_of_weights_go_by_their_labels(client, name):
    weights = pd.DataFrame(np.arange(9).reshape(3, 3), index=list("abc"), columns=list("abc"))
    client.set_weights(name, weights.loc[list("cab")])
    assert np.array_equal(client.get_weights(name).matrix, weights)


@pytest.mark.parametrize(
    "rows",
    [
        np.ma.masked_equal([[65, -999]], -999),
        list(np.ma.masked_equal([[65, -999]], -999)),
        [[65, None]],
        pd.DataFrame([[65, pd.NA]]),
    ],
    ids=["masked", "masked rows", "None", "NA"],
)
def test_any_kind_of_gap_is_an_unknown_neuron(service, name, rows):
    client = service.client()
    client.store(name, [[20, 2e4], [65, 9e4]], neurons="real")
    assert client.recall_batch(name, rows).states.tolist() == [[65, 9e4]]
    assert client.recall(name, getattr(rows, "iloc", rows)[0]).label == "1"
    with pytest.raises(hopfield.InvalidArgument, match=r"patterns\[0, 1\] is nan"):
        client.store(name, rows)
