"""Vectors of 32 numbers for kernels, which LLVM maps onto whatever registers the CPU has.

The size is the same on every machine and `total` adds in a fixed order, so results never depend on the
hardware. Vectors take + - * >> ^ and &, with each other or with a number. Comparing them with < > or == gives
*flags*, an integer with a bit for each element, so 32 neurons of a packed state can steer `where` directly.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .jit import inline

VECTOR_SIZE = 32
Vector: TypeAlias = Any

_FLAGS = ir.IntType(VECTOR_SIZE)
_MASK = ir.VectorType(ir.IntType(1), VECTOR_SIZE)
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), VECTOR_SIZE)
        )


register_model(_VectorType)(_VectorModel)


def tile_count(count: int) -> int:
    """How many vectors hold `count` numbers."""
    return (count + VECTOR_SIZE - 1) // VECTOR_SIZE


class _Call:
    """The call being compiled: its arguments, and the means to emit instructions for it."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def scalar(self, position: int, dtype: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.types[position], dtype)

    def vector(self, position: int, kind: _VectorType) -> Any:
        """An argument as a vector. A number fills all its elements."""
        if isinstance(self.types[position], _VectorType):
            return self.values[position]
        empty = ir.Constant(self.context.get_value_type(kind), ir.Undefined)
        first = self.builder.insert_element(empty, self.scalar(position, kind.dtype), _INT32(0))
        return self.pick(first, [0] * VECTOR_SIZE)

    def pick(self, vector: Any, positions: Any) -> Any:
        choice = ir.Constant(ir.VectorType(_INT32, len(positions)), list(positions))
        return self.builder.shuffle_vector(vector, vector, choice)

    def address(self, item: Any, unit: Any = None) -> Any:
        """A pointer to an `item` in the array of argument 0, as many units in as argument 1 says."""
        data = self.context.make_array(self.types[0])(self.context, self.builder, self.values[0]).data
        if unit is not None:
            data = self.builder.bitcast(data, unit.as_pointer())
        return self.builder.bitcast(self.builder.gep(data, [self.scalar(1, types.int64)]), item.as_pointer())

    def llvm(self, name: str, *values: Any) -> Any:
        """Call one of LLVM's own functions whose result has the type of its first argument."""
        kind = values[0].type
        suffix = kind.intrinsic_name if kind == _INT64 else f"v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}.{suffix}")
        return self.builder.call(function, values)

    def has(self, feature: str) -> bool:
        """Whether the CPU that is compiled for has an extension."""
        return f"+{feature}" in self.context.codegen().magic_tuple()[2].split(",")

    def x86(self, name: str, bits: int, *values: Any) -> Any:
        """Call an x86 instruction whose result, as wide as its arguments, has elements of so many bits."""
        first = values[0].type
        result = ir.VectorType(ir.IntType(bits), first.count * first.element.width // bits)
        signature = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.x86.{name}"), values
        )

    def as_bytes(self, vector: Any) -> Any:
        return self.builder.bitcast(
            vector, ir.VectorType(ir.IntType(8), vector.type.count * vector.type.element.width // 8)
        )

    def piecewise(self, size: int, compute: Callable[..., Any], *vectors: Any) -> Any:
        """Apply `compute` to one register of `size` elements at a time, and join the results."""
        starts = range(0, VECTOR_SIZE, size)
        parts = [
            compute(*(self.pick(each, range(start, start + size)) for each in vectors)) for start in starts
        ]
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            choice = ir.Constant(ir.VectorType(_INT32, len(both)), both)
            parts = [
                self.builder.shuffle_vector(low, high, choice)
                for low, high in zip(parts[::2], parts[1::2], strict=True)
            ]
        return parts[0]

    def fold(self, combine: Callable[[Any, Any], Any]) -> Any:
        """Combine the halves of argument 0 until one element is left."""
        vector = self.values[0]
        while half := vector.type.count // 2:
            vector = combine(self.pick(vector, range(half)), self.pick(vector, range(half, 2 * half)))
        return self.builder.extract_element(vector, _INT32(0))


def _instruction(result: Callable[..., Any]) -> Callable[[Callable[[_Call], Any]], Callable[..., Any]]:
    """Declare an intrinsic of one to three arguments, whose types `result` maps to the type it returns."""

    def declare(emit: Callable[[_Call], Any]) -> Callable[..., Any]:
        def typed(*arguments: Any) -> Any:
            return result(*arguments)(*arguments), lambda *call: emit(_Call(*call))

        by_arity = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
        return cast(Callable[..., Any], intrinsic(by_arity[result.__code__.co_argcount - 1]))

    return declare


def _common(a: Any, b: Any) -> _VectorType:
    return next((kind for kind in (a, b) if isinstance(kind, _VectorType)), None) or _VectorType(a)


@_instruction(lambda number: _VectorType(number))
def broadcast(call: _Call) -> Any:
    """broadcast(number): that number in every element."""
    return call.vector(0, call.result)


@_instruction(lambda array, start: _VectorType(array.dtype))
def load(call: _Call) -> Any:
    """load(array, start): 32 elements of the flattened array."""
    return call.builder.load(call.address(call.context.get_value_type(call.result)), align=1)


@_instruction(lambda array, start, vector: types.none)
def store(call: _Call) -> Any:
    """store(array, start, vector): the reverse of `load`."""
    call.builder.store(call.values[2], call.address(call.values[2].type), align=1)


@_instruction(lambda array, group: types.int64)
def load_flags(call: _Call) -> Any:
    """load_flags(array, group): that group of 32 bits of the flattened array."""
    return call.builder.zext(call.builder.load(call.address(_FLAGS, _FLAGS)), _INT64)


@_instruction(lambda array, group, flags: types.none)
def store_flags(call: _Call) -> Any:
    """store_flags(array, group, flags): the reverse of `load_flags`."""
    call.builder.store(call.scalar(2, types.uint32), call.address(_FLAGS, _FLAGS))


@_instruction(lambda flags, a, b: _common(a, b))
def where(call: _Call) -> Any:
    """where(flags, a, b): a in the flagged elements and b in the others."""
    mask = call.builder.bitcast(call.scalar(0, types.uint32), _MASK)
    return call.builder.select(mask, call.vector(1, call.result), call.vector(2, call.result))


@_instruction(lambda table, indices: table)
def look_up(call: _Call) -> Any:
    """look_up(table, indices): table[index % 16] in each 16-bit element. The table repeats after 16."""
    builder, (table, indices) = call.builder, call.values
    if call.has("avx512bw"):
        return call.x86("avx512.permvar.hi.512", 16, table, indices)
    # Spelt out element by element, which LLVM turns into the byte shuffles that the CPU has.
    entries, found = call.pick(table, range(16)), table
    indices = builder.and_(indices, ir.Constant(indices.type, [15] * VECTOR_SIZE))
    for position in map(_INT32, range(VECTOR_SIZE)):
        entry = builder.extract_element(entries, builder.extract_element(indices, position))
        found = builder.insert_element(found, entry, position)
    return found


@_instruction(lambda vector, dtype: _VectorType(dtype.instance_type))
def convert(call: _Call) -> Any:
    """convert(vector, dtype): integers to floats, floats to wider ones, or floats cut to integers."""
    if isinstance(call.result.dtype, types.Integer):
        change = call.builder.fptosi
    else:
        change = call.builder.fpext if isinstance(call.types[0].dtype, types.Float) else call.builder.sitofp
    return change(call.values[0], call.context.get_value_type(call.result))


@_instruction(lambda sums, unsigned, signed: sums)
def add_byte_products(call: _Call) -> Any:
    """add_byte_products(sums, unsigned, signed): adds to each int32 the dot product of four bytes.

    Each element of `unsigned` holds four bytes from 0 to 255, and the number `signed` four from -64 to 64.
    With larger ones, the 16-bit sums of AVX2 would overflow.
    """
    builder, (sums, unsigned, _) = call.builder, call.values
    signed = call.vector(2, call.result)
    if call.has("avx512vnni"):
        return call.piecewise(
            16, lambda *parts: call.x86("avx512.vpdpbusd.512", 32, *parts), sums, unsigned, signed
        )
    if call.has("avx2"):

        def products(left: Any, right: Any) -> Any:
            pairs = call.x86("avx2.pmadd.ub.sw", 16, call.as_bytes(left), call.as_bytes(right))
            return call.x86("avx2.pmadd.wd", 32, pairs, ir.Constant(pairs.type, [1] * 16))

        return builder.add(sums, call.piecewise(8, products, unsigned, signed))
    for bits in (0, 8, 16, 24):
        up, down = (ir.Constant(sums.type, [count] * VECTOR_SIZE) for count in (bits, 24))
        left, right = (
            builder.lshr(builder.shl(unsigned, up), down),
            builder.ashr(builder.shl(signed, up), down),
        )
        sums = builder.add(sums, builder.mul(left, right))
    return sums


@_instruction(lambda vector: vector)
def magnitude(call: _Call) -> Any:
    """magnitude(vector): the absolute values of floats."""
    return call.llvm("fabs", call.values[0])


@_instruction(lambda vector: vector.dtype)
def total(call: _Call) -> Any:
    """total(vector): the sum of floats."""
    return call.fold(call.builder.fadd)


@_instruction(lambda vector: vector.dtype)
def minimum(call: _Call) -> Any:
    """minimum(vector): the smallest of integers."""
    return call.fold(lambda a, b: call.llvm("smin", a, b))


@_instruction(lambda vector, position: vector.dtype)
def element(call: _Call) -> Any:
    """element(vector, position): one of the numbers."""
    return call.builder.extract_element(call.values[0], call.values[1])


@_instruction(lambda bits: _VectorType(types.int64) if isinstance(bits, _VectorType) else types.int64)
def popcount(call: _Call) -> Any:
    """popcount(bits): how many bits are set in a 64-bit word, or in each element."""
    return call.llvm("ctpop", call.values[0])


@_instruction(lambda word: types.int64)
def lowest_bit(call: _Call) -> Any:
    """lowest_bit(word): the position of the first set bit."""
    return call.builder.cttz(call.values[0], ir.IntType(1)(0))


@_instruction(lambda flag: types.boolean)
def is_set(call: _Call) -> Any:
    """is_set(flag): whether a one-byte array is set, read afresh each time since other threads set it."""
    data = call.context.make_array(call.types[0])(call.context, call.builder, call.values[0]).data
    byte = call.builder.load_atomic(data, "monotonic", 1)
    return call.builder.icmp_unsigned("!=", byte, byte.type(0))


@_instruction(lambda value: types.CPointer(types.int64))
def local_integers(call: _Call) -> Any:
    """local_integers(value): a pointer to 32 copies of the value on the calling kernel's stack."""
    vector = call.vector(0, _VectorType(types.int64))
    return call.builder.bitcast(cgutils.alloca_once_value(call.builder, vector), _INT64.as_pointer())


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
        return lambda a, b: result(a, b) if _VectorType in (type(a), type(b)) else None

    def lower(*arguments: Any) -> Any:
        call = _Call(*arguments)
        vector = _common(*call.types)
        real = isinstance(vector.dtype, types.Float)
        return emit(call.builder, real, call.vector(0, vector), call.vector(1, vector))

    type_callable(symbol)(infer)
    for operands in (_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType):
        lower_builtin(symbol, *operands)(lower)


def _define_arithmetic(symbol: Any, on_integers: str, on_floats: str = "") -> None:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        return getattr(builder, on_floats if real else on_integers)(a, b)

    _define_binary(symbol, _common, emit)


def _define_comparison(symbol: Any, relation: str) -> None:
    def emit(builder: Any, real: bool, a: Any, b: Any) -> Any:
        mask = (builder.fcmp_ordered if real else builder.icmp_signed)(relation, a, b)
        return builder.zext(builder.bitcast(mask, _FLAGS), _INT64)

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
