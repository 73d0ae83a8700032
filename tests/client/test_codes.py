"""`hopfield.unpack`."""

import numpy as np
import pytest

import hopfield

NUMBERS = [0xF00DFACE12345600, 0x0000000000000001]
BITS = [[digit == "1" for digit in f"{number:064b}"] for number in NUMBERS]
BYTES = [number.to_bytes(8) for number in NUMBERS]
ROWS = np.array(list(map(list, BYTES)), np.uint8)


@pytest.mark.parametrize(
    "codes",
    [
        NUMBERS,
        BYTES,
        ROWS,
        list(ROWS),
        np.asfortranarray(ROWS),
        np.array(BYTES),
        np.array(NUMBERS, np.uint64),
        np.array(NUMBERS, ">u8"),
        np.array(NUMBERS, np.uint64).view(np.int64),
        np.array(NUMBERS, np.uint64).view(np.int64).tolist(),
        [code.hex() for code in BYTES],
        np.array([f"0x{code.hex().upper()}\n" for code in BYTES]),
    ],
)
def test_every_form_gives_the_same_bits(codes):
    assert hopfield.unpack(codes).tolist() == BITS


@pytest.mark.parametrize("code", [NUMBERS[0], np.uint64(NUMBERS[0]), BYTES[0], BYTES[0].hex(), ROWS[0]])
def test_one_code_gives_one_row(code):
    assert hopfield.unpack(code).tolist() == BITS[0]


def test_a_hex_digit_is_four_bits_and_a_row_of_words_is_one_code():
    assert hopfield.unpack("a").tolist() == [True, False, True, False]
    assert hopfield.unpack(np.array([NUMBERS], np.uint64)).tolist() == [BITS[0] + BITS[1]]


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (["ff", "f"], "leading zeros"),
        (["ff", "fg"], r"codes\[1\] is 'fg'"),
        ([2**64], "at most 64 bits"),
        (np.array([0.5]), r"codes\[0\]"),
        ([], "no codes"),
        (None, "is no code"),
    ],
)
def test_what_is_no_code_is_refused(codes, message):
    with pytest.raises(hopfield.InvalidArgument, match=message):
        hopfield.unpack(codes)
