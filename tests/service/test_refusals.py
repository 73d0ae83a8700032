"""Bad input gets an error that names its cause."""

import numpy as np
import pytest

from hopfield import InvalidArgument, LimitExceeded

PICTURE = np.eye(4, dtype=int)
ONES = np.ones(16)


@pytest.fixture(scope="module")
def networks(client):
    client.store("auto", [PICTURE])
    client.store("dense", [PICTURE], rule="dense")
    client.store("hebb", [PICTURE], rule="hebb")
    client.store("pairs", [PICTURE], outputs=[[1, 0]], rule="hebb")
    client.set_weights("given", np.eye(16))


def with_value(value):
    picture = PICTURE.astype(float)
    picture[2, 1] = value
    return picture


@pytest.mark.usefixtures("networks")
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.store("new", [with_value(np.nan)]), r"patterns\[0, 2, 1\] is nan, but only a probe"),
        (lambda c: c.recall("hebb", -PICTURE), r"0 and -1 but no \+1.*NaN"),
        (lambda c: c.recall("hebb", [np.nan, 1, 7, *ONES[3:]]), r"probe\[2\] is 7"),
        (lambda c: c.recall("hebb", PICTURE, max_shift=4), "less than 4"),
        (lambda c: c.recall("pairs", [1, 0], reverse=True, max_shift=1), "two axes"),
        (lambda c: c.recall("given", ONES, max_shift=1), "no patterns to align"),
        (lambda c: c.recall("given", ONES, max_distance=1), "no patterns to measure"),
        (lambda c: c.recall("hebb", PICTURE, max_distance=-1), "not negative"),
        (lambda c: c.set_weights("new", np.eye(3), patterns=[PICTURE]), "16 neurons.*is for 3"),
        (lambda c: c.set_weights("new", np.eye(3), labels=["a"]), "1 labels for 0 patterns"),
        (lambda c: c.set_weights("new", np.eye(3), patterns=np.empty((0, 3))), "no patterns"),
        (lambda c: c.recall("hebb", with_value(0.5)), r"probe\[2, 1\] is 0.5.*grey levels"),
        (lambda c: c.store("new", [PICTURE, with_value(-1)]), r"patterns\[1, 2, 1\] is -1.0, but 0 stands"),
        (lambda c: c.store("new", (PICTURE * 255).astype(np.uint8)), r"patterns\[0, 0\] is 255"),
        (lambda c: c.store("new", [[1, 0], [1]]), "differ in length"),
        (lambda c: c.store("new", ["1100"]), "numbers or booleans"),
        (lambda c: c.store("new", [1, 0, 1]), "put one in a list"),
        (lambda c: c.store("new", []), "an array with no rows"),
        (lambda c: c.store("new", np.empty((2, 0))), "no neurons"),
        (lambda c: c.store("", [[1]]), "name is empty"),
        (lambda c: c.store(7, [[1]]), "must be text"),
        (lambda c: c.store("new", PICTURE, labels="abcd"), "must be a list"),
        (lambda c: c.store("new", PICTURE, labels=["a"]), "1 labels for 4 patterns"),
        (lambda c: c.store("new", [[1]], labels=["\udcff"]), "not valid Unicode"),
        (lambda c: c.store("new", PICTURE, outputs=[[1]]), "1 outputs for 4 patterns"),
        (lambda c: c.store("new", PICTURE, rule="hebbian"), "use one of auto, hebb"),
        (lambda c: c.store("new", PICTURE, rule="given"), "set_weights"),
        (lambda c: c.store("new", PICTURE, outputs=PICTURE, rule="ridge"), "does not take pairs"),
        (lambda c: c.store("new", PICTURE, thresholds=[0] * 4), "'auto' takes no thresholds.*'ridge'"),
        (lambda c: c.store("new", PICTURE, rule="hebb", thresholds=[0]), "1 numbers in thresholds for 4"),
        (lambda c: c.store("new", PICTURE, outputs=PICTURE, thresholds=ONES), "two layers"),
        (lambda c: c.store("hebb", PICTURE), r"shape \(4,\).*\(4, 4\).*in a list"),
        (lambda c: c.store("pairs", [PICTURE]), "give outputs too"),
        (lambda c: c.recall("hebb", PICTURE.reshape(2, 8)), r"\(2, 8\).*\(4, 4\)"),
        (lambda c: c.recall("hebb", [PICTURE, PICTURE]), "batch call"),
        (lambda c: c.recall("hebb", PICTURE, known=[True]), "known has shape"),
        (lambda c: c.recall("hebb", PICTURE, max_iterations=0), "at least 1"),
        (lambda c: c.recall("hebb", PICTURE, max_iterations=1.5), "whole number"),
        (lambda c: c.recall("hebb", PICTURE, seed=-1), "not negative"),
        (lambda c: c.recall("hebb", PICTURE, tolerance=0.5), "counts neurons"),
        (lambda c: c.recall("hebb", PICTURE, gain=0), "above 0"),
        (lambda c: c.recall("hebb", PICTURE, external_input=ONES * np.inf), "finite"),
        (lambda c: c.recall("hebb", PICTURE, reverse=True), "holds none"),
        (lambda c: c.recall("hebb", PICTURE, timeout=0), "above 0"),
        (lambda c: c.recall("auto", PICTURE, gain=1), "'auto' takes no gain"),
        (lambda c: c.recall("dense", PICTURE, external_input=ONES), "'dense' takes no external_input"),
        (lambda c: c.recall("pairs", PICTURE, gain=1), "pairs take no gain"),
        (lambda c: c.recall("pairs", PICTURE, update="random"), "whole layer"),
        (lambda c: c.recall("pairs", PICTURE, reverse=True), "network's outputs"),
        (lambda c: c.energy("pairs", PICTURE), "give the output too"),
        (lambda c: c.energy("hebb", PICTURE, output=[1, 0]), "drop it"),
        (lambda c: c.evaluate("given"), "no patterns to evaluate"),
        (lambda c: c.evaluate("hebb", noise=[10]), "from 0 to 1"),
        (lambda c: c.forget("hebb", []), "no labels"),
        (lambda c: c.set_weights("new", np.ones((2, 3))), "square"),
        (lambda c: c.set_weights("new", [[0, np.nan], [0, 0]]), "number 1 of the weight matrix is nan"),
    ],
)
def test_bad_input_is_refused_by_name(client, call, cause):
    with pytest.raises(InvalidArgument, match=cause):
        call(client)


@pytest.mark.usefixtures("networks")
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.store("new", np.broadcast_to(True, (10**6, 10**6))), "bytes of packed states"),
        (lambda c: c.store("new", np.broadcast_to(True, (1, 2**21 + 1))), "neurons in a pattern"),
        (lambda c: c.store("n" * 256, [[1]]), "bytes in a name"),
        (lambda c: c.store("new", [[1]], labels=["é" * 513]), "bytes in a label"),
        (lambda c: c.store("new", np.eye(2, 20_000), rule="storkey"), "bytes|MiB|GiB"),
        (lambda c: c.set_weights("new", np.broadcast_to(0.0, (20_000, 20_000))), "bytes of weights"),
        (lambda c: c.recall("hebb", PICTURE, max_iterations=10**30), "iterations"),
        (lambda c: c.recall("hebb", PICTURE, top=1001), "nearest patterns"),
        (lambda c: c.recall("hebb", PICTURE, max_shift=17), "pixels of shift"),
        (lambda c: c.recall_batch("hebb", [PICTURE] * 500, trace=True, max_iterations=10**6), "of results"),
    ],
)
def test_input_past_a_limit_is_refused(client, call, cause):
    with pytest.raises(LimitExceeded, match=cause):
        call(client)


def test_a_misspelt_option_is_a_type_error(client):
    with pytest.raises(TypeError, match="no option 'max_iter'"):
        client.recall("any", [1], max_iter=3)
