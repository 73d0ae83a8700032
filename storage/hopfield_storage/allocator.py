"""Keeps a process near the size that its cache and its budget count on."""

import ctypes

# The numbers of three settings of glibc's allocator.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def return_freed_memory_promptly(*, one_heap: bool = False) -> None:
    """By default glibc keeps freed blocks of up to 32 MiB for each thread, such as those that held chunks.

    With `one_heap`, threads also reuse what the others have freed. That suits a process which allocates
    only while it holds the interpreter, as gRPC's threads do not.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 4_000_000)
        mallopt(M_TRIM_THRESHOLD, 16_000_000)
        if one_heap:
            mallopt(M_ARENA_MAX, 1)


def return_freed_memory_now() -> None:
    """Also gives back the free pages that lie between blocks in use, as a large load leaves them."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
