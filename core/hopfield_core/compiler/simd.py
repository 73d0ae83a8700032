"""Vectors of 32 numbers for kernels, which LLVM maps onto whatever registers the CPU has.

The size is the same on every machine and `total` adds in a fixed order, so results never depend on the
hardware. Vectors take + - * >> ^ and &, with each other or with a number. Comparing them with < > or ==
gives *flags*, an integer with a bit for each element, so 32 neurons of a packed state can steer `where`.
Where LLVM finds no good instructions for a CPU without AVX-512, `avx2.py` spells them out.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from . import avx2
from .emitting import (
    FLAGS,
    INT32,
    INT64,
    MASK,
    Emitter,
    VectorType,
    common,
    cpu_has,
    has_only_avx2,
    instruction,
)
from .emitting import VECTOR_SIZE as VECTOR_SIZE
from .jit import inline

Vector: TypeAlias = Any


def tile_count(count: int) -> int:
    """How many vectors hold `count` numbers."""
    return (count + VECTOR_SIZE - 1) // VECTOR_SIZE


@instruction(lambda number: VectorType(number))
def broadcast(call: Emitter) -> Any:
    """broadcast(number): that number in every element."""
    return call.vector(0, call.result)


@instruction(lambda array, start: VectorType(array.dtype))
def load(call: Emitter) -> Any:
    """load(array, start): 32 elements of the flattened array."""
    return call.builder.load(call.address(call.context.get_value_type(call.result)), align=1)


@instruction(lambda array, start, vector: types.none)
def store(call: Emitter) -> Any:
    """store(array, start, vector): the reverse of `load`."""
    call.builder.store(call.values[2], call.address(call.values[2].type), align=1)


@instruction(lambda array, start: types.none)
def prefetch(call: Emitter) -> Any:
    """prefetch(array, start): begins to fetch that element's cache line. It may lie outside the array."""
    address = call.address(ir.IntType(8))
    signature = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(call.builder.module, signature, "llvm.prefetch.p0")
    for_reading, into_second_level, as_data = INT32(0), INT32(2), INT32(1)
    call.builder.call(function, [address, for_reading, into_second_level, as_data])


@instruction(lambda array, group: types.int64)
def load_flags(call: Emitter) -> Any:
    """load_flags(array, group): that group of 32 bits of the flattened array."""
    return call.builder.zext(call.builder.load(call.address(FLAGS, FLAGS)), INT64)


@instruction(lambda array, group, flags: types.none)
def store_flags(call: Emitter) -> Any:
    """store_flags(array, group, flags): the reverse of `load_flags`."""
    call.builder.store(call.scalar(2, types.uint32), call.address(FLAGS, FLAGS))


@instruction(lambda flags, a, b: common(a, b))
def where(call: Emitter) -> Any:
    """where(flags, a, b): a in the flagged elements and b in the others."""
    flagged = _flagged(call, call.result.dtype.bitwidth)
    return call.builder.select(flagged, call.vector(1, call.result), call.vector(2, call.result))


def _flagged(call: Emitter, bits: int) -> Any:
    """The flags of argument 0 as a truth value for each element of so many bits."""
    flags = call.scalar(0, types.uint32)
    # LLVM keeps the result of a comparison in its registers, so that needs no help.
    if has_only_avx2() and bits >= 32 and not hasattr(call.values[0], "is_comparison"):
        return avx2.flagged(call, flags, bits)
    return call.builder.bitcast(flags, MASK)


@instruction(lambda flags, vector: vector)
def signed(call: Emitter) -> Any:
    """signed(flags, vector): float64 or int16 values, negated in the elements that are not flagged."""
    builder, vector, bits = call.builder, call.values[1], call.result.dtype.bitwidth
    if has_only_avx2():
        emit = avx2.signed_floats if bits == 64 else avx2.signed_integers
        return emit(call, call.scalar(0, types.uint32), vector)
    return builder.select(_flagged(call, bits), vector, (builder.fneg if bits == 64 else builder.neg)(vector))


@instruction(lambda entries: entries)
def as_table(call: Emitter) -> Any:
    """as_table(entries): 16 numbers of 16 bits, given twice in a row, as `look_up` wants them."""
    return avx2.as_table(call, call.values[0]) if has_only_avx2() else call.values[0]


@instruction(lambda table, digits, place: table)
def look_up(call: Emitter) -> Any:
    """look_up(table, digits, place): the entry that each element's hexadecimal digit at that place picks."""
    builder, (table, digits, _) = call.builder, call.values
    place = call.vector(2, call.result)
    if has_only_avx2():
        return avx2.look_up(call, table, digits, place)
    indices = builder.lshr(digits, builder.mul(place, ir.Constant(digits.type, [4] * VECTOR_SIZE)))
    if cpu_has("avx512bw"):
        return call.x86("avx512.permvar.hi.512", 16, table, indices)
    # Spelt out element by element, which LLVM turns into the byte shuffles that the CPU has.
    entries, found = call.pick(table, range(16)), table
    indices = builder.and_(indices, ir.Constant(indices.type, [15] * VECTOR_SIZE))
    for position in map(INT32, range(VECTOR_SIZE)):
        entry = builder.extract_element(entries, builder.extract_element(indices, position))
        found = builder.insert_element(found, entry, position)
    return found


@instruction(lambda vector, dtype: VectorType(dtype.instance_type))
def convert(call: Emitter) -> Any:
    """convert(vector, dtype): integers to floats, floats to wider ones, or floats cut to integers."""
    if isinstance(call.result.dtype, types.Integer):
        change = call.builder.fptosi
    else:
        change = call.builder.fpext if isinstance(call.types[0].dtype, types.Float) else call.builder.sitofp
    return change(call.values[0], call.context.get_value_type(call.result))


@instruction(lambda sums, unsigned, factors: sums)
def add_byte_products(call: Emitter) -> Any:
    """add_byte_products(sums, unsigned, factors): adds to each int32 the dot product of four bytes.

    Each element of `unsigned` holds four bytes from 0 to 255, and the number `factors` four signed ones.
    The first two factors must add up to between -128 and 128, and so must the last two: AVX2 adds their
    products in 16 bits.
    """
    builder, (sums, unsigned, _) = call.builder, call.values
    factors = call.vector(2, call.result)
    if cpu_has("avx512vnni"):
        return call.piecewise(
            16, lambda *parts: call.x86("avx512.vpdpbusd.512", 32, *parts), sums, unsigned, factors
        )
    if cpu_has("avxvnni"):
        return call.piecewise(
            8, lambda *parts: call.x86("avx512.vpdpbusd.256", 32, *parts), sums, unsigned, factors
        )
    if cpu_has("avx2"):
        return builder.add(sums, avx2.byte_products(call, unsigned, factors))
    for bits in (0, 8, 16, 24):
        up, down = (ir.Constant(sums.type, [count] * VECTOR_SIZE) for count in (bits, 24))
        left, right = (
            builder.lshr(builder.shl(unsigned, up), down),
            builder.ashr(builder.shl(factors, up), down),
        )
        sums = builder.add(sums, builder.mul(left, right))
    return sums


@instruction(lambda vector: vector)
def magnitude(call: Emitter) -> Any:
    """magnitude(vector): the absolute values of floats."""
    return call.llvm("fabs", call.values[0])


@instruction(lambda vector: vector.dtype)
def total(call: Emitter) -> Any:
    """total(vector): the sum of the numbers, in their own type."""
    return call.fold(call.builder.fadd if isinstance(call.result, types.Float) else call.builder.add)


@instruction(lambda vector: vector.dtype)
def minimum(call: Emitter) -> Any:
    """minimum(vector): the smallest of integers."""
    return call.fold(lambda a, b: call.llvm("smin", a, b))


@instruction(lambda vector, position: vector.dtype)
def element(call: Emitter) -> Any:
    """element(vector, position): one of the numbers."""
    return call.builder.extract_element(call.values[0], call.values[1])


@instruction(lambda a, b, c: types.UniTuple(a, 2))
def add_bits(call: Emitter) -> Any:
    """add_bits(a, b, c): bit by bit, the carry and the sum of three vectors of 16-bit elements.

    Only the last steps wait for `c`, so a running sum belongs there.
    """
    builder, (a, b, c) = call.builder, call.values
    if cpu_has("avx512f"):
        # The last argument is a truth table: first of the majority, then of the parity.
        words = [builder.bitcast(each, ir.VectorType(INT64, 8)) for each in (a, b, c)]
        both = [call.x86("avx512.pternlog.q.512", 64, *words, INT32(table)) for table in (0xE8, 0x96)]
        results = [builder.bitcast(each, a.type) for each in both]
    else:
        odd = builder.xor(a, b)
        results = [builder.or_(builder.and_(a, b), builder.and_(odd, c)), builder.xor(odd, c)]
    return call.context.make_tuple(builder, call.result, results)


@instruction(lambda word: types.int64)
def popcount(call: Emitter) -> Any:
    """popcount(word): how many of its 64 bits are set."""
    return call.llvm("ctpop", call.values[0])


@instruction(lambda words, mask: VectorType(types.int64))
def popcounts(call: Emitter) -> Any:
    """popcounts(words, mask): how many of the mask's bits are set in each 64-bit element."""
    words, mask = call.values[0], call.vector(1, call.types[0])
    if cpu_has("avx2") and not cpu_has("avx512vpopcntdq"):
        return avx2.popcounts(call, words, mask)
    return call.llvm("ctpop", call.builder.and_(words, mask))


@instruction(lambda word: types.int64)
def lowest_bit(call: Emitter) -> Any:
    """lowest_bit(word): the position of the first set bit."""
    return call.builder.cttz(call.values[0], ir.IntType(1)(0))


@instruction(lambda flag: types.boolean)
def is_set(call: Emitter) -> Any:
    """is_set(flag): whether a one-byte array is set, read afresh each time since other threads set it."""
    data = call.context.make_array(call.types[0])(call.context, call.builder, call.values[0]).data
    byte = call.builder.load_atomic(data, "monotonic", 1)
    return call.builder.icmp_unsigned("!=", byte, byte.type(0))


@instruction(lambda value: types.CPointer(types.int64))
def local_integers(call: Emitter) -> Any:
    """local_integers(value): a pointer to 32 copies of the value on the calling kernel's stack."""
    vector = call.vector(0, VectorType(types.int64))
    return call.builder.bitcast(cgutils.alloca_once_value(call.builder, vector), INT64.as_pointer())


@inline
def non_negative(index: Any) -> int:
    """An index below 2³¹, unchanged.

    The mask tells LLVM that it is not negative, so it drops the code that lets such an index wrap around.
    """
    return index & 0x7FFFFFFF  # type: ignore[no-any-return]


@inline
def first_flags(count: int) -> int:
    """Flags for the first `count` elements, or for all of them."""
    return (1 << min(count, VECTOR_SIZE)) - 1


def _define_binary(symbol: Any, result: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> None:
    def infer(_: Any) -> Callable[[Any, Any], Any]:
        return lambda a, b: result(a, b) if VectorType in (type(a), type(b)) else None

    def lower(*arguments: Any) -> Any:
        call = Emitter(*arguments)
        vector = common(*call.types)
        real = isinstance(vector.dtype, types.Float)
        return emit(call.builder, real, call.vector(0, vector), call.vector(1, vector))

    type_callable(symbol)(infer)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(symbol, *operands)(lower)


def _define_arithmetic(symbol: Any, on_integers: str, on_floats: str = "") -> None:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        return getattr(builder, on_floats if real else on_integers)(a, b)

    _define_binary(symbol, common, emit)


def _define_comparison(symbol: Any, relation: str) -> None:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        mask = (builder.fcmp_ordered if real else builder.icmp_signed)(relation, a, b)
        flags = builder.zext(builder.bitcast(mask, FLAGS), INT64)
        flags.is_comparison = True  # a hint for `where`
        return flags

    _define_binary(symbol, lambda a, b: types.int64, emit)


_define_arithmetic(operator.add, "add", "fadd")
_define_arithmetic(operator.sub, "sub", "fsub")
_define_arithmetic(operator.mul, "mul", "fmul")
_define_arithmetic(operator.rshift, "lshr")
_define_arithmetic(operator.xor, "xor")
_define_arithmetic(operator.and_, "and_")
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.eq, "==")
