"""Memory settings for a process that builds up a batch and frees it, many times a second."""

import ctypes
import gc
import platform

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # from malloc.h
_MALLOC_OPTIONS = {_M_TRIM_THRESHOLD: 32 << 20, _M_TOP_PAD: 16 << 20, _M_MMAP_THRESHOLD: 16 << 20}


def tune_for_batches() -> None:
    # A batch is thousands of objects with no cycles; looking for some costs a tenth of the CPU.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # glibc would hand each batch's memory back to the system, and fault it in again for the next.
    if platform.libc_ver()[0] == "glibc":
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)
