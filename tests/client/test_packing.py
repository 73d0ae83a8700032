import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.enums import Choice
from hopfield.wire.packing import pack, unpack


@settings(derandomize=True, deadline=None)
@given(
    on=arrays(bool, array_shapes(min_dims=2, max_dims=4, max_side=9)),
    spelling=st.sampled_from([(bool, 0), (np.uint16, 0), (np.int8, -1), (np.int64, 0), (np.float16, -1)]),
    transposed=st.booleans(),
)
def test_states_survive_packing(on, spelling, transposed):
    dtype, off = spelling
    states = np.where(on.T if transposed else on, 1, off).astype(dtype)
    message = pack(states, "states").write(pb.States())
    assert np.array_equal(unpack(message.packed, message.shape, message.spelling, states.dtype), states)


def test_neuron_zero_is_the_lowest_bit():
    assert pack(np.array([[1, 0, 0, 0, 0, 0, 0, 0, 0, 1]]), "states").write(pb.States()).packed == b"\x01\x02"


def test_spellings_that_mix_far_apart_are_refused():
    states = np.ones((3000, 500), np.int8)
    states[1000, 7], states[2999, 499] = -1, 0
    with pytest.raises(hopfield.InvalidArgument, match=r"states\[2999, 499\] is 0, but -1 stands for off"):
        pack(states, "states")


@pytest.mark.parametrize("choice", Choice.__subclasses__())
def test_enums_mirror_the_contract(choice):
    assert [choice.of(number) for number in range(1, len(choice) + 1)] == list(choice)
    with pytest.raises(hopfield.HopfieldError, match="upgrade"):
        choice.of(len(choice) + 1)
