"""Instructions for CPUs with AVX2, which have neither registers for flags nor a popcount of vectors.

Each function gives exactly what its namesake in `simd.py` gives on any other CPU. Most lean on the byte
shuffle, which looks up 32 four-bit indices in a table of 16 bytes at once.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from .emitting import INT32, INT64, VECTOR_SIZE, Emitter

_BYTE = ir.IntType(8)
_FOUR_WORDS = ir.VectorType(INT64, 4)
_BIT_COUNTS = [nibble.bit_count() for nibble in range(16)]
_SIGN_BITS = [[0 if flags >> place & 1 else -(2**63) for place in range(4)] for flags in range(16)]


def _constant(vector: Any, value: int) -> Any:
    return ir.Constant(vector.type, [value] * vector.type.count)


def _shuffle(call: Emitter, table: Any, indices: Any) -> Any:
    return call.x86("avx2.pshuf.b", 8, call.as_bytes(table), call.as_bytes(indices))


def flagged(call: Emitter, flags: Any, bits: int) -> Any:
    """Shifts each element's flag into its sign, which is the bit that a blend looks at."""
    builder, kind = call.builder, ir.VectorType(ir.IntType(bits), VECTOR_SIZE)
    first = builder.insert_element(
        ir.Constant(kind, ir.Undefined), builder.zext(flags, kind.element), INT32(0)
    )
    shifts = ir.Constant(kind, [bits - 1 - place for place in range(VECTOR_SIZE)])
    shifted = builder.shl(call.pick(first, [0] * VECTOR_SIZE), shifts)
    return builder.icmp_signed("<", shifted, _constant(shifted, 0))


def signed_floats(call: Emitter, flags: Any, vector: Any) -> Any:
    """Each four flags pick, from a table, the sign bits to flip in one register."""
    builder, module = call.builder, call.builder.module
    rows = [ir.Constant(_FOUR_WORDS, row) for row in _SIGN_BITS]
    table = module.globals.get("sign_bits") or cgutils.global_constant(
        module, "sign_bits", ir.Constant.literal_array(rows)
    )
    nibbles = (
        builder.and_(builder.lshr(flags, INT32(start)), INT32(15)) for start in range(0, VECTOR_SIZE, 4)
    )
    signs = call.join([builder.load(builder.gep(table, [INT32(0), nibble])) for nibble in nibbles])
    return builder.bitcast(builder.xor(builder.bitcast(vector, signs.type), signs), vector.type)


def signed_integers(call: Emitter, flags: Any, vector: Any) -> Any:
    """Moves each element's flag into its sign. AVX2 can negate by another's sign, unless that is zero."""
    builder, halves = call.builder, ir.VectorType(vector.type.element, 2)
    copies = call.pick(builder.bitcast(builder.not_(flags), halves), [0] * 16 + [1] * 16)
    moved = builder.shl(copies, ir.Constant(vector.type, 2 * [15 - place for place in range(16)]))
    signs = builder.or_(moved, _constant(moved, 1))
    return call.piecewise(16, lambda *parts: call.x86("avx2.psign.w", 16, *parts), vector, signs)


def as_table(call: Emitter, entries: Any) -> Any:
    """One register with the entries' low bytes in each of its halves, and one with their high bytes."""
    low, high = [*range(0, 32, 2)], [*range(1, 32, 2)]
    return call.builder.bitcast(call.pick(call.as_bytes(entries), 2 * low + 2 * high), entries.type)


def look_up(call: Emitter, table: Any, digits: Any, place: Any) -> Any:
    """Packs the 32 digits into one register, looks up low and high bytes, and interleaves those."""
    builder = call.builder

    def halves(vector: Any) -> tuple[Any, Any]:
        return call.pick(vector, range(16)), call.pick(vector, range(16, 32))

    # The two digits of a byte are packed together, so that LLVM shares this step between their look-ups.
    to_byte = builder.shl(builder.and_(place, _constant(place, 2)), _constant(place, 2))
    to_digit = builder.shl(builder.and_(place, _constant(place, 1)), _constant(place, 2))
    octets = builder.and_(builder.lshr(digits, to_byte), _constant(digits, 255))
    packed = builder.bitcast(call.x86("avx2.packuswb", 8, *halves(octets)), halves(digits)[0].type)
    indices = builder.and_(builder.lshr(packed, halves(to_digit)[0]), _constant(packed, 0x0F0F))
    both = call.join([_shuffle(call, half, indices) for half in halves(table)])
    # Packing left the elements, eight at a time, in the order 0, 2, 1, 3.
    order = [8 * eight + each for eight in (0, 2, 1, 3) for each in range(8)]
    return builder.bitcast(call.pick(both, [each + high for each in order for high in (0, 32)]), table.type)


def popcounts(call: Emitter, words: Any, mask: Any) -> Any:
    """Looks up 4 + the count of each low nibble, and 4 - that of each high one.

    The instruction that adds up the differences between bytes then gives the total of each word.
    """
    builder, kind = call.builder, ir.VectorType(_BYTE, 32)
    above, below = (ir.Constant(kind, [4 + sign * count for count in 2 * _BIT_COUNTS]) for sign in (1, -1))

    def count(words: Any, mask: Any) -> Any:
        nibbles, four = _constant(words, 0x0F0F0F0F0F0F0F0F), _constant(words, 4)
        low = builder.and_(words, builder.and_(mask, nibbles))
        high = builder.and_(builder.lshr(words, four), builder.and_(builder.lshr(mask, four), nibbles))
        return call.x86("avx2.psad.bw", 64, _shuffle(call, above, low), _shuffle(call, below, high))

    return call.piecewise(4, count, words, mask)


def byte_products(call: Emitter, unsigned: Any, factors: Any) -> Any:
    def products(left: Any, right: Any) -> Any:
        pairs = call.x86("avx2.pmadd.ub.sw", 16, call.as_bytes(left), call.as_bytes(right))
        return call.x86("avx2.pmadd.wd", 32, pairs, _constant(pairs, 1))

    return call.piecewise(8, products, unsigned, factors)
