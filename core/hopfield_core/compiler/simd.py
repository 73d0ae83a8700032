"""Vectors of 32 numbers for kernels, which LLVM maps onto whatever registers the CPU has.

The count is the same on every machine and `total` adds in a fixed order, so results never depend on the
hardware. Lanes take + - * >> ^ and &, with each other or with a number. Comparing them with < > or == gives
*flags*, an integer with one bit per lane, so 32 neurons of a packed state can steer `where` directly.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .jit import inline

LANES = 32
Lanes: TypeAlias = Any

_FLAGS = ir.IntType(LANES)
_MASK = ir.VectorType(ir.IntType(1), LANES)
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


register_model(_LanesType)(_LanesModel)


def tile_count(count: int) -> int:
    """How many vectors hold `count` numbers."""
    return (count + LANES - 1) // LANES


class _Call:
    """The call being compiled: its arguments, and the means to emit instructions for it."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def scalar(self, position: int, dtype: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.types[position], dtype)

    def vector(self, position: int, lanes: _LanesType) -> Any:
        """An argument as lanes; a number fills them all."""
        if isinstance(self.types[position], _LanesType):
            return self.values[position]
        empty = ir.Constant(self.context.get_value_type(lanes), ir.Undefined)
        first = self.builder.insert_element(empty, self.scalar(position, lanes.dtype), _INT32(0))
        return self.pick(first, [0] * LANES)

    def pick(self, vector: Any, lanes: Any) -> Any:
        choice = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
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

    def fold(self, combine: Callable[[Any, Any], Any]) -> Any:
        """Combine the halves of argument 0 until one lane is left."""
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


def _common(a: Any, b: Any) -> _LanesType:
    return next((kind for kind in (a, b) if isinstance(kind, _LanesType)), None) or _LanesType(a)


@_instruction(lambda number: _LanesType(number))
def spread(call: _Call) -> Any:
    """spread(number): that number in every lane."""
    return call.vector(0, call.result)


@_instruction(lambda array, start: _LanesType(array.dtype))
def load(call: _Call) -> Any:
    """load(array, start): 32 elements of the flattened array."""
    return call.builder.load(call.address(call.context.get_value_type(call.result)), align=1)


@_instruction(lambda array, start, lanes: types.none)
def store(call: _Call) -> Any:
    """store(array, start, lanes): the reverse of `load`."""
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
    """where(flags, a, b): a in the flagged lanes and b in the others."""
    mask = call.builder.bitcast(call.scalar(0, types.uint32), _MASK)
    return call.builder.select(mask, call.vector(1, call.result), call.vector(2, call.result))


@_instruction(lambda table, indices: table)
def look_up(call: _Call) -> Any:
    """look_up(table, indices): table[index % 16] in each 16-bit lane. The table repeats after 16 lanes."""
    builder, (table, indices) = call.builder, call.values
    if "+avx512bw" in call.context.codegen().magic_tuple()[2]:
        signature = ir.FunctionType(table.type, [table.type, table.type])
        permute = cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.avx512.permvar.hi.512")
        return builder.call(permute, [table, indices])
    # Spelt out lane by lane, which LLVM turns into the byte shuffles that the CPU has.
    entries, found = call.pick(table, range(16)), table
    indices = builder.and_(indices, ir.Constant(indices.type, [15] * LANES))
    for lane in map(_INT32, range(LANES)):
        entry = builder.extract_element(entries, builder.extract_element(indices, lane))
        found = builder.insert_element(found, entry, lane)
    return found


@_instruction(lambda lanes, dtype: _LanesType(dtype.instance_type))
def convert(call: _Call) -> Any:
    """convert(lanes, dtype): integers to floats, or floats to integers by dropping the fraction."""
    change = call.builder.sitofp if isinstance(call.result.dtype, types.Float) else call.builder.fptosi
    return change(call.values[0], call.context.get_value_type(call.result))


@_instruction(lambda lanes: lanes)
def magnitude(call: _Call) -> Any:
    """magnitude(lanes): the absolute values of float lanes."""
    return call.llvm("fabs", call.values[0])


@_instruction(lambda lanes: lanes.dtype)
def total(call: _Call) -> Any:
    """total(lanes): the sum of float lanes."""
    return call.fold(call.builder.fadd)


@_instruction(lambda lanes: lanes.dtype)
def least(call: _Call) -> Any:
    """least(lanes): the smallest of integer lanes."""
    return call.fold(lambda a, b: call.llvm("smin", a, b))


@_instruction(lambda bits: _LanesType(types.int64) if isinstance(bits, _LanesType) else types.int64)
def popcount(call: _Call) -> Any:
    """popcount(bits): how many bits are set in a 64-bit word, or in each lane."""
    return call.llvm("ctpop", call.values[0])


@_instruction(lambda word: types.int64)
def lowest_bit(call: _Call) -> Any:
    """lowest_bit(word): the position of the first set bit."""
    return call.builder.cttz(call.values[0], ir.IntType(1)(0))


@_instruction(lambda flag: types.boolean)
def is_raised(call: _Call) -> Any:
    """is_raised(flag): whether a one-byte array is set, read afresh each time since other threads set it."""
    data = call.context.make_array(call.types[0])(call.context, call.builder, call.values[0]).data
    byte = call.builder.load_atomic(data, "monotonic", 1)
    return call.builder.icmp_unsigned("!=", byte, byte.type(0))


@_instruction(lambda value: types.CPointer(types.int64))
def local_integers(call: _Call) -> Any:
    """local_integers(value): a pointer to 32 copies of the value on the calling kernel's stack."""
    vector = call.vector(0, _LanesType(types.int64))
    return call.builder.bitcast(cgutils.alloca_once_value(call.builder, vector), _INT64.as_pointer())


@inline
def natural(index: Any) -> int:
    """An index below 2³¹, in a form that shows it is not negative, so that no code is spent on that case."""
    return index & 0x7FFFFFFF  # type: ignore[no-any-return]


@inline
def first_lanes(count: int) -> int:
    """Flags for the first `count` lanes, or for all of them."""
    return (1 << min(count, LANES)) - 1


def _define_binary(symbol: Any, result: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> None:
    def infer(_: Any) -> Callable[[Any, Any], Any]:
        return lambda a, b: result(a, b) if _LanesType in (type(a), type(b)) else None

    def lower(*arguments: Any) -> Any:
        call = _Call(*arguments)
        lanes = _common(*call.types)
        real = isinstance(lanes.dtype, types.Float)
        return emit(call.builder, real, call.vector(0, lanes), call.vector(1, lanes))

    type_callable(symbol)(infer)
    for operands in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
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
