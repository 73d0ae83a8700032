"""The vector type as Numba knows it, and the means to emit LLVM's instructions for a call on vectors."""

import functools
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

VECTOR_SIZE = 32

FLAGS = ir.IntType(VECTOR_SIZE)
MASK = ir.VectorType(ir.IntType(1), VECTOR_SIZE)
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), VECTOR_SIZE)
        )


register_model(VectorType)(_VectorModel)


@functools.cache
def cpu_has(feature: str) -> bool:
    """Whether the CPU that is compiled for has an extension."""
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def has_only_avx2() -> bool:
    return cpu_has("avx2") and not cpu_has("avx512bw")


class Emitter:
    """The call being compiled: its arguments, and the means to emit instructions for it."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def scalar(self, position: int, dtype: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.types[position], dtype)

    def vector(self, position: int, kind: VectorType) -> Any:
        """An argument as a vector. A number fills all its elements."""
        if isinstance(self.types[position], VectorType):
            return self.values[position]
        empty = ir.Constant(self.context.get_value_type(kind), ir.Undefined)
        first = self.builder.insert_element(empty, self.scalar(position, kind.dtype), INT32(0))
        return self.pick(first, [0] * VECTOR_SIZE)

    def pick(self, vector: Any, positions: Any) -> Any:
        choice = ir.Constant(ir.VectorType(INT32, len(positions)), list(positions))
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
        suffix = kind.intrinsic_name if kind == INT64 else f"v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}.{suffix}")
        return self.builder.call(function, values)

    def x86(self, name: str, bits: int, *values: Any) -> Any:
        """Emit an x86 instruction whose result, as wide as its arguments, has elements of so many bits."""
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
        return self.join(
            [compute(*(self.pick(each, range(start, start + size)) for each in vectors)) for start in starts]
        )

    def join(self, parts: list[Any]) -> Any:
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            choice = ir.Constant(ir.VectorType(INT32, len(both)), both)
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
        return self.builder.extract_element(vector, INT32(0))


def instruction(result: Callable[..., Any]) -> Callable[[Callable[[Emitter], Any]], Callable[..., Any]]:
    """Declare an intrinsic of one to three arguments, whose types `result` maps to the type it returns."""

    def declare(emit: Callable[[Emitter], Any]) -> Callable[..., Any]:
        def typed(*arguments: Any) -> Any:
            return result(*arguments)(*arguments), lambda *call: emit(Emitter(*call))

        by_arity = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
        return cast(Callable[..., Any], intrinsic(by_arity[result.__code__.co_argcount - 1]))

    return declare


def common(a: Any, b: Any) -> VectorType:
    return next((kind for kind in (a, b) if isinstance(kind, VectorType)), None) or VectorType(a)
