"""How kernels are compiled and cached."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload_method
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
Scalar = TypeVar("Scalar", bound=np.generic)

# Without Numba's runtime a kernel cannot allocate, and so counts no references to the arrays it is passed.
# There is no fastmath: reordered sums and fused products would make results depend on the CPU.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True}
_INLINE = _INNER | {"forceinline": True}

_PACKAGE = Path(__file__).parents[1]
_KERNEL_FILES = sorted([*_PACKAGE.glob("compiler/*.py"), *_PACKAGE.glob("engine/*.py")])
_SOURCES = b"".join(path.read_bytes() for path in _KERNEL_FILES)
_SOURCE_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:16]


class _Entry:
    """Calls a kernel without Numba's check of the argument types, which takes longer than a recall.

    The kernel is compiled once for each kind of its first argument, a NamedTuple. Arrays from outside the
    core must therefore pass through `kernel_array`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.dispatcher: Any = numba.jit(**_OPTIONS)(function)
        cache = self.dispatcher._cache = caching.FunctionCache(function)
        cache._cache_file = _CacheFiles(cache.cache_path, function.__name__)
        self._compiled: dict[tuple[type, ...], Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        kind = tuple(map(type, arguments[0]))
        if kind not in self._compiled:
            self._compiled[kind] = self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return self._compiled[kind](*arguments)


def entry(function: Function) -> Function:
    """A kernel that Python calls. It is cached on disk together with all that it calls."""
    return cast(Function, _Entry(function))


def kernel(function: Function) -> Function:
    """A kernel that other kernels call."""
    return cast(Function, numba.jit(**_INNER)(function))


def inline(function: Function) -> Function:
    """A kernel that costs less than a call to it would."""
    return cast(Function, numba.jit(**_INLINE)(function))


_methods: dict[str, dict[type, Callable[..., Any]]] = {}


def compiled_methods(cls: Class) -> Class:
    """Let kernels call the public methods of a NamedTuple.

    Methods of one name must have the same parameters in every class, and no field may share that name.
    """
    for name, method in vars(cls).items():
        if callable(method) and not name.startswith("_"):
            if name not in _methods:
                _declare_method(name, method)
            _methods[name][cls] = method
    return cls


def _declare_method(name: str, model: Callable[..., Any]) -> None:
    by_class = _methods[name] = {}

    @functools.wraps(model)
    def choose(self: Any, *_: Any) -> Callable[..., Any] | None:
        return by_class.get(self.instance_class)

    overload_method(BaseNamedTuple, name, jit_options=_INLINE, strict=False)(choose)


def kernel_array(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The array, or a copy if it is read-only, strided or unaligned: those are other types to Numba."""
    return array if array.flags.carray and array.dtype.type is dtype else np.array(array, dtype, order="C")


def aligned_zeros(dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def array_bytes(value: object, without: object = ()) -> int:
    """The size of the distinct arrays in nested tuples, leaving out those in `without`."""
    sizes, shared = dict(_array_sizes(value)), dict(_array_sizes(without))
    return sum(size for identity, size in sizes.items() if identity not in shared)


def _array_sizes(value: object) -> Iterator[tuple[int, int]]:
    if isinstance(value, np.ndarray):
        yield id(value), value.nbytes
    elif isinstance(value, tuple):
        for item in value:
            yield from _array_sizes(item)


class _CacheFiles:
    """Names each compiled kernel after the whole engine's source, its signature and the CPU.

    Numba's own scheme watches only the file that defines the kernel, and numbers its entries in a shared
    index, on which two processes can disagree.
    """

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: object) -> Any:
        return self._file(key).load(key)

    def save(self, key: object, data: object) -> None:
        for path in Path(self._folder).glob(f"{self._name}-*.nb[ic]"):
            if _SOURCE_DIGEST not in path.name:
                path.unlink(missing_ok=True)
        self._file(key).save(key, data)

    def _file(self, key: object) -> Any:
        variant = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()[:16]
        return caching.IndexDataCacheFile(self._folder, f"{self._name}-{_SOURCE_DIGEST}-{variant}", None)
