from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.columns import COLUMNS
from hopfield.wire.enums import Choice
from hopfield.wire.packing import pack, unpack
from hopfield_core import MODELS, FamiliarityCode, MatchCode, Options, OutcomeCode, Runs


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
    _, *values = pb.DESCRIPTOR.enum_types_by_name[choice.__name__].values
    assert [choice.of(value.number) for value in values] == list(choice)


@pytest.mark.parametrize(
    ("code", "choice"),
    [(OutcomeCode, hopfield.Outcome), (MatchCode, hopfield.Match), (FamiliarityCode, hopfield.Familiarity)],
)
def test_the_cores_numbers_are_the_contracts(code, choice):
    assert {each.name: each.value for each in code} == {each.name: choice.number(each) for each in choice}


def test_the_core_has_every_rule_option_and_column_of_the_contract():
    def names(message):
        return set(message.DESCRIPTOR.fields_by_name)

    assert set(MODELS) == set(hopfield.Rule)
    lists = {"gains", "temperatures"}
    assert names(pb.RecallOptions) - lists <= {field.name for field in fields(Options)}
    assert names(pb.RecallOptions) ^ set(hopfield.RecallOptions.__annotations__) == {
        "known",
        "free_if_complete",
        "trace_flips",
        *lists,
    }
    assert set(COLUMNS) <= {field.name for field in fields(Runs)}
    assert set(COLUMNS) == names(pb.Columns) - {"labels", "metadata", "state_rows"}
    without_a_column = {"label", "metadata", "nearest", "real_state", "real_output"}
    assert {column.field for column in COLUMNS.values()} ^ names(pb.Result) == {None, *without_a_column}


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        (np.arange(256, dtype=np.uint8).reshape(1, 16, 16), "picture < 128"),
        (np.linspace(0, 1, 256).reshape(1, 16, 16), "picture < 0.5"),
        (np.arange(256, dtype=np.uint8).reshape(32, 8), "hopfield.unpack(codes)"),
        (np.array([2**63 + 5, 77], np.uint64), "packed into integers"),
        (np.array([[2**63 + 5], [77]], np.uint64), "packed into integers"),
        (["ff00ab", "00ff12"], "hopfield.unpack(codes)"),
        (np.linspace(-1, 1, 64, dtype=np.float32).reshape(2, 32), "values > 0"),
        ([[0, 3, 2], [1, 1, 4]], "category"),
    ],
)
def test_a_refusal_advises_by_what_was_given(values, advice):
    with pytest.raises(hopfield.InvalidArgument) as refusal:
        pack(values, "patterns")
    assert advice in str(refusal.value)
    assert ("picture <" in str(refusal.value)) == ("picture <" in advice)
