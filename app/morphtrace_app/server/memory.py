"""Memory settings for a process that builds up a batch and frees it, many times a second."""

import ctypes
import gc
import platform

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # from malloc.h
_MALLOC_OPTIONS = {
    # glibc would hand each batch's memory back to the system, and fault it in again for the next.
    _M_TRIM_THRESHOLD: 32 << 20,
    _M_TOP_PAD: 16 << 20,
    _M_MMAP_THRESHOLD: 16 << 20,
    # Each thread's own arena would in time grow to the largest request that it has served.
    _M_ARENA_MAX: 1,
}
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_allocator() -> None:
    """Call it before any thread starts."""
    if _GLIBC:
        for option, size in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, size)


def collect_rarely() -> None:
    """A batch is thousands of objects with no cycles; looking for some costs a tenth of the CPU."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def give_back() -> None:
    """Return what past peaks left behind: cycles, and free pages in the middle of the heap."""
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
