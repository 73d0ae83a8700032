"""The decorators that turn functions and methods into kernels."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload_method

from .cache import cache_on_disk
from .inner import InnerCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Without Numba's runtime a kernel cannot allocate, and so counts no references to the arrays it is passed.
# There is no fastmath: reordered sums and fused products would make results depend on the CPU.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler}
_INLINE = _INNER | {"forceinline": True}


def entry(function: Function) -> Function:
    """A kernel that Python calls. It is cached on disk together with all that it calls.

    Numba checks the type of every argument on each call, and runs the version compiled for exactly those.
    """
    dispatcher = numba.jit(**_OPTIONS)(function)
    cache_on_disk(dispatcher)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """A kernel that other kernels call."""
    return cast(Function, numba.jit(**_INNER)(function))


def inline(function: Function) -> Function:
    """A kernel that is copied into its callers, because a call would cost more than its work."""
    return cast(Function, numba.jit(**_INLINE)(function))


_classes: dict[str, type] = {}
_methods: dict[str, dict[type, Callable[..., Any]]] = {}


def compiled_methods(cls: Class) -> Class:
    """Let kernels call the public methods of a NamedTuple.

    Methods of one name must have the same parameters in every class, and no field may share that name.
    """
    # Numba tells NamedTuples apart by their names and fields, so a namesake could run the other's kernel.
    if _classes.setdefault(cls.__name__, cls) is not cls:
        raise TypeError(f"kernels already use a class called {cls.__name__}: give this one another name")
    for name, method in vars(cls).items():
        if callable(method) and not name.startswith("_"):
            if name not in _methods:
                _declare_method(name, method)
            _methods[name][cls] = method
    return cls


def _declare_method(name: str, example: Callable[..., Any]) -> None:
    by_class = _methods[name] = {}

    @functools.wraps(example)
    def choose(self: Any, *_: Any) -> Callable[..., Any] | None:
        return by_class.get(self.instance_class)

    overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINE, strict=False)(choose)
